"""Whether a lane may complete, and how often it may try."""

import asyncio

from msgspec.structs import replace

from lumi_actors.coordinator.inquiry import Inquiry
from lumi_actors.coordinator.ledger import Ledger
from lumi_actors.coordinator.state import JOB, LaneState
from lumi_actors.messages.coordinator import Complete
from lumi_actors.messages.errors import Failed, Refused, TurnedBack, Waiting
from lumi_actors.messages.events import Baseline, Checked, CompletionRefused, Reported
from lumi_actors.messages.governance import Examine, Lease, Merge, Violation
from lumi_actors.messages.host import Propose, RunCheck, Snapshot
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.session import Session
from lumi_actors.messages.terminal import ShowStep
from lumi_actors.messages.text import clip
from lumi_actors.runtime.mailbox import Mailbox

MAX_ROOT_REFUSALS = 10


class Completion:
    def __init__(
        self, session: Session, mailbox: Mailbox, ledger: Ledger, inquiry: Inquiry
    ) -> None:
        self._options, self._mailbox, self._ledger = session.options, mailbox, ledger
        self._inquiry, self._workspaces_check = inquiry, session.custom.check
        self._baselines: dict[str, asyncio.Task[bool]] = {}

    async def start_baseline(self, swarm: str) -> None:
        """Runs the job's check on the starting workspace, while the lanes get to work."""
        command = self._check_of(swarm)
        if command and (swarm, command) not in self._ledger.state.baselines:
            snapshot = await self._mailbox.ask(Snapshot())
            self._baselines[swarm] = asyncio.create_task(self._baseline(swarm, command, snapshot))

    async def complete(self, lane: LaneState, request: Complete, lease: Lease) -> None:
        if lane.swarm is None:
            violation, limit = await self._check_workspace(), MAX_ROOT_REFUSALS
        else:
            await self._take_findings(lane, request)
            violation = await self._inquiry.objection(lane) or await self._merge(
                lane, lane.swarm, request.key, lease
            )
            limit = self._options.max_repairs
        if violation is None:
            return
        name, is_resumed = lane.lane.id, lane.is_sent_back
        await self._ledger.record(
            CompletionRefused(name, violation.name, violation.reason, violation.counts)
        )
        # Only a person can let a lane go on from an unsafe claim, by resuming it.
        if violation.name == "critical_mutation_uncertainty" and not is_resumed:
            raise TurnedBack(violation.reason)
        if lane.repairs > limit:
            raise TurnedBack(f"Gave up after {limit} repairs. {violation.reason}")
        raise Refused(f"Not complete yet. {violation.reason}\n{violation.advice}")

    async def _take_findings(self, lane: LaneState, request: Complete) -> None:
        """A lane that is sent back need not repeat them."""
        findings = await self._mailbox.ask(Examine(lane.lane, request.result, request.findings))
        if findings and tuple(findings) != lane.findings:
            await self._ledger.record(Reported(lane.lane.id, tuple(findings)))

    async def _merge(self, lane: LaneState, swarm: str, key: str, lease: Lease) -> Violation | None:
        await self._mailbox.tell(ShowStep(lane.lane.id, "waiting to merge"))
        check = await self._gating_check(swarm) if lane.lane.writes else None
        setup = self._ledger.state.jobs[swarm].setup
        merging = lane.lane
        if self._options.mode == "plan":  # which changes nothing, so no check could come to pass
            merging = replace(merging, verify=None)
            if merging.writes and (await self._mailbox.ask(Propose(merging.id, False))).paths:
                raise Waiting("Its earlier work can merge only in act mode.")
        return await self._mailbox.ask(Merge(merging, key, check, setup, lease))

    def is_deferred(self, swarm: str) -> bool:
        """Whether the job's check is known to have failed at the start."""
        return self._ledger.state.baselines.get((swarm, self._check_of(swarm) or "")) is False

    async def final_trouble(self, swarm: str) -> str | None:
        """A job's check that could not gate its merges decides at the end."""
        command = self._check_of(JOB) if swarm == JOB else None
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
        own = jobs[swarm].verify if swarm in jobs else None
        return self._options.verify or own or self._workspaces_check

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
