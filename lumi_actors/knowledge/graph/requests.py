"""The requests that this part of the knowledge actor serves."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from lumi_actors.messages import structure
from lumi_actors.messages.architecture import Trespass
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.actor import handles
from lumi_actors.runtime.standby import Standby
from lumi_actors.runtime.worker import Worker

if TYPE_CHECKING:
    from lumi_actors.knowledge.graph.code_graph import CodeGraph
    from lumi_actors.knowledge.graph.rows import Row

T = TypeVar("T")


class _Keeper:
    """An atlas and its worker. Most tasks wake this actor and need neither, so both come late."""

    def __init__(self, spec: RunSpec) -> None:
        self._spec = spec

    async def do(self, work: Callable[["CodeGraph"], T]) -> T:
        return await self._worker.do(lambda service: work(service._code_graph))

    async def say(self, work: Callable[["CodeGraph"], list["Row"]]) -> str:
        return "\n".join(row.text for row in await self.do(work))

    @cached_property
    def _worker(self) -> Worker["_Keeper"]:
        return Worker(self)

    @cached_property
    def _code_graph(self) -> "CodeGraph":
        from lumi_actors.knowledge.graph.code_graph import CodeGraph

        return CodeGraph(self._spec.places, self._spec.options.architecture)


class GraphRequests(Standby):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        # Two, so that an edit never waits for an index.
        self._mapper = _Keeper(spec)
        self._reviewer = _Keeper(spec)
        self._trespasses_told: set[tuple[str, ...]] = set()

    @handles
    async def start_indexing(self, request: structure.StartIndexing) -> None:
        await self._mapper.do(lambda code_graph: code_graph.graph())

    @handles
    async def map_project(self, request: structure.MapProject) -> str:
        asked = (request.query, request.path, request.symbol, request.tokens)
        return await self._mapper.say(lambda code_graph: code_graph.map(*asked))

    @handles
    async def inspect_graph(self, request: structure.InspectGraph) -> str:
        asked = (request.view, request.path, request.limit)
        return await self._mapper.say(lambda code_graph: code_graph.inspect(*asked))

    @handles
    async def forecast_collisions(self, request: structure.ForecastCollisions) -> str:
        return await self._mapper.say(
            lambda code_graph: code_graph.forecast(request.lanes, structure.ROWS)
        )

    @handles
    async def review_edit(self, request: structure.ReviewEdit) -> list[Trespass]:
        found = await self._reviewer.do(lambda code_graph: code_graph.review_edit(request))
        self._note_told(request.lane, found)
        return found

    @handles
    async def review_merge(self, request: structure.ReviewMerge) -> structure.MergeReview:
        found = await self._reviewer.do(lambda code_graph: code_graph.review_merge(request))
        return structure.MergeReview(tuple(found), self._note_told(request.lane, found))

    def _note_told(self, lane: str, found: Iterable[Trespass]) -> bool:
        """Returns whether any is news to the lane."""
        news = {(lane, each.path, each.target, each.rule) for each in found} - self._trespasses_told
        self._trespasses_told |= news
        return bool(news)
