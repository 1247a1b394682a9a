"""What a check says of a change: what passed must still pass, and what is new must pass."""

from lumi_actors.checks.ratchet import are_new, lost_tests, new_failures
from lumi_actors.governance.gate.check_runs import Check, CheckRuns
from lumi_actors.governance.gate.judgement import ChangeUnderCheck, CheckJudgement
from lumi_actors.messages.checks import (
    MAX_NAMED_FAILURES,
    Checkable,
    CheckReport,
    CheckSummary,
    Outcome,
    Weakening,
)
from lumi_actors.messages.coordinator import HasCheckHeld
from lumi_actors.messages.errors import Failed, Waiting
from lumi_actors.messages.landing import CheckRun
from lumi_actors.messages.text import clip
from lumi_actors.messages.wording import MORE_TIME_TO_CHECK
from lumi_actors.runtime.mailbox import Mailbox

MAX_RUNS_IF_FLAKY = 6  # with the change, if what fails has been flaky without it
STEADY_RUNS = 3  # without the change; a failure is excused only if each of the last so many has it


class Ratchet:
    def __init__(self, mailbox: Mailbox, runs: CheckRuns) -> None:
        self._mailbox = mailbox
        self._runs = runs

    async def summarise(self, check: Check, subject: Checkable) -> CheckSummary:
        run = await self._runs.latest(check, subject)
        if run.output.state == "unprepared":  # that says nothing about the check
            raise Failed(clip(run.output.text, 2000))
        if not run.passed and self._runs.make_thorough(check, run):
            run = await self._runs.latest(check, subject)
        return CheckSummary(
            passed=run.passed,
            output=str(run.output),
            failures=_failures(run),
            is_complete=bool(run.report and run.report.is_complete),
            withheld=run.withheld,
            timed_out=run.output.timed_out,
        )

    async def judge(self, change: ChangeUnderCheck) -> CheckJudgement:
        check = change.check
        run = await self._runs.latest(check, change.after)
        if change.looks_for_lost_tests or not (run.passed or change.is_strict):
            without = await self._runs.latest(check, change.before)
            is_ratcheted = not (run.passed or without.passed or change.is_strict)
            if is_ratcheted and self._runs.make_thorough(check, without):
                return await self.judge(change)
        is_worth_repeating = run.output.state == "exited" or run.was_crowded
        if is_worth_repeating and not await self._holds(change, run):
            run = await self._repeat(change)
        if await self._holds(change, run):
            return await self._acceptance(change, run)
        self._refuse_to_guess(change, run)
        has_passed = any(each.passed for each in self._with(change))
        return CheckJudgement(
            command=check.command,
            outcome="failed",
            run=run,
            failures=self._blamed(change, run),
            lost=(),
            is_flaky=has_passed,
        )

    async def _repeat(self, change: ChangeUnderCheck) -> CheckRun:
        """Runs the check again with the change and, if that fails too, again without it."""
        check = change.check
        run = await self._runs.again(check, change.after)
        # A check is not rolled until it passes: it must pass as often as it has failed.
        while await self._holds(change, run) and await self._has_mostly_failed(change):
            run = await self._runs.again(check, change.after)
        if run.output.state != "exited" or await self._holds(change, run):
            return run
        if not change.is_strict and len(self._without(change)) < 2:
            await self._runs.again(check, change.before)
        while self._is_known_as_flaky(change, run) and len(self._with(change)) < MAX_RUNS_IF_FLAKY:
            run = await self._runs.again(check, change.after)
            if await self._holds(change, run):
                return run
        # Something outside the files, such as a server, may have broken it for good.
        while self._has_begun_to_fail(change, run):
            await self._runs.again(check, change.before)
        return run

    async def _acceptance(self, change: ChangeUnderCheck, run: CheckRun) -> CheckJudgement:
        command = change.check.command
        lost = self._lost(change, run)
        failed = [each for each in self._with(change) if not await self._holds(change, each)]
        if not failed:
            failure: Outcome = "no_worse" if self._is_compared(change, run) else "not_compared"
            outcome = "passed" if run.passed else failure
            return CheckJudgement(command, outcome, run, _failures(run), lost)
        tests = self._blamed(change, failed[-1])
        before = self._report_without(change)
        # A test that the change has added gets no benefit of the doubt.
        if before and are_new(before, tests) and not failed[-1].was_crowded:
            return CheckJudgement(command, "failed", failed[-1], tests, is_flaky=True)
        return CheckJudgement(command, "flaky", run, tests, lost, is_flaky=True)

    async def _holds(self, change: ChangeUnderCheck, run: CheckRun) -> bool:
        """Whether this run is no worse than the check is without the change."""
        if run.passed or change.is_strict:
            return run.passed
        recent = self._without(change)[-STEADY_RUNS:]
        if not recent or not all(_is_no_worse(without, run) for without in recent):
            return False
        if recent[-1].output.timed_out:  # it might have passed, so it excuses nothing
            return False
        if self._is_compared(change, run):
            return True
        # The two cannot be compared in full. That is let off only until the check first holds.
        return not await self._mailbox.ask(
            HasCheckHeld(change.check.job.swarm, change.check.command)
        )

    def _is_compared(self, change: ChangeUnderCheck, run: CheckRun) -> bool:
        """Whether it ran in full, and can be set beside the runs without the change."""
        is_readable_without = all(each.report for each in self._without(change)[-STEADY_RUNS:])
        if not (is_readable_without and run.report and run.report.is_complete):
            return False
        # In a script, a linter that fails keeps the tests from running, and says nothing of it.
        return bool(run.report.passed) or not self._runs.traits[change.check.command].has_tests

    async def _has_mostly_failed(self, change: ChangeUnderCheck) -> bool:
        fair = [run for run in self._with(change) if run.passed or not run.was_crowded]
        held = [run for run in fair if await self._holds(change, run)]
        return 2 * len(held) < len(fair)

    def _is_known_as_flaky(self, change: ChangeUnderCheck, run: CheckRun) -> bool:
        """On other files than these, where it may be the change's own doing."""
        flaky = self._runs.traits[change.check.command].flaky
        elsewhere = [tests for subject, tests in flaky.items() if subject != change.after]
        return bool(elsewhere) and set().union(*elsewhere).issuperset(self._blamed(change, run))

    def _has_begun_to_fail(self, change: ChangeUnderCheck, run: CheckRun) -> bool:
        """Whether it has just failed in this way without the change too, but not yet steadily."""
        runs = self._without(change)
        if change.is_strict or not 0 < len(runs) < MAX_RUNS_IF_FLAKY:
            return False
        alike = [_is_no_worse(without, run) for without in runs[-STEADY_RUNS:]]
        return alike[-1] and not all(alike)

    def _refuse_to_guess(self, change: ChangeUnderCheck, run: CheckRun) -> None:
        """If the check is broken without the change too, no lane could mend or prove anything."""
        recent = [] if change.is_strict else self._without(change)[-STEADY_RUNS:]
        if not recent or not all(_is_no_worse(without, run) for without in recent):
            return
        output = recent[-1].output
        evidence = f"{change.check.command}\n{clip(str(output), 1000)}"
        if output.timed_out:
            raise Waiting(
                "The check times out without this lane's changes, so it cannot judge them:"
                f" {evidence}\nIf it is only slow, {MORE_TIME_TO_CHECK.given()}."
            )
        raise Waiting(
            "The check now fails without this lane's changes too, so it cannot judge them:"
            f" {evidence}\nPut that right, and resume."
        )

    def _blamed(self, change: ChangeUnderCheck, run: CheckRun) -> tuple[str, ...]:
        if not run.report:
            return ()
        recent = [] if change.is_strict else self._without(change)[-STEADY_RUNS:]
        reports = [each.report for each in recent if each.report] or [CheckReport()]
        names = [name for report in reports for name in new_failures(report, run.report)]
        return tuple(dict.fromkeys(names))[:MAX_NAMED_FAILURES]

    def _lost(self, change: ChangeUnderCheck, run: CheckRun) -> tuple[Weakening, ...]:
        before = self._report_without(change)
        return tuple(lost_tests(before, run.report)) if before and run.report else ()

    def _report_without(self, change: ChangeUnderCheck) -> CheckReport | None:
        return next((run.report for run in reversed(self._without(change)) if run.report), None)

    def _with(self, change: ChangeUnderCheck) -> list[CheckRun]:
        return self._runs.so_far(change.check, change.after)

    def _without(self, change: ChangeUnderCheck) -> list[CheckRun]:
        return self._runs.so_far(change.check, change.before)


def _is_no_worse(without: CheckRun, run: CheckRun) -> bool:
    """Of a run that fails."""
    if without.passed:
        return False
    if run.output.timed_out:
        return without.output.timed_out
    if without.report is None:
        return True
    return run.report is not None and not new_failures(without.report, run.report)


def _failures(run: CheckRun) -> tuple[str, ...]:
    return tuple(run.report.failed)[:MAX_NAMED_FAILURES] if run.report else ()
