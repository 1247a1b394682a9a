"""The one owner of the lanes' conversations. It reads the journal and never changes it."""

from lumi_actors.context.recall import recalled
from lumi_actors.context.scope import ContextScope, Projection
from lumi_actors.messages.context import (
    ProjectConversation,
    Recall,
    RecalledText,
)
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.thread_actor import ThreadActor, on_thread
from lumi_actors.substrate.db.compactions import Compactions
from lumi_actors.substrate.db.journal import Journal


class ScopesActor(ThreadActor):
    """Each lane's scope, brought up to date from where it last read."""

    def __init__(self, spec: RunSpec) -> None:
        super().__init__()
        self._spec = spec
        self._journal = Journal(spec.places.database)
        self._compactions = Compactions(spec.places)
        self._scopes: dict[str, ContextScope] = {}

    @on_thread
    def project(self, request: ProjectConversation) -> Projection:
        task = self._spec.task
        lane = request.lane
        scope = self._scopes.get(lane)
        if scope:
            scope.add(self._journal.lane_events(task, lane, scope.read_to))
        else:
            rows = self._journal.since_start(task, lane)
            scope = ContextScope(self._spec, self._compactions, request, rows)
            self._scopes[lane] = scope
        return scope.project(request)

    @on_thread
    def recall(self, request: Recall) -> list[RecalledText]:
        rows = self._journal.since_start(self._spec.task, request.lane)
        return recalled(self._spec, self._compactions, rows, request.ref)

    @on_thread
    def drop(self, lane: str) -> None:
        self._scopes.pop(lane, None)
