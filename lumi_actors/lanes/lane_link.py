"""What every lane has, whoever does its work: who it is, and its way to the other actors."""

from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.customization import Customization
from lumi_actors.messages.events import Event
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.request import Request, T
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.mailbox import Mailbox


class FollowsEvents(Protocol):
    def add(self, event: Event) -> None: ...


HistoryT = TypeVar("HistoryT", bound=FollowsEvents)


@dataclass
class LaneLink(Generic[HistoryT]):
    spec: RunSpec
    mailbox: Mailbox
    lane: Lane
    history: HistoryT
    _notes: list[Event] = field(default_factory=list, init=False)

    @property
    def custom(self) -> Customization:
        return self.spec.custom

    async def ask(self, request: Request[T]) -> T:
        await self.record()  # nothing may take effect while the lane's journal is behind
        return await self.mailbox.ask(request)

    async def record(self, *events: Event) -> None:
        """Journals the notes, and then these."""
        unrecorded = (*self.take_notes(), *events)
        if unrecorded:
            await self.mailbox.ask(Record(unrecorded))
        for event in events:
            self.history.add(event)

    def note(self, *events: Event) -> None:
        """They travel with the next message, which the caller must send without delay."""
        self._notes += events
        for event in events:
            self.history.add(event)

    def take_notes(self) -> tuple[Event, ...]:
        notes = tuple(self._notes)
        self._notes.clear()
        return notes
