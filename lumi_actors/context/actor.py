"""The context actor. It reads the journal and never changes it."""

from lumi_actors.context.recall import recalled
from lumi_actors.context.scope import Scope
from lumi_actors.messages.context import Project, Projected, Recall, Source
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.actor import Actor, handles
from lumi_actors.runtime.worker import Worker
from lumi_actors.substrate.db.compactions import Compactions
from lumi_actors.substrate.db.journal import Journal


class Scopes:
    """Each lane's scope, brought up to date from where it last read."""

    def __init__(self, spec: RunSpec) -> None:
        self._spec = spec
        self._journal = Journal(spec.places.database)
        self._ledger = Compactions(spec.places)
        self._scopes: dict[str, Scope] = {}

    def project(self, request: Project) -> Projected:
        task = self._spec.task
        lane = request.lane
        scope = self._scopes.get(lane)
        if scope:
            scope.add(self._journal.lane_events(task, lane, scope.read_to))
        else:
            rows = self._journal.since_start(task, lane)
            scope = self._scopes[lane] = Scope(self._spec, self._ledger, request, rows)
        return scope.project(request)

    def recall(self, request: Recall) -> list[Source]:
        rows = self._journal.since_start(self._spec.task, request.lane)
        return recalled(self._spec, self._ledger, rows, request.ref)

    def drop(self, lane: str) -> None:
        self._scopes.pop(lane, None)


class Context(Actor):
    name = "context"

    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        self._scopes = Worker(Scopes(spec))

    async def forget(self, name: str) -> None:
        await self._scopes.do(lambda scopes: scopes.drop(name))

    @handles
    async def project(self, request: Project) -> Projected:
        return await self._scopes.do(lambda scopes: scopes.project(request))

    @handles
    async def recall(self, request: Recall) -> list[Source]:
        return await self._scopes.do(lambda scopes: scopes.recall(request))
