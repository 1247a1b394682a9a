"""One workspace's graph, and the questions that the tools and the command put to it."""

from collections.abc import Sequence

from lumi_actors.knowledge.graph import review
from lumi_actors.knowledge.graph.forecast import forecast
from lumi_actors.knowledge.graph.graph import Graph
from lumi_actors.knowledge.graph.index import Index
from lumi_actors.knowledge.graph.ranking import project_map
from lumi_actors.knowledge.graph.rows import AnswerRow, gaps
from lumi_actors.knowledge.graph.rules import LayerRules
from lumi_actors.knowledge.graph.scope import scope
from lumi_actors.knowledge.graph.views import Views
from lumi_actors.messages.architecture import Architecture, ForbiddenImport
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.messages.structure import VIEWS, PlannedLane, ReviewEdit, ReviewMerge


class CodeGraph:
    def __init__(self, places: Places, architecture: Architecture) -> None:
        self._index = Index(places)
        self._architecture = architecture

    def graph(self) -> Graph:
        self._index.complete()
        return Graph(self._index)

    def map(self, query: str, path: str, symbol: str, tokens: int) -> list[AnswerRow]:
        graph, paths = self._scoped(path)
        return [*project_map(graph, paths, query, symbol, tokens), *gaps(graph)]

    def inspect(self, view: str, path: str, limit: int) -> list[AnswerRow]:
        if view not in VIEWS:
            raise BadUsage(f"The views are: {', '.join(VIEWS)}.")
        graph, paths = self._scoped(path)
        rows: list[AnswerRow] = getattr(Views(graph, self._architecture, paths), view)(limit)
        return rows if view == "mermaid" else [*rows, *gaps(graph)]

    def forecast(self, lanes: Sequence[PlannedLane], limit: int) -> list[AnswerRow]:
        graph = self.graph()
        return [*forecast(graph, lanes, limit), *gaps(graph)]

    def review_edit(self, edit: ReviewEdit) -> list[ForbiddenImport]:
        return review.review(self._index, self._architecture, edit.drafts, edit.in_view)

    def review_merge(self, merge: ReviewMerge) -> list[ForbiddenImport]:
        return review.review(self._index, self._architecture, review.drafts_of(self._index, merge))

    def _scoped(self, path: str) -> tuple[Graph, list[str]]:
        graph = self.graph()
        return graph, scope(graph, LayerRules(self._architecture, graph), path)
