"""One try at one lane: its view, its process, and what becomes of it when that ends."""

import asyncio
import contextlib
import random
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Collection, Iterable, Iterator
from typing import Any

from lumi_actors.coordinator.briefing import briefing
from lumi_actors.coordinator.checks import Checks
from lumi_actors.coordinator.journal_writer import JournalWriter
from lumi_actors.coordinator.orders import stopped
from lumi_actors.messages.errors import (
    Failed,
    LumiError,
    ProviderFault,
    Transient,
    TransientProviderFault,
    Waiting,
)
from lumi_actors.messages.events import Event, LaneUpdated, Notice
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.host import OpenView
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.landing import LastLanding
from lumi_actors.messages.lane_state import LaneState
from lumi_actors.messages.request import Address, Dismiss
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.task_state import JOB
from lumi_actors.runtime.lane_processes import LaneProcesses
from lumi_actors.runtime.mailbox import Mailbox

MAX_CRASHES = 3  # in a process of its own
FIRST_WAIT = 0.5  # seconds, before another attempt
LONGEST_WAIT = 5.0
# In this order, so that a merge in progress is cancelled before its view and lease go.
_SERVICES = ("coordinator", "host", "governance")
_MAY_END_EARLY = ("read_only", "audit_only", "planning_only", "diagnostic_only")


class LaneRunner:
    def __init__(
        self, spec: RunSpec, mailbox: Mailbox, journal: JournalWriter, checks: Checks
    ) -> None:
        self._checks = checks
        self._spec = spec
        self.options = spec.options
        self.mailbox = mailbox
        self.journal = journal
        self.leases: dict[str, Lease] = {}  # of running lanes
        self.deadlines: dict[str, float] = {}
        self._stops: dict[str, asyncio.Future[LaneUpdated]] = {}
        self._stopped_by_user: set[str] = set()  # the state may not show it yet
        self._spent = defaultdict[str, float](float)  # seconds of running, not of waiting to
        self._processes = LaneProcesses(spec.sockets)
        self._crashes = Counter[str]()
        self._suspects: set[str] = set()  # their process has died, perhaps of another lane
        self._failures = Counter[tuple[str, int]]()  # by lane and progress, so only those in a row

    @contextlib.contextmanager
    def expecting(self, names: Collection[str]) -> Iterator[None]:
        """These lanes can be stopped meanwhile."""
        self._stops |= {name: asyncio.Future() for name in names}
        try:
            yield
        finally:
            for name in names:
                del self._stops[name]
                self.deadlines.pop(name, None)

    def stop(self, name: str, cause: str, reason: str) -> bool:
        """Returns False if no scheduler has the lane."""
        if name in self._stops and not self._stops[name].done():
            self._stops[name].set_result(LaneUpdated(name, "failed", reason, cause))
        return name in self._stops

    def is_stopped(self, lane: LaneState) -> bool:
        return lane.is_stopped or lane.lane.id in self._stopped_by_user

    async def stop_for_user(self, lane: LaneState) -> None:
        ending = stopped(lane.lane.id)
        if lane.is_stopped:
            raise Failed(f"lane {ending.lane} is stopped already")
        self._stopped_by_user.add(ending.lane)
        if self.stop(ending.lane, ending.cause, ending.summary):
            await self.journal.until(lambda: not lane.is_live)
        elif lane.status in ("running", "interrupted"):  # in an earlier run, perhaps as it merged
            with contextlib.suppress(LumiError):
                async with self.view(lane):
                    await self._cut_off(lane, ending)
        if lane.status == "completed":
            raise Failed(f"lane {ending.lane} completed before it could be stopped")
        if (lane.status, lane.cause) != (ending.status, ending.cause):
            await self.journal.record(ending)
        await self._skip_those_that_wait_in_vain()

    async def _skip_those_that_wait_in_vain(self) -> None:
        """No scheduler has a lane that waits, so none would."""
        state = self.journal.state
        for name, lane in list(state.lanes.items()):
            need = state.stopped_need(lane) if lane.status == "waiting" else None
            if need:
                said = f"Lane {need} did not complete."
                await self.journal.record(LaneUpdated(name, "skipped", said))

    def stops(self) -> list[LaneUpdated]:
        return [stop.result() for stop in self._stops.values() if stop.done()]

    async def run(self, lane: LaneState, lease: Lease) -> float | None:
        """Returns how long to wait before another try, or None if the lane has ended."""
        name = lane.lane.id
        self.leases[name] = lease
        try:
            async with self.view(lane):
                check = self._checks.of(lane.swarm or JOB).command
                first: Iterable[Event] = ()
                if not lane.briefed:
                    first = briefing(lane, self.journal.state, check, self.options.output_schema)
                await self.journal.record(*first, LaneUpdated(name, "running"))
                ending = await self._until_it_ends(lane)
            if ending and lane.is_live:
                await self._cut_off(lane, ending)
        except LumiError as error:
            return None if lane.status == "completed" else await self.fail(lane, error)
        if lane.status == "queued":  # it has met a transient error
            kind = TransientProviderFault if lane.cause == ProviderFault.cause else Transient
            return await self.fail(lane, kind(lane.summary))
        return await self._crashed(lane.lane) if lane.status == "running" else None

    def excuse(self, name: str, seconds: float) -> None:
        """Time that a lane has had to wait for a busy model does not count against it."""
        self._spent[name] -= seconds
        if name in self.deadlines:
            self.deadlines[name] += seconds

    async def fail(self, lane: LaneState, error: LumiError) -> float | None:
        name = lane.lane.id
        said = str(error)
        if isinstance(error, Waiting):
            await self.journal.record(LaneUpdated(name, "waiting", said))
            return None
        if isinstance(error, Transient):
            self._failures[name, lane.replies] += 1
            failures = self._failures[name, lane.replies]
            if failures < self.options.max_attempts:
                if lane.status != "queued":
                    await self.journal.record(LaneUpdated(name, "queued", said))
                return random.uniform(0, min(LONGEST_WAIT, FIRST_WAIT * 2 ** (failures - 1)))
            said += f" Gave up after {failures} attempts; resume to try again."
        await self.journal.record(LaneUpdated(name, "failed", said, error.cause))
        return None

    @contextlib.asynccontextmanager
    async def view(self, lane: LaneState) -> AsyncIterator[None]:
        """Opens the lane's view; afterwards every actor frees what it held for the lane."""
        try:
            if not lane.lane.is_root:  # whose view is the workspace
                await self.mailbox.ask(self._opening(lane))
            yield
        finally:
            dismissal = Dismiss(Address("lane", lane.lane.id))
            async with contextlib.AsyncExitStack() as each:  # though one of them should fail
                for service in reversed(_SERVICES):
                    each.push_async_callback(self.mailbox.ask, dismissal, service)

    def _opening(self, lane: LaneState) -> OpenView:
        job = self._checks.of(lane.swarm or JOB)
        return OpenView(
            lane=lane.lane.id,
            attempt=lane.attempt,
            setup=job.setup,
            checks=tuple(filter(None, (lane.lane.verify, job.command))),
            needs=() if lane.lane.is_follow_up else self.journal.state.needs_of(lane.lane),
            has_agent=bool(lane.lane.agent),
        )

    async def _until_it_ends(self, lane: LaneState) -> LaneUpdated | None:
        """The ending of a lane that had to be cut off. Any other records its own."""
        name = lane.lane.id
        limit = None if lane.lane.is_root else self.options.lane_timeout
        began = time.monotonic()
        left = limit and limit - self._spent[name]
        if left is not None:
            self.deadlines[name] = began + left
        process = asyncio.create_task(self._processes.run(name, self._runs_alone(lane.lane)))
        stop = self._stops[name]
        either: list[asyncio.Future[Any]] = [process, stop]
        try:
            while not (process.done() or stop.done() or self._seconds_left(name) == 0):
                timeout = self._seconds_left(name)
                await asyncio.wait(either, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._spent[name] += time.monotonic() - began
            was_running = process.cancel()
            if was_running:
                await asyncio.wait([process])
        if not was_running:
            process.result()
            return None
        return stop.result() if stop.done() else self._timed_out(lane)

    def _seconds_left(self, name: str) -> float | None:
        deadline = self.deadlines.get(name)
        return None if deadline is None else max(0.0, deadline - time.monotonic())

    def _timed_out(self, lane: LaneState) -> LaneUpdated:
        name = lane.lane.id
        said = f"Out of time ({self.options.lane_timeout:g} s for a lane)"
        if lane.lane.writes or lane.lane.mode not in _MAY_END_EARLY:
            return LaneUpdated(name, "failed", f"{said}. Its work is kept.", "timeout")
        so_far = f"It last said: {lane.last_words}" if lane.last_words else "It reported nothing."
        return LaneUpdated(name, "completed", f"{said}, so this is incomplete. {so_far}", "timeout")

    async def _cut_off(self, lane: LaneState, ending: LaneUpdated) -> None:
        landed = await self.mailbox.ask(LastLanding(ending.lane, lane.attempt))
        if landed and landed.paths and not lane.merged:
            await self.journal.record(landed)
        if landed:
            ending = LaneUpdated(
                ending.lane, "completed", "Its work merged just as it was cut off."
            )
        await self.journal.record(ending)

    def _runs_alone(self, lane: Lane) -> bool:
        """The root agent's lanes would stop with it, and an outside agent's SDK leaves tasks."""
        return lane.is_root or bool(lane.agent) or lane.id in self._suspects

    async def _crashed(self, lane: Lane) -> float | None:
        name = lane.id
        if self._runs_alone(lane):
            self._crashes[name] += 1
        self._suspects.add(name)
        await self.journal.record(Notice("Its process died.", name))
        if self._crashes[name] <= MAX_CRASHES:
            return 0
        said = f"It kept crashing; see {self._spec.log}."
        await self.journal.record(LaneUpdated(name, "failed", said))
        return None
