"""Messages that the user sends to a lane while it works. None is accepted and then left unread."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator

from lumi_actors.coordinator.journal_writer import JournalWriter
from lumi_actors.messages.errors import NO_LONGER_WAITS, Failed, Refused
from lumi_actors.messages.events import MessageDequeued, Steered, UserMessage
from lumi_actors.messages.lane_state import LaneState
from lumi_actors.messages.task_state import TaskState


class Steering:
    def __init__(self, journal: JournalWriter) -> None:
        self._journal = journal
        self._turn = asyncio.Lock()
        self._completing: set[str] = set()

    async def post(self, lane: LaneState, text: str) -> None:
        name = lane.lane.id
        async with self._turn:
            if not lane.is_live:
                raise Failed(f"lane {name} is {lane.status}, so it was not sent the message")
            if name in self._completing:
                raise Failed(
                    f"lane {name} is being checked and merged, so it was not sent the message;"
                    " send it again if the lane goes on, or stop the lane"
                )
            await self._journal.record(Steered(name, text, os.urandom(8).hex()))

    async def withdraw(self, state: TaskState, message: str) -> None:
        async with self._turn:
            if not state.reader_of(message):
                raise Failed(NO_LONGER_WAITS)
            await self._journal.record(MessageDequeued(message))

    async def deliver(self, lane: LaneState) -> list[UserMessage]:
        """Only between turns: a message put before a reply that never saw it would look read."""
        async with self._turn:
            messages = [UserMessage(lane.lane.id, text) for text in lane.inbox]
            await self._journal.record(*messages)
        return messages

    @contextlib.asynccontextmanager
    async def completing(self, lane: LaneState) -> AsyncIterator[None]:
        async with self._turn:
            if lane.inbox:
                raise Refused("Not complete yet. The user has written to you; read that first.")
            self._completing.add(lane.lane.id)
        try:
            yield
        except BaseException:
            self._completing.discard(lane.lane.id)
            raise
