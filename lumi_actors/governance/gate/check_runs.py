"""Runs of checks, remembered by all that they depend on, and some begun ahead of need."""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

from lumi_actors.checks.running import to_the_end
from lumi_actors.messages.checks import Checkable
from lumi_actors.messages.governance import JobCheck
from lumi_actors.messages.landing import CheckRun, RunCheck
from lumi_actors.runtime.mailbox import Mailbox

MAX_REMEMBERED = 64  # trees; a large suite's report takes a megabyte
_HAS_PARTS = re.compile(r"&&|\bmake\b")  # of which one may have kept the next from running


class Check(NamedTuple):
    command: str
    job: JobCheck


class CheckRuns:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._runs = OrderedDict[RunCheck, list[CheckRun]]()
        self._ahead: dict[RunCheck, asyncio.Task[CheckRun]] = {}
        self._thorough: set[Check] = set()
        self.longest: dict[str, float] = {}  # seconds, by command
        self.flaky: set[str] = set()  # commands
        self.with_tests: set[str] = set()  # commands that have been seen to pass a test

    def so_far(self, check: Check, subject: Checkable) -> list[CheckRun]:
        return list(self._runs.get(self._request(check, subject), ()))

    async def latest(self, check: Check, subject: Checkable) -> CheckRun:
        """Runs it only if it has not run on this."""
        request = self._request(check, subject)
        if request in self._ahead:
            return await self._ahead.pop(request)
        known = self.so_far(check, subject)
        return known[-1] if known else await self._run(check, request)

    async def again(self, check: Check, subject: Checkable) -> CheckRun:
        """With no run ahead beside it, since they may share a port or a database."""
        self.stop(list(self._ahead))
        return await self._run(check, self._request(check, subject))

    def begin_ahead(self, check: Check, subject: Checkable) -> RunCheck:
        request = self._request(check, subject)
        if request not in self._runs and request not in self._ahead:
            self._ahead[request] = asyncio.create_task(self._run(check, request))
        return request

    def stop(self, begun: Iterable[RunCheck]) -> None:
        """Those that no lane has asked for since."""
        for request in begun:
            task = self._ahead.pop(request, None)
            if task and not task.cancel():
                task.exception()  # the lane that needs this run will meet the error itself

    def make_thorough(self, check: Check, failed: CheckRun) -> bool:
        """From now on it goes past its first failure. Returns whether that changes anything."""
        has_run_in_full = failed.report and failed.report.is_complete
        if check in self._thorough or (has_run_in_full and not _HAS_PARTS.search(check.command)):
            return False
        self._thorough.add(check)
        return to_the_end(check.command) != check.command

    def _request(self, check: Check, subject: Checkable) -> RunCheck:
        command = to_the_end(check.command) if check in self._thorough else check.command
        return RunCheck(command, subject, check.job.setup, check.job.test_report)

    async def _run(self, check: Check, request: RunCheck) -> CheckRun:
        run = await self._mailbox.ask(request)
        self._runs.setdefault(request, []).append(run)
        self._runs.move_to_end(request)
        if len(self._runs) > MAX_REMEMBERED:
            self._runs.popitem(last=False)
        if run.report and run.report.passed:
            self.with_tests.add(check.command)
        if run.output.state == "exited":
            self.longest[check.command] = max(run.seconds, self.longest.get(check.command, 0))
        return run
