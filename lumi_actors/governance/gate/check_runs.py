"""Runs of checks, remembered by all that they depend on, and some begun ahead of need."""

import asyncio
import re
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from lumi_actors.messages.checks import Checkable
from lumi_actors.messages.governance import JobCheck
from lumi_actors.messages.landing import CheckRun, RunCheck
from lumi_actors.runtime.mailbox import Mailbox

MAX_REMEMBERED = 64  # trees; a large suite's report takes a megabyte
# What can stop early and leave a report that looks complete.
_STOPS_UNSEEN = re.compile(r"&&|\bunittest\b")


class Check(NamedTuple):
    command: str
    job: JobCheck


@dataclass
class CheckTraits:
    """What the runs of one command have shown of it."""

    longest: float | None = None  # seconds
    has_tests: bool = False
    flaky: dict[Checkable, set[str]] = field(default_factory=dict)  # where, and in which tests
    started: int = 0  # runs
    running: int = 0
    repeating: asyncio.Lock = field(default_factory=asyncio.Lock)

    def learn(self, subject: Checkable, run: CheckRun, earlier: Sequence[CheckRun]) -> None:
        """`earlier` are the other runs on these files."""
        if run.output.state == "exited":
            self.longest = max(run.seconds, self.longest or 0)
        self.has_tests |= bool(run.report and run.report.passed)
        for other in earlier:
            unsteady = set[str]()
            if run.report and other.report:
                unsteady = run.report.failed.keys() ^ other.report.failed.keys()
            if unsteady or other.passed != run.passed:
                self.flaky.setdefault(subject, set()).update(unsteady)


class CheckRuns:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._runs = OrderedDict[RunCheck, list[CheckRun]]()
        self._ahead: dict[RunCheck, asyncio.Task[CheckRun]] = {}
        self._thorough: set[Check] = set()
        self.traits = defaultdict[str, CheckTraits](CheckTraits)  # by command

    def so_far(self, check: Check, subject: Checkable) -> list[CheckRun]:
        return list(self._runs.get(self._request(check, subject), ()))

    async def latest(self, check: Check, subject: Checkable) -> CheckRun:
        """Runs it only if it has not run on this."""
        request = self._request(check, subject)
        if request in self._ahead:
            return await self._ahead.pop(request)
        if request in self._runs:
            self._runs.move_to_end(request)
        known = self.so_far(check, subject)
        return known[-1] if known else await self._run(check, request)

    async def again(self, check: Check, subject: Checkable) -> CheckRun:
        """With no run ahead and no other repeat beside it, since they may share a port."""
        async with self.traits[check.command].repeating:
            self.stop(list(self._ahead))
            return await self._run(check, self._request(check, subject), is_repeat=True)

    def begin_ahead(self, check: Check, subject: Checkable) -> RunCheck:
        request = self._request(check, subject)
        if request not in self._runs and request not in self._ahead:
            self._ahead[request] = asyncio.create_task(self._run(check, request))
        return request

    def stop(self, begun: Iterable[RunCheck]) -> bool:
        """Those that no lane has asked for since. Returns whether there were any."""
        tasks = [self._ahead.pop(request) for request in begun if request in self._ahead]
        for task in tasks:
            if not task.cancel():
                task.exception()  # the lane that needs this run will meet the error itself
        return bool(tasks)

    def make_thorough(self, check: Check, failed: CheckRun) -> bool:
        """From now on it goes past its first failure. Returns whether that may change anything."""
        from lumi_actors.checks.rewriting import may_run_scripts  # only a failed check needs these
        from lumi_actors.checks.running import to_the_end

        has_scripts = may_run_scripts(check.command)
        may_hide = has_scripts or _STOPS_UNSEEN.search(check.command)
        has_run_in_full = failed.report and failed.report.is_complete
        if check in self._thorough or (has_run_in_full and not may_hide):
            return False
        if not has_scripts and to_the_end(check.command) == check.command:
            return False
        self._thorough.add(check)
        return True

    def _request(self, check: Check, subject: Checkable) -> RunCheck:
        request = RunCheck(check.command, subject, check.job.setup, check.job.test_report)
        return replace(request, is_thorough=check in self._thorough)

    def _plain_runs(self, request: RunCheck) -> list[CheckRun]:
        """The runs that stand for a first thorough one, unless the host finds scripts to change."""
        from lumi_actors.checks.running import to_the_end

        if request in self._runs or to_the_end(request.command) != request.command:
            return []
        return self._runs.get(replace(request, is_thorough=False), [])

    async def _run(self, check: Check, request: RunCheck, is_repeat: bool = False) -> CheckRun:
        traits = self.traits[check.command]
        was_first = traits.running == 0
        traits.started += 1
        traits.running += 1
        number = traits.started
        plain_runs = [] if is_repeat else self._plain_runs(request)
        plain_run = plain_runs[-1] if plain_runs else None
        try:
            run = await self._mailbox.ask(replace(request, plain_run=plain_run))
        finally:
            traits.running -= 1
        if run == plain_run:
            self._runs[request] = self._runs.pop(replace(request, is_thorough=False), plain_runs)
            return run
        was_alone = was_first and traits.started == number
        run = replace(run, was_crowded=not (was_alone or is_repeat))
        earlier = self._runs.setdefault(request, [])
        traits.learn(request.subject, run, earlier)
        earlier.append(run)
        self._runs.move_to_end(request)
        if len(self._runs) > MAX_REMEMBERED:
            self._runs.popitem(last=False)
        return run
