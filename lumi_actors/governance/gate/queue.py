"""The order in which lanes that share a check are judged and land.

Each lane that lands would spoil the others' run of the check, so they go one at a time. To save
the wait, the check is begun for the next few at once, each on top of those ahead of it. That is
only a guess: a lane is judged on the target as it then is, and uses such a run only if it fits.
"""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

from lumi_actors.governance.gate.check_runs import Check, CheckRuns
from lumi_actors.messages.errors import LumiError
from lumi_actors.messages.frontend import ShowStep
from lumi_actors.messages.governance import Merge
from lumi_actors.messages.landing import Forecast, RunCheck
from lumi_actors.runtime.mailbox import Mailbox

CORES = os.cpu_count() or 1
MAX_AHEAD = max(8, CORES)
LEAST_PATIENCE = 3.0  # seconds
PATIENCE_FACTOR = 3  # times the longest run of the check
UNKNOWN_CHECK_SECONDS = 20


@dataclass(eq=False)
class QueuePlace:
    request: Merge
    is_first: asyncio.Event = field(default_factory=asyncio.Event)
    left: asyncio.Event = field(default_factory=asyncio.Event)
    has_landed: bool = False

    def leave(self) -> None:
        """Lets the next lane go. It may still land, if the target holds still."""
        self.left.set()


class MergeQueue:
    def __init__(self, mailbox: Mailbox, runs: CheckRuns) -> None:
        self._mailbox = mailbox
        self._runs = runs
        self._waiting: list[QueuePlace] = []
        self._serving: asyncio.Task[None] | None = None

    @contextlib.asynccontextmanager
    async def place(self, request: Merge) -> AsyncIterator[QueuePlace]:
        """A lane is judged and lands in its own task, so that stopping the lane stops that too."""
        place = QueuePlace(request)
        self._waiting.append(place)
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        try:
            await place.is_first.wait()
            yield place
        finally:
            place.leave()

    async def _serve(self) -> None:
        while self._waiting:
            self._waiting = [place for place in self._waiting if not place.left.is_set()]
            next_few = self._waiting[:MAX_AHEAD]
            begun = await self._check_ahead(next_few)
            try:
                await self._let_through(next_few, begun)
            finally:
                self._runs.stop(run for runs in begun.values() for run in runs)

    async def _check_ahead(self, places: Sequence[QueuePlace]) -> dict[str, list[RunCheck]]:
        requests = {place.request.lane.id: place.request for place in places}
        commands = {command for request in requests.values() for command in request.checks}
        # A flaky check may be one that cannot run beside itself.
        is_flaky = any(self._runs.traits[command].flaky for command in commands)
        if len(requests) < 2 or not commands or is_flaky:
            return {}
        try:
            forecast = await self._mailbox.ask(Forecast(tuple(requests)))
        except LumiError:  # each lane meets it again when it is judged
            return {}
        begun = {}
        for lane, subject in forecast.items():
            request = requests[lane]
            checks = [Check(command, request.job) for command in request.checks]
            begun[lane] = [self._runs.begin_ahead(check, subject) for check in checks]
            await self._mailbox.tell(ShowStep(lane, f"checking: {', '.join(request.checks)}"))
        return begun

    async def _let_through(
        self, places: Sequence[QueuePlace], begun: dict[str, list[RunCheck]]
    ) -> None:
        """Until one fails to do what the runs behind it count on."""
        for place in places:
            self._waiting.remove(place)
            place.is_first.set()
            with contextlib.suppress(TimeoutError):  # a check that hangs holds up nobody
                await asyncio.wait_for(place.left.wait(), self._patience(place, len(begun)))
            if begun and place.has_landed != (place.request.lane.id in begun):
                return

    def _patience(self, place: QueuePlace, side_by_side: int) -> float:
        traits = [self._runs.traits[command] for command in place.request.checks]
        seconds = sum(each.longest or UNKNOWN_CHECK_SECONDS for each in traits)
        return LEAST_PATIENCE + PATIENCE_FACTOR * seconds * max(1, side_by_side / CORES)
