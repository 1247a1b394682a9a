"""From a lane's attempt to complete to its landing, or to what it must repair."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from lumi_actors.governance.gate import violations
from lumi_actors.governance.gate.approval import Approval
from lumi_actors.governance.gate.architecture import ArchitectureReviewer
from lumi_actors.governance.gate.candidate import Rejection
from lumi_actors.governance.gate.check_runs import Check, CheckRuns
from lumi_actors.governance.gate.comparing import CandidateComparer
from lumi_actors.governance.gate.evaluation import Evaluation
from lumi_actors.governance.gate.lander import Lander, landing_events
from lumi_actors.governance.gate.proving import NewTestProver
from lumi_actors.governance.gate.queue import MergeQueue
from lumi_actors.governance.gate.ratchet import Ratchet
from lumi_actors.governance.gate.turns import RepairTurns
from lumi_actors.governance.leases.manager import LeaseManager
from lumi_actors.governance.permissions.permits import Permits
from lumi_actors.messages.checks import CheckSummary
from lumi_actors.messages.contests import Placing
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.frontend import ShowStep
from lumi_actors.messages.governance import Merge, RunJobCheck, Violation
from lumi_actors.messages.landing import Abandon, FindLanding, Inspect, Inspection, Rebase
from lumi_actors.messages.options import Options
from lumi_actors.runtime.mailbox import Mailbox


class Gate:
    def __init__(
        self, mailbox: Mailbox, permits: Permits, lease_manager: LeaseManager, options: Options
    ) -> None:
        runs = CheckRuns(mailbox)
        self._mailbox = mailbox
        self._permits = permits
        self._reviewer = ArchitectureReviewer(mailbox, options.architecture)
        self._ratchet = Ratchet(mailbox, runs)
        self._prover = NewTestProver(mailbox, runs)
        self._tries_new_tests = options.try_new_tests
        self._lander = Lander(mailbox, lease_manager, self._reviewer)
        self._turns = RepairTurns()
        self._queues = defaultdict[str | None, MergeQueue](lambda: MergeQueue(mailbox, runs))
        self._warned = defaultdict[str, set[str]](set)  # what each lane is told only once

    def forget(self, lane: str) -> None:
        self._turns.end(lane)

    async def run_job_check(self, request: RunJobCheck) -> CheckSummary:
        assert request.check.command
        check = Check(request.check.command, request.check)
        return await self._ratchet.summarise(check, request.subject)

    async def compare(self, merges: Sequence[Merge]) -> list[Placing]:
        return await CandidateComparer(self._mailbox, self._prover).placings(merges)

    async def merge(self, request: Merge) -> Violation | None:
        """Returns what the lane must repair, or None if it may complete."""
        lane = request.lane
        landed = await self._mailbox.ask(FindLanding(lane.id, request.key))
        if landed:  # before a crash
            unrecorded = () if request.has_landed else tuple(landing_events(landed))
            await self._mailbox.ask(Record(unrecorded))
            return None
        if not lane.writes:
            await self._mailbox.ask(Abandon(lane.id, None))
        try:
            inspection = await self._mailbox.ask(Inspect(lane.id))
            violation = self._objection(request, inspection)
            if not violation:
                violation = await self._land_or_send_back(request, inspection)
        except Refused as cause:  # such as a read-only file, which no repair would mend
            raise Failed(f"Its work cannot be merged: {cause}") from None
        if not (violation or request.is_entry):
            self._turns.end(lane.id)
            await self._mailbox.ask(Record(tuple(violations.left_out(lane, inspection))))
        return violation

    def _objection(self, request: Merge, inspection: Inspection) -> Violation | None:
        """To the lane's changes as they are. Its base stays, since the target plays no part."""
        unrepaired = violations.unrepaired(inspection.unrepaired)
        if request.on_users_word:
            return unrepaired or violations.markers(inspection)
        warned = self._warned[request.lane.id]
        mishap = violations.git_mishap(inspection, warned)
        if mishap and not mishap.counts:
            warned.update(violations.git_doubts(inspection))
        violation = (
            mishap
            or violations.unsaved(inspection)
            or violations.outside_write_set(request.lane, inspection.touched, inspection.protected)
            or violations.markers(inspection)
            or unrepaired
        )
        if not violation:
            violation = violations.undeclared(inspection, warned)
            warned.update(inspection.undeclared)
        return violation

    async def _land_or_send_back(self, request: Merge, inspection: Inspection) -> Violation | None:
        approval = Approval(request, self._mailbox, self._permits)
        evaluation = Evaluation(
            request=request,
            inspection=inspection,
            mailbox=self._mailbox,
            reviewer=self._reviewer,
            ratchet=self._ratchet,
            prover=self._prover if self._tries_new_tests else None,
            approval=approval,
        )
        while True:
            await self._await_turn(request, inspection.touched)
            rejection = await evaluation.screen()
            if not rejection and evaluation.has_work:
                go_on = self._evaluate if request.is_entry else self._evaluate_and_land
                rejection = await go_on(evaluation)
            if not rejection:
                return None
            violation = await self._send_back(request, rejection)
            if violation:
                return violation

    async def _evaluate(self, evaluation: Evaluation) -> Rejection | None:
        verdict = await evaluation.evaluate()
        return verdict if isinstance(verdict, Rejection) else None

    async def _evaluate_and_land(self, evaluation: Evaluation) -> Rejection | None:
        """Holds a place in the queue, and starts over whenever the target has moved."""
        request = evaluation.request
        paths = evaluation.inspection.touched
        while True:
            await self._await_turn(request, paths)
            await self._lander.wait_until_free(request, paths)
            await self._mailbox.tell(ShowStep(request.lane.id, "waiting to merge"))
            async with self._queue_for(request).place(request, paths) as place:
                if self._turns.ahead_of(request, paths):
                    continue
                verdict = await evaluation.evaluate(before_asking=place.leave)
                if isinstance(verdict, Rejection):
                    self._claim_turn(request, verdict)  # before the next lane is let through
                    return verdict
                paths = verdict.proposal.paths
                outcome = await self._lander.land(verdict, place)
                place.has_landed = outcome == "landed"
                if isinstance(outcome, Rejection):
                    return outcome
                if outcome == "landed":
                    return None

    async def _send_back(self, request: Merge, rejection: Rejection) -> Violation | None:
        """None if the lane is to be evaluated again, since its conflict may be another by now."""
        if request.on_users_word:
            return rejection.violation
        if not self._claim_turn(request, rejection):
            await self._await_turn(request, rejection.contested)
            return None
        lane = request.lane.id
        rebase = Rebase(lane, rejection.allow_checked, rejection.after_failed_check)
        conflicts = await self._mailbox.ask(rebase)
        self._turns.take(lane, conflicts.paths)
        if conflicts.paths:
            return violations.with_conflicts(rejection.violation, conflicts)
        return None if rejection.contested else rejection.violation

    def _claim_turn(self, request: Merge, rejection: Rejection) -> bool:
        if self._turns.ahead_of(request, rejection.contested):
            return False
        self._turns.take(request.lane.id, rejection.contested)
        return True

    async def _await_turn(self, request: Merge, paths: Collection[str]) -> None:
        while True:
            ahead = self._turns.ahead_of(request, paths)
            if not ahead:
                return
            await self._mailbox.tell(ShowStep(request.lane.id, f"waiting for {ahead} to repair"))
            await self._turns.wait_for(ahead)

    def _queue_for(self, request: Merge) -> MergeQueue:
        """Lanes with checks of their own alone do not wait for each other's."""
        own = "{}" if request.lane.file else request.lane.verify  # `--each` makes one of many
        return self._queues[request.job.command or own]
