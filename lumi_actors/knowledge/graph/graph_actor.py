"""The one owner of a code graph."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from lumi_actors.messages import structure
from lumi_actors.messages.architecture import ForbiddenImport
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.thread_actor import ThreadActor, on_thread

if TYPE_CHECKING:
    from lumi_actors.knowledge.graph.code_graph import CodeGraph
    from lumi_actors.knowledge.graph.rows import AnswerRow


class GraphActor(ThreadActor):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__()
        self._spec = spec

    @on_thread
    def index(self) -> None:
        self._code_graph.graph()

    @on_thread
    def map(self, request: structure.MapProject) -> str:
        rows = self._code_graph.map(request.query, request.path, request.symbol, request.tokens)
        return _text(rows)

    @on_thread
    def inspect(self, request: structure.InspectGraph) -> str:
        return _text(self._code_graph.inspect(request.view, request.path, request.limit))

    @on_thread
    def forecast(self, request: structure.ForecastCollisions) -> str:
        return _text(self._code_graph.forecast(request.lanes, structure.ROWS))

    @on_thread
    def review_edit(self, request: structure.ReviewEdit) -> list[ForbiddenImport]:
        return self._code_graph.review_edit(request)

    @on_thread
    def review_merge(self, request: structure.ReviewMerge) -> list[ForbiddenImport]:
        return self._code_graph.review_merge(request)

    @cached_property
    def _code_graph(self) -> "CodeGraph":
        """Imported late, since most tasks that wake the knowledge actor need no graph."""
        from lumi_actors.knowledge.graph.code_graph import CodeGraph

        return CodeGraph(self._spec.places, self._spec.options.architecture)


def _text(rows: Iterable["AnswerRow"]) -> str:
    return "\n".join(row.text for row in rows)
