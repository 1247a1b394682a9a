"""The context actor. It reads the journal and never changes it."""

from collections import defaultdict

from lumi_actors.context.projection import Projection
from lumi_actors.messages.context import Project
from lumi_actors.messages.conversation import Message
from lumi_actors.messages.session import Session
from lumi_actors.runtime.actor import Actor, handles
from lumi_actors.runtime.worker import Worker
from lumi_actors.substrate.journal import Journal


class Conversations:
    """Each lane's projection, brought up to date from where it last read."""

    def __init__(self, session: Session) -> None:
        self._task, self._journal = session.task, Journal(session.places.database)
        self._projections = defaultdict[str, Projection](Projection)
        self._read_to: dict[str, int] = {}

    def of(self, lane: str) -> list[Message]:
        for seq, event in self._journal.lane_events(self._task, lane, self._read_to.get(lane, 0)):
            self._projections[lane].add(event)
            self._read_to[lane] = seq
        return list(self._projections[lane].messages)

    def drop(self, lane: str) -> None:
        self._projections.pop(lane, None)
        self._read_to.pop(lane, None)


class Context(Actor):
    name = "context"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._conversations = Worker(Conversations(session))

    async def forget(self, name: str) -> None:
        await self._conversations.do(lambda conversations: conversations.drop(name))

    @handles
    async def project(self, request: Project) -> list[Message]:
        return await self._conversations.do(lambda conversations: conversations.of(request.lane))
