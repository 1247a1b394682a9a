"""The check of a task or a job: which command it is, and when it decides."""

import asyncio
import time

from lumi_actors.coordinator.ledger import Ledger
from lumi_actors.coordinator.state import JOB
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.events import Baseline, Checked
from lumi_actors.messages.governance import Violation
from lumi_actors.messages.host import RunCheck, Snapshot
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.session import Session
from lumi_actors.messages.terminal import ShowStep
from lumi_actors.messages.text import clip
from lumi_actors.runtime.mailbox import Mailbox


class Checks:
    def __init__(self, session: Session, mailbox: Mailbox, ledger: Ledger) -> None:
        self._options, self._mailbox, self._ledger = session.options, mailbox, ledger
        self._workspaces_check = session.custom.check
        self._baselines: dict[str, asyncio.Task[bool]] = {}
        self.seconds = 0.0  # that the latest baseline took

    async def start_baseline(self, swarm: str) -> None:
        """Runs the job's check on the starting workspace, while the lanes get to work."""
        command = self._check_of(swarm)
        if command and (swarm, command) not in self._ledger.state.baselines:
            snapshot = await self._mailbox.ask(Snapshot())
            self._baselines[swarm] = asyncio.create_task(self._baseline(swarm, command, snapshot))

    def is_deferred(self, swarm: str) -> bool:
        """Whether the job's check is known to have failed at the start."""
        return self._ledger.state.baselines.get((swarm, self._check_of(swarm) or "")) is False

    async def final_trouble(self, swarm: str) -> str | None:
        """A job's check decides at the end, unless it has passed on all that was merged."""
        command = self._check_of(JOB) if swarm == JOB else None
        if not command or ROOT in self._ledger.state.lanes:
            return None
        # Of a batch that was checked together, only a part may have landed.
        is_partial = any(command in s.unlanded_checks for s in self._ledger.state.swarm(JOB))
        if await self.gating(JOB) and not is_partial:
            return None
        await self._mailbox.tell(ShowStep(ROOT, f"checking: {command}"))
        snapshot, setup = await self._mailbox.ask(Snapshot()), self._ledger.state.jobs[JOB].setup
        output = await self._mailbox.ask(RunCheck(command, snapshot, setup))
        await self._ledger.record(Checked(ROOT, command, output.passed, output.text))
        return None if output.passed else f"The check fails: {command}\n{clip(str(output), 2000)}"

    def _check_of(self, swarm: str | None) -> str | None:
        if self._options.mode == "plan":
            return None
        jobs = self._ledger.state.jobs
        own = jobs[swarm].verify if swarm in jobs else None
        return self._options.verify or own or self._workspaces_check

    async def gating(self, swarm: str) -> str | None:
        if not (command := self._check_of(swarm)):
            return None
        passed = self._ledger.state.baselines.get((swarm, command))
        if passed is None:
            passed = await asyncio.shield(self._baselines[swarm])
        return command if passed else None

    async def _baseline(self, swarm: str, command: str, snapshot: str) -> bool:
        setup = self._ledger.state.jobs[swarm].setup
        began = time.monotonic()
        output = await self._mailbox.ask(RunCheck(command, snapshot, setup))
        self.seconds = time.monotonic() - began
        if output.state == "unprepared":  # that says nothing about the check, so nothing may merge
            raise Failed(clip(output.text, 2000))
        await self._ledger.record(Baseline(swarm, command, output.passed))
        return output.passed

    async def of_workspace(self) -> Violation | None:
        if not (command := self._check_of(JOB)):
            return None
        await self._mailbox.tell(ShowStep(ROOT, f"checking: {command}"))
        output = await self._mailbox.ask(RunCheck(command))
        await self._ledger.record(Checked(ROOT, command, output.passed, output.text))
        if output.passed:
            return None
        advice = f"Fix the cause and attempt completion again.\n\n{output}"
        return Violation("verification_failed", f"The check failed: {command}", advice)
