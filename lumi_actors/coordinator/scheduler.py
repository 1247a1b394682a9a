"""Runs lanes: each when its dependencies are done, its lease is free and a slot is open."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection

from lumi_actors.coordinator.ledger import Ledger
from lumi_actors.coordinator.orders import briefing
from lumi_actors.coordinator.state import LaneState
from lumi_actors.messages.errors import LumiError
from lumi_actors.messages.events import Event, LaneUpdated, Notice, UserMessage
from lumi_actors.messages.governance import AwaitFree, Claim, Lease, TryAcquire
from lumi_actors.messages.host import OpenView
from lumi_actors.messages.request import Dismiss
from lumi_actors.messages.session import Session
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.runtime.supervisor import lane_process

MAX_CRASHES = 3
# In this order, so that a merge in progress is cancelled before its view and lease go.
_SERVICES = ("coordinator", "host", "governance", "context")


class Scheduler:
    def __init__(self, session: Session, mailbox: Mailbox, ledger: Ledger) -> None:
        self._session, self._mailbox, self._ledger = session, mailbox, ledger
        self._slots = asyncio.Semaphore(session.options.max_lanes)
        self.leases: dict[str, Lease] = {}  # on the write sets of running lanes

    async def run(self, lanes: Collection[LaneState]) -> None:
        """Returns when every one of these lanes has completed, failed or begun to wait."""
        ended = {lane.lane.id: asyncio.Event() for lane in lanes}

        async def run_one(lane: LaneState) -> None:
            for name in lane.lane.depends_on:
                if name in ended:
                    await ended[name].wait()
            await self._ledger.record(*self._held_back(lane) or await self._drive(lane))
            ended[lane.lane.id].set()

        await self._ledger.record(
            *(LaneUpdated(lane.lane.id, "queued") for lane in lanes if lane.status != "queued")
        )
        async with asyncio.TaskGroup() as group:
            for lane in lanes:
                group.create_task(run_one(lane))

    @contextlib.asynccontextmanager
    async def view(self, lane: LaneState) -> AsyncIterator[None]:
        """Opens the lane's view; afterwards every actor frees what it held for the lane."""
        setup = self._ledger.state.jobs[lane.swarm].setup if lane.swarm else None
        try:
            await self._mailbox.ask(OpenView(lane.lane.id, lane.attempt, setup))
            yield
        finally:
            for service in _SERVICES:
                await self._mailbox.ask(Dismiss(lane.lane.id), to=service)

    def _held_back(self, lane: LaneState) -> list[Event]:
        needs = {name: self._ledger.state.lanes[name].status for name in lane.lane.depends_on}
        if failed := [name for name, status in needs.items() if status in ("failed", "skipped")]:
            return [LaneUpdated(lane.lane.id, "skipped", f"Lane {failed[0]} did not complete.")]
        if open_needs := [name for name, status in needs.items() if status != "completed"]:
            return [LaneUpdated(lane.lane.id, "waiting", f"Waiting for lane {open_needs[0]}.")]
        return []

    async def _drive(self, lane: LaneState) -> list[Event]:
        """A lane records its own ending; this returns one for a lane that could not."""
        name = lane.lane.id
        try:
            for _ in range(MAX_CRASHES + 1):
                async with self._admitted(lane), self.view(lane):
                    first = [] if lane.briefed else [briefing(lane, self._ledger.state)]
                    messages = [UserMessage(name, text) for text in first]
                    await self._ledger.record(*messages, LaneUpdated(name, "running"))
                    await lane_process(self._session, name)
                if lane.status != "running":
                    return []
                await self._ledger.record(Notice("Its process died.", name))
        except LumiError as error:
            return [LaneUpdated(name, "failed", str(error))]
        return [LaneUpdated(name, "failed", f"It kept crashing; see {self._session.log}.")]

    @contextlib.asynccontextmanager
    async def _admitted(self, state: LaneState) -> AsyncIterator[None]:
        """The slot comes before the lease: a holder that waited for a slot could deadlock."""
        lane = state.lane
        claim = Claim(patterns=lane.write_set, names=lane.resources)
        while True:
            async with contextlib.nullcontext() if lane.is_root else self._slots:
                wanted = TryAcquire(lane.id, claim)
                lease = await self._mailbox.ask(wanted) if claim != Claim() else ()
                if lease is not None:
                    self.leases[lane.id] = lease if lane.write_set else ()
                    yield
                    return
            await self._mailbox.ask(AwaitFree(lane.id, claim))
