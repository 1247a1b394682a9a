"""Whether a lane may complete, and how often it may try."""

import asyncio

from msgspec.structs import replace

from lumi_actors.coordinator.ledger import Ledger
from lumi_actors.coordinator.state import JOB, LaneState
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.events import Baseline, Checked, CompletionRefused
from lumi_actors.messages.governance import Lease, Merge, Violation
from lumi_actors.messages.host import RunCheck, Snapshot
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.options import Options
from lumi_actors.messages.terminal import ShowStep
from lumi_actors.messages.text import clip
from lumi_actors.runtime.mailbox import Mailbox

MAX_ROOT_REFUSALS = 10


class Completion:
    def __init__(self, options: Options, mailbox: Mailbox, ledger: Ledger) -> None:
        self._options, self._mailbox, self._ledger = options, mailbox, ledger
        self._baselines: dict[str, asyncio.Task[bool]] = {}

    async def start_baseline(self, swarm: str) -> None:
        """Runs the job's check on the starting workspace, while the lanes get to work."""
        command = self._check_of(swarm)
        if command and (swarm, command) not in self._ledger.state.baselines:
            snapshot = await self._mailbox.ask(Snapshot())
            self._baselines[swarm] = asyncio.create_task(self._baseline(swarm, command, snapshot))

    async def complete(self, lane: LaneState, key: str, lease: Lease) -> None:
        if lane.swarm is None:
            violation, limit = await self._check_workspace(), MAX_ROOT_REFUSALS
        else:
            await self._mailbox.tell(ShowStep(lane.lane.id, "waiting to merge"))
            check = await self._gating_check(lane.swarm) if lane.lane.writes else None
            setup = self._ledger.state.jobs[lane.swarm].setup
            # A plan changes nothing, so it could never make a check pass.
            merging = replace(lane.lane, verify=None) if self._options.mode == "plan" else lane.lane
            violation = await self._mailbox.ask(Merge(merging, key, check, setup, lease))
            limit = self._options.max_repairs
        if violation is None:
            return
        name = lane.lane.id
        await self._ledger.record(
            CompletionRefused(name, violation.name, violation.reason, violation.counts)
        )
        if lane.repairs > limit:
            raise Failed(f"Gave up after {limit} repairs. {violation.reason}")
        raise Refused(f"Not complete yet. {violation.reason}\n{violation.advice}")

    async def final_trouble(self) -> str | None:
        """A job's check that could not gate its merges decides at the end."""
        command = self._check_of(JOB) if JOB in self._ledger.state.jobs else None
        if not command or ROOT in self._ledger.state.lanes or await self._gating_check(JOB):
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
        return self._options.verify or (jobs[swarm].verify if swarm in jobs else None)

    async def _gating_check(self, swarm: str) -> str | None:
        if not (command := self._check_of(swarm)):
            return None
        passed = self._ledger.state.baselines.get((swarm, command))
        if passed is None:
            passed = await asyncio.shield(self._baselines[swarm])
        return command if passed else None

    async def _baseline(self, swarm: str, command: str, snapshot: str) -> bool:
        setup = self._ledger.state.jobs[swarm].setup
        output = await self._mailbox.ask(RunCheck(command, snapshot, setup))
        if output.state == "unprepared":  # that says nothing about the check, so nothing may merge
            raise Failed(clip(output.text, 2000))
        await self._ledger.record(Baseline(swarm, command, output.passed))
        return output.passed

    async def _check_workspace(self) -> Violation | None:
        if not (command := self._check_of(JOB)):
            return None
        await self._mailbox.tell(ShowStep(ROOT, f"checking: {command}"))
        output = await self._mailbox.ask(RunCheck(command))
        await self._ledger.record(Checked(ROOT, command, output.passed, output.text))
        if output.passed:
            return None
        advice = f"Fix the cause and attempt completion again.\n\n{output}"
        return Violation("verification_failed", f"The check failed: {command}", advice)
