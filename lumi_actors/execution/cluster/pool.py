"""A run's use of a cluster: which workers there are, and whose turn it is on each."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lumi_actors.execution.cluster.admission import WorkerFacts, examine_workers, linked
from lumi_actors.execution.cluster.worker_link import WorkerLink, WorkerLost
from lumi_actors.messages.errors import BadUsage, Waiting
from lumi_actors.messages.options import Options
from lumi_actors.messages.wording import LEAVE_THE_CLUSTER

if TYPE_CHECKING:
    from lumi_actors.execution.cluster.scheduler_link import SchedulerLink

REPLACEMENT_SECONDS = 30  # for which work waits when no worker is left
PAUSE_SECONDS = 5  # for which work waits on a worker that Dask has paused
_LOOK_SECONDS = 0.5
_LOOKS_TO_BE_SURE = 3


@dataclass(eq=False)
class PooledWorker:
    facts: WorkerFacts
    link: WorkerLink | None = None  # from its first use
    busy: int = 0  # slots
    at_work: int = 0  # those of them that Dask has granted
    lanes: int = 0  # whose files it holds
    paused_at: float | None = None

    @property
    def is_lost(self) -> bool:
        return bool(self.link and self.link.lost.is_set())

    @property
    def has_room(self) -> bool:
        """A paused one has only while it is idle, since work that waits there can then leave."""
        is_stuck = self.paused_at is not None and self.at_work
        return self.busy < self.facts.slots and not (self.is_lost or is_stuck)

    @property
    def holds_up_work(self) -> bool:
        """A command that has begun there may end first."""
        if self.paused_at is None or self.at_work or not self.busy:
            return False
        return time.monotonic() - self.paused_at > PAUSE_SECONDS


@dataclass(eq=False)
class _SlotRequest:
    wanted: PooledWorker | None  # or else any
    is_urgent: bool
    given: asyncio.Future[PooledWorker] = field(default_factory=asyncio.Future)


class WorkerPool:
    def __init__(self, options: Options, program: str) -> None:
        self.has_sandboxes = False
        self._options = options
        self._program = program
        self._scheduler: SchedulerLink
        self._workers: dict[str, PooledWorker] = {}
        self._passed_over: set[str] = set()
        self._admissions: dict[str, asyncio.Task[None]] = {}  # by address
        self._turns: list[_SlotRequest] = []
        self._closing: set[asyncio.Task[None]] = set()
        self._has_looked = asyncio.Event()  # for a moment, or for good after trouble
        self._trouble = ""  # why the cluster is of no more use to this run
        self._is_known = asyncio.Event()
        self._tending = asyncio.create_task(self._tend())

    @property
    def slots(self) -> int:
        return sum(worker.facts.slots for worker in self._workers.values())

    async def until_known(self) -> None:
        """`Waiting` if the cluster has been lost."""
        await self._is_known.wait()
        if self._trouble:
            raise self._suspension()

    async def require_scheduler(self) -> None:
        """After the loss of a worker, which a scheduler that shuts down causes first."""
        for _ in range(_LOOKS_TO_BE_SURE):
            if not self._trouble:
                await self._has_looked.wait()
        await self.until_known()

    @contextlib.asynccontextmanager
    async def slot(
        self, wanted: PooledWorker | None = None, is_urgent: bool = False
    ) -> AsyncIterator[PooledWorker]:
        """On the `wanted` worker, or else on the first that has one free."""
        await self.until_known()
        turn = _SlotRequest(wanted, is_urgent)
        self._turns.append(turn)
        self._deal()
        try:
            worker = await turn.given
            assert worker.link
            async with worker.link.slot():
                worker.at_work += 1
                try:
                    yield worker
                finally:
                    worker.at_work -= 1
        finally:
            self._give_back(turn)

    async def close(self) -> None:
        self._tending.cancel()
        await asyncio.wait([self._tending])

    def _give_back(self, turn: _SlotRequest) -> None:
        if turn in self._turns:
            self._turns.remove(turn)
        elif not turn.given.cancelled() and not turn.given.exception():
            turn.given.result().busy -= 1
        self._deal()

    def _deal(self) -> None:
        """Urgent turns come first, and the others in order."""
        free = [worker for worker in self._workers.values() if worker.has_room]
        for turn in sorted(self._turns, key=lambda turn: not turn.is_urgent):
            fitting = [each for each in free if turn.wanted in (None, each)]
            if turn.given.cancelled():
                continue
            if self._trouble:
                turn.given.set_exception(self._suspension())
            elif turn.wanted and turn.wanted.is_lost:
                turn.given.set_exception(WorkerLost())
            elif fitting:
                worker = min(fitting, key=_load)
                worker.busy += 1
                worker.link = worker.link or self._link_to(worker)
                turn.given.set_result(worker)
                free = [each for each in free if each.has_room]
            else:
                continue
            self._turns.remove(turn)

    def _link_to(self, worker: PooledWorker) -> WorkerLink:
        return WorkerLink(self._scheduler, worker.facts.address, self._program)

    def _suspension(self) -> Waiting:
        return Waiting(f"Waiting for the cluster: {self._trouble}. {LEAVE_THE_CLUSTER.given()}")

    async def _tend(self) -> None:
        trouble = f"the scheduler at {self._options.cluster} has stopped answering"
        try:
            async with linked(self._options) as self._scheduler:
                try:
                    trouble = await self._follow_workers() or trouble
                finally:
                    for admission in self._admissions.values():
                        admission.cancel()
                    self._give_up(trouble)
                    await asyncio.gather(*self._closing)
        except BadUsage as error:
            self._give_up(str(error))
        finally:
            self._give_up(trouble)

    async def _follow_workers(self) -> str | None:
        """For as long as the scheduler answers. Returns any other reason for which it ends."""
        needed_since = time.monotonic()
        while True:
            slots = await self._scheduler.slots_by_worker()
            if slots is None:
                self._drop(list(self._workers), can_be_told=False)
                return None
            self._has_looked.set()
            self._has_looked.clear()
            self._drop([each for each in self._workers if each not in slots], can_be_told=False)
            self._drop([each for each, worker in self._workers.items() if worker.is_lost])
            await self._leave_paused_workers()
            self._begin_admissions(slots)
            self._deal()
            if self._workers or (self._is_known.is_set() and not self._turns):
                needed_since = time.monotonic()
            if time.monotonic() - needed_since > REPLACEMENT_SECONDS:
                return f"it has had no usable worker for {REPLACEMENT_SECONDS} s"
            await asyncio.sleep(_LOOK_SECONDS)

    async def _leave_paused_workers(self) -> None:
        """Their lanes move, as from one that is lost. Each is admitted again once it runs."""
        running = await self._scheduler.running_workers()
        if running is None:  # the next look finds out why
            return
        for address, worker in self._workers.items():
            worker.paused_at = None if address in running else worker.paused_at or time.monotonic()
        self._drop([each for each, worker in self._workers.items() if worker.holds_up_work])

    def _begin_admissions(self, slots: dict[str, int]) -> None:
        """Beside all else, since a frozen worker stays on the scheduler's list for minutes."""
        self._passed_over &= slots.keys()
        self._admissions = {
            address: admission
            for address, admission in self._admissions.items()
            if not admission.done()
        }
        known = {*self._workers, *self._passed_over, *self._admissions}
        new = {address: count for address, count in slots.items() if address not in known}
        if new:
            self._admissions |= dict.fromkeys(new, asyncio.create_task(self._admit(new)))

    async def _admit(self, slots: dict[str, int]) -> None:
        """If any of the first workers has a sandbox, none is used that has not."""
        examined = await examine_workers(self._scheduler, slots, self._options)
        sound = [facts for facts in examined if not facts.fault]
        if not self._is_known.is_set() and self._options.sandbox != "off":
            has_any = any(not facts.why_unconfined for facts in sound)
            self.has_sandboxes = has_any or self._options.confines_all
        for facts in examined:
            if facts.fault or (facts.why_unconfined and self.has_sandboxes):
                self._passed_over.add(facts.address)
            else:
                self._workers[facts.address] = PooledWorker(facts)
                self._is_known.set()
        self._deal()

    def _drop(self, addresses: list[str], can_be_told: bool = True) -> None:
        links = [self._workers.pop(address).link for address in addresses]
        for link in filter(None, links):
            link.lose()
            if can_be_told:
                closing = asyncio.create_task(link.close())
                self._closing.add(closing)
                closing.add_done_callback(self._closing.discard)

    def _give_up(self, trouble: str) -> None:
        self._trouble = self._trouble or trouble
        self._is_known.set()
        self._has_looked.set()
        self._drop(list(self._workers))
        self._deal()


def _load(worker: PooledWorker) -> tuple[bool, float, float, bool]:
    """Of equals, one that is in use already has most of the files."""
    slots = worker.facts.slots
    is_paused = worker.paused_at is not None
    return is_paused, worker.busy / slots, worker.lanes / slots, worker.link is None
