"""All that lies between the result of a lane's last call and its next request to the model."""

from lumi_actors.context.scopes_actor import ScopesActor
from lumi_actors.coordinator.admission import Admission
from lumi_actors.coordinator.journal_writer import JournalWriter
from lumi_actors.coordinator.pacing import Pacer
from lumi_actors.coordinator.steering import Steering
from lumi_actors.messages.context import (
    NextTurn,
    ProjectConversation,
    ProjectedConversation,
    Turn,
)
from lumi_actors.messages.events import Event, Informed, UserMessage
from lumi_actors.messages.host import MarkMessage
from lumi_actors.messages.landing import AskForNews
from lumi_actors.runtime.mailbox import Mailbox


class Turns:
    def __init__(
        self,
        *,
        mailbox: Mailbox,
        journal: JournalWriter,
        scopes: ScopesActor,
        admission: Admission,
        pacer: Pacer,
        steering: Steering,
    ) -> None:
        self._mailbox = mailbox
        self._journal = journal
        self._scopes = scopes
        self._admission = admission
        self._pacer = pacer
        self._steering = steering

    async def next(self, request: NextTurn) -> Turn:
        lane = request.wanted.lane
        if request.wants_news:
            await self._record_with_news(lane, request.events)
        else:
            await self._journal.record(*request.events)
        messages = await self.admit(lane, request.endpoint)
        if messages:
            return Turn(messages, conversation=None)
        return Turn(messages, await self.project(request.wanted))

    async def admit(self, name: str, endpoint: str) -> list[UserMessage]:
        """Returns once the lane may call its model, with the messages that it has just got."""
        lane = self._journal.state[name]
        self._admission.admit(lane)
        await self._pacer.await_turn(lane, endpoint)
        self._admission.admit(lane)  # other lanes may have spent the rest meanwhile
        messages = await self._steering.deliver(lane)
        if messages and lane.lane.is_root:
            await self._mailbox.ask(MarkMessage(*await self._journal.last_prompt()))
        return messages

    async def project(self, request: ProjectConversation) -> ProjectedConversation:
        projected, events = await self._scopes.project(request)
        await self._journal.record(*events)
        return projected

    async def _record_with_news(self, lane: str, events: tuple[Event, ...]) -> None:
        async with self._mailbox.asking(AskForNews(lane)) as news:
            await self._journal.record(*events)
            text = await news()
        if text:
            await self._journal.record(Informed(lane, "merge", text))
