"""The requests that this part of the knowledge actor serves."""

from collections.abc import Iterable

from lumi_actors.knowledge.graph.graph_actor import GraphActor
from lumi_actors.messages import structure
from lumi_actors.messages.architecture import ForbiddenImport
from lumi_actors.messages.request import handles
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.standby import Standby


class GraphRequests(Standby):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        # Two, so that an edit never waits for an index.
        self._mapper = GraphActor(spec)
        self._reviewer = GraphActor(spec)
        self._imports_told: set[tuple[str, ...]] = set()

    @handles
    async def start_indexing(self, request: structure.StartIndexing) -> None:
        await self._mapper.index()

    @handles
    async def map_project(self, request: structure.MapProject) -> str:
        return await self._mapper.map(request)

    @handles
    async def inspect_graph(self, request: structure.InspectGraph) -> str:
        return await self._mapper.inspect(request)

    @handles
    async def forecast_collisions(self, request: structure.ForecastCollisions) -> str:
        return await self._mapper.forecast(request)

    @handles
    async def review_edit(self, request: structure.ReviewEdit) -> list[ForbiddenImport]:
        found = await self._reviewer.review_edit(request)
        self._note_told(request.lane, found)
        return found

    @handles
    async def review_merge(self, request: structure.ReviewMerge) -> structure.ArchitectureReview:
        found = await self._reviewer.review_merge(request)
        return structure.ArchitectureReview(tuple(found), self._note_told(request.lane, found))

    def _note_told(self, lane: str, found: Iterable[ForbiddenImport]) -> bool:
        """Returns whether any is news to the lane."""
        news = {(lane, each.path, each.target, each.rule) for each in found} - self._imports_told
        self._imports_told |= news
        return bool(news)
