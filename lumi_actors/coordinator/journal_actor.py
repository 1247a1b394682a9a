"""The one owner of the coordinator's connection to the journal."""

from collections.abc import Sequence

from lumi_actors.messages.events import Event
from lumi_actors.messages.tasks import Task
from lumi_actors.runtime.thread_actor import ThreadActor, on_thread
from lumi_actors.substrate.db.journal import Journal, Rows, in_force


class JournalActor(ThreadActor):
    def __init__(self, journal: Journal, task: str) -> None:
        super().__init__()
        self._journal = journal
        self._task = task

    @on_thread
    def append(self, events: Sequence[Event], save: Task | None) -> None:
        if events:
            self._journal.append(self._task, events, save)

    @on_thread
    def lane_events(self, lane: str) -> list[Event]:
        return [event for _, event in self._journal.lane_events(self._task, lane)]

    @on_thread
    def rows_in_force(self) -> Rows:
        return in_force(self._journal.all_rows(self._task))

    @on_thread
    def seconds_spent(self) -> float:
        return self._journal.seconds_spent(self._task)
