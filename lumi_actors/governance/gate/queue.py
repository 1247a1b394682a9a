"""The order in which lanes that share a check are judged and land.

Each lane that lands would spoil the others' run of the check, so they go one at a time. To save
the wait, the check is begun for the next few at once, each on top of those ahead of it. That is
only a guess: a lane is judged on the target as it then is, and uses such a run only if it fits.

Lanes with no check spoil nothing for each other unless they share a file. The next few of those
are judged and take their leases while the first one lands, and then land in their order.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from dataclasses import dataclass, field

from lumi_actors.governance.gate.check_runs import Check, CheckRuns
from lumi_actors.messages.checks import Checkable
from lumi_actors.messages.errors import LumiError
from lumi_actors.messages.frontend import ShowStep
from lumi_actors.messages.governance import Merge
from lumi_actors.messages.landing import CountCheckSlots, Forecast, RunCheck
from lumi_actors.runtime.mailbox import Mailbox

LEAST_AHEAD = 8  # places; more, if more checks can run side by side
UNCHECKED_AT_ONCE = 4  # lanes, so that one is always ready to land
LEAST_PATIENCE = 3.0  # seconds
PATIENCE_FACTOR = 3  # times the longest run of the check
UNKNOWN_CHECK_SECONDS = 20


@dataclass(eq=False)
class QueuePlace:
    request: Merge
    paths: frozenset[str]
    on_change: Callable[[], None]
    may_be_judged: asyncio.Event = field(default_factory=asyncio.Event)
    may_write: asyncio.Event = field(default_factory=asyncio.Event)
    has_written: bool = False  # or has tried to
    has_left: bool = False
    has_landed: bool = False
    is_forecast: bool = False
    is_expected_to_land: bool = False  # by the runs behind it
    begun: list[RunCheck] = field(default_factory=list)

    @contextlib.asynccontextmanager
    async def turn_to_write(self) -> AsyncIterator[None]:
        await self.may_write.wait()
        yield
        self.has_written = True
        self.on_change()

    def leave(self) -> None:
        """Lets the next lane go. It may still land, if the target holds still."""
        self.has_left = True
        self.on_change()


class MergeQueue:
    def __init__(self, mailbox: Mailbox, runs: CheckRuns) -> None:
        self._mailbox = mailbox
        self._runs = runs
        self._places: list[QueuePlace] = []
        self._slots = 1
        self._expected: Checkable | None = None  # the target, after all that are forecast
        self._has_changed = asyncio.Event()
        self._serving: asyncio.Task[None] | None = None

    @contextlib.asynccontextmanager
    async def place(self, request: Merge, paths: Collection[str]) -> AsyncIterator[QueuePlace]:
        """A lane is judged and lands in its own task, so that stopping the lane stops that too."""
        place = QueuePlace(request, frozenset(paths), on_change=self._has_changed.set)
        self._places.append(place)
        self._has_changed.set()
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        try:
            await place.may_be_judged.wait()
            yield place
        finally:
            place.leave()

    async def _serve(self) -> None:
        while self._places:
            first = self._places[0]
            await self._let_through(first)
            self._places.remove(first)
            has_unused_runs = self._runs.stop(first.begun)
            is_as_expected = first.has_landed == first.is_expected_to_land and not has_unused_runs
            if not (is_as_expected and self._places):
                self._drop_forecast()

    async def _let_through(self, first: QueuePlace) -> None:
        """While it is judged, checks are begun for those that join the queue."""
        await self._check_ahead()
        first.may_be_judged.set()
        first.may_write.set()
        with contextlib.suppress(TimeoutError):  # a check that hangs holds up nobody
            async with asyncio.timeout(self._patience(first)):
                while not first.has_left:
                    self._let_unchecked_follow()
                    await self._has_changed.wait()
                    self._has_changed.clear()
                    await self._check_ahead()

    def _let_unchecked_follow(self) -> None:
        taken: set[str] = set()
        is_next_to_write = True
        for place in self._places[:UNCHECKED_AT_ONCE]:
            if place.request.checks or not taken.isdisjoint(place.paths):
                return
            taken |= place.paths
            place.may_be_judged.set()
            if is_next_to_write:
                place.may_write.set()
            is_next_to_write &= place.has_written

    async def _check_ahead(self) -> None:
        waiting = [place for place in self._places if not place.has_left]
        if len(waiting) < 2 or self._places[0].has_left or not self._may_run_side_by_side(waiting):
            return
        if not self._to_forecast(waiting):
            return
        with contextlib.suppress(LumiError):  # each lane meets it again when it is judged
            self._slots = max(1, await self._mailbox.ask(CountCheckSlots()))
            new = self._to_forecast(waiting)
            if new:
                forecast = await self._mailbox.ask(Forecast(tuple(new), self._expected))
                for lane, place in new.items():
                    await self._begin(place, forecast.get(lane))

    def _to_forecast(self, waiting: Sequence[QueuePlace]) -> dict[str, QueuePlace]:
        next_few = waiting[: max(LEAST_AHEAD, self._slots)]
        return {place.request.lane.id: place for place in next_few if not place.is_forecast}

    async def _begin(self, place: QueuePlace, subject: Checkable | None) -> None:
        """With no subject, the lane conflicts with those ahead of it."""
        place.is_forecast = True
        if subject is None:
            return
        place.is_expected_to_land = True
        self._expected = subject
        request = place.request
        if request.checks and not place.may_be_judged.is_set():  # or else it has begun them itself
            checks = [Check(command, request.job) for command in request.checks]
            place.begun = [self._runs.begin_ahead(check, subject) for check in checks]
            step = f"checking: {', '.join(request.checks)}"
            await self._mailbox.tell(ShowStep(request.lane.id, step))

    def _may_run_side_by_side(self, places: Sequence[QueuePlace]) -> bool:
        """A check that is flaky, or is being repeated, may be one that cannot run beside itself."""
        commands = {command for place in places for command in place.request.checks}
        traits = [self._runs.traits[command] for command in commands]
        return bool(traits) and not any(each.flaky or each.repeating.locked() for each in traits)

    def _drop_forecast(self) -> None:
        self._expected = None
        for place in self._places:
            self._runs.stop(place.begun)
            place.begun = []
            place.is_forecast = False
            place.is_expected_to_land = False

    def _patience(self, place: QueuePlace) -> float:
        traits = [self._runs.traits[command] for command in place.request.checks]
        seconds = sum(each.longest or UNKNOWN_CHECK_SECONDS for each in traits)
        side_by_side = sum(bool(each.begun) for each in self._places)
        return LEAST_PATIENCE + PATIENCE_FACTOR * seconds * max(1, side_by_side / self._slots)
