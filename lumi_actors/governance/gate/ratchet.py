"""What a check says of a change: what passed must still pass, and what is new must pass."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from lumi_actors.checks.ratchet import lost_tests, new_failures
from lumi_actors.governance.gate.check_runs import Check, CheckRuns
from lumi_actors.messages.checks import (
    MAX_NAMED_FAILURES,
    Checkable,
    CheckReport,
    CheckResult,
    CheckSummary,
    Outcome,
    Weakening,
)
from lumi_actors.messages.coordinator import HasCheckHeld
from lumi_actors.messages.errors import Failed, Waiting
from lumi_actors.messages.landing import CheckRun
from lumi_actors.messages.text import clip
from lumi_actors.runtime.mailbox import Mailbox

MAX_RUNS_IF_FLAKY = 6  # on one tree, of a check that is flaky without the change too


@dataclass(frozen=True)
class Judgement:
    command: str
    outcome: Outcome
    run: CheckRun  # that decided it
    failures: tuple[str, ...] = ()  # of a check that failed, those that the change is blamed for
    lost: tuple[Weakening, ...] = ()
    is_flaky: bool = False

    @property
    def result(self) -> CheckResult:
        return CheckResult(self.command, self.run.passed, self.outcome, self.failures)

    @property
    def has_tested(self) -> bool:
        """False for a check that is let off because it cannot get as far as the tests."""
        report = self.run.report
        return self.run.passed or bool(report and (report.is_complete or report.passed))


@dataclass(frozen=True)
class Trial:
    """One check of one change."""

    check: Check
    before: Checkable
    after: Checkable
    is_strict: bool  # it must pass, whatever it does without the change


class Ratchet:
    def __init__(self, mailbox: Mailbox, runs: CheckRuns) -> None:
        self._mailbox = mailbox
        self._runs = runs
        self._flaky_tests = defaultdict[str, set[str]](set)  # by command

    async def summarise(self, check: Check, subject: Checkable) -> CheckSummary:
        run = await self._runs.latest(check, subject)
        if run.output.state == "unprepared":  # that says nothing about the check
            raise Failed(clip(run.output.text, 2000))
        if not run.passed and self._runs.make_thorough(check, run):
            run = await self._runs.latest(check, subject)
        is_complete = bool(run.report and run.report.is_complete)
        return CheckSummary(run.passed, str(run.output), _failures(run), is_complete)

    async def judge(self, trial: Trial) -> Judgement:
        check = trial.check
        run = await self._runs.latest(check, trial.after)
        if not run.passed and not trial.is_strict:
            without = await self._runs.latest(check, trial.before)
            if not without.passed and self._runs.make_thorough(check, without):
                return await self.judge(trial)
        if not await self._holds(trial, run) and run.output.state == "exited":
            run = await self._second_opinion(trial)
        return await self._conclude(trial, run)

    async def _second_opinion(self, trial: Trial) -> CheckRun:
        """Runs the check again with the change and, if that fails too, again without it."""
        runs, check = self._runs, trial.check
        run = await runs.again(check, trial.after)
        # A check is not rolled until it passes: it must pass as often as it has failed.
        while await self._holds(trial, run) and await self._balance(trial) < 0:
            run = await runs.again(check, trial.after)
        if trial.is_strict or await self._holds(trial, run):
            return run
        if len(runs.so_far(check, trial.before)) < 2:
            await runs.again(check, trial.before)
        is_flaky_without = self._note_flaky(check, runs.so_far(check, trial.before))
        while is_flaky_without and not await self._holds(trial, run):
            if len(runs.so_far(check, trial.after)) >= MAX_RUNS_IF_FLAKY:
                break
            run = await runs.again(check, trial.after)
        return run

    async def _conclude(self, trial: Trial, run: CheckRun) -> Judgement:
        check = trial.check
        command = check.command
        without = self._runs.so_far(check, trial.before)
        attempts = self._runs.so_far(check, trial.after)
        if not await self._holds(trial, run) and not self._is_only_flaky(trial, run):
            _refuse_to_guess(trial, run, without)
            is_flaky = any(each.passed for each in attempts)
            return Judgement(command, "failed", run, self._blamed(trial, run), is_flaky=is_flaky)
        lost = _lost(without, run)
        failed = [each for each in attempts if not await self._holds(trial, each)]
        if failed:
            return self._flaky(trial, run, failed[0], lost)
        if run.passed:
            return Judgement(command, "passed", run, lost=lost)
        is_flaky = self._is_only_flaky(trial, run) or any(each.passed for each in without)
        outcome: Outcome = "flaky" if is_flaky else "no_worse"
        return Judgement(command, outcome, run, _failures(run), lost, is_flaky)

    def _flaky(
        self, trial: Trial, run: CheckRun, failed: CheckRun, lost: tuple[Weakening, ...]
    ) -> Judgement:
        """A test that the change has added gets no benefit of the doubt."""
        command = trial.check.command
        self._runs.flaky.add(command)
        tests = self._blamed(trial, failed) or _failures(failed)
        before = _reports(self._runs.so_far(trial.check, trial.before))
        known = {name for report in before for name in (*report.passed, *report.failed)}
        is_listed = any(report.passed and report.names_every_test for report in before)
        if is_listed and not known.issuperset(tests):
            return Judgement(command, "failed", failed, tests, is_flaky=True)
        self._flaky_tests[command].update(tests)
        return Judgement(command, "flaky", run, tests, lost, is_flaky=True)

    async def _holds(self, trial: Trial, run: CheckRun) -> bool:
        """Whether this run is no worse than some run without the change."""
        if run.passed or trial.is_strict:
            return run.passed
        check = trial.check
        failed = [each for each in self._runs.so_far(check, trial.before) if not each.passed]
        if not any(_is_no_worse(without, run) for without in failed):
            return False
        if self._has_run_in_full(check, run) and _reports(failed):
            return True
        # The two cannot be compared in full. That is let off only until the check first holds.
        return not await self._mailbox.ask(HasCheckHeld(check.job.swarm, check.command))

    def _has_run_in_full(self, check: Check, run: CheckRun) -> bool:
        """In a script, a linter that fails keeps the tests from running, and says nothing of it."""
        if not (run.report and run.report.is_complete):
            return False
        return bool(run.report.passed) or check.command not in self._runs.with_tests

    async def _balance(self, trial: Trial) -> int:
        runs = self._runs.so_far(trial.check, trial.after)
        return sum([1 if await self._holds(trial, run) else -1 for run in runs])

    def _is_only_flaky(self, trial: Trial, run: CheckRun) -> bool:
        """Whether it fails in tests that are flaky without the change, and in no new ones."""
        flaky = self._flaky_tests[trial.check.command]
        if not (run.report and run.report.is_complete) or flaky.isdisjoint(run.report.failed):
            return False
        return not self._blamed(trial, run)

    def _blamed(self, trial: Trial, run: CheckRun) -> tuple[str, ...]:
        if not run.report:
            return ()
        without = [] if trial.is_strict else _reports(self._runs.so_far(trial.check, trial.before))
        worse = new_failures(without[-1] if without else CheckReport(), run.report)
        flaky = self._flaky_tests[trial.check.command]
        return tuple(name for name in worse if name not in flaky)[:MAX_NAMED_FAILURES]

    def _note_flaky(self, check: Check, runs: Sequence[CheckRun]) -> bool:
        """Whether these runs on one tree disagree."""
        failures = [set(run.report.failed) if run.report else set() for run in runs]
        unsteady = set.union(*failures) - set.intersection(*failures)
        self._flaky_tests[check.command] |= unsteady
        is_flaky = bool(unsteady) or len({run.passed for run in runs}) > 1
        if is_flaky:
            self._runs.flaky.add(check.command)
        return is_flaky


def _is_no_worse(without: CheckRun, run: CheckRun) -> bool:
    """Of two runs that fail."""
    if without.report is None:
        return True
    return run.report is not None and not new_failures(without.report, run.report)


def _refuse_to_guess(trial: Trial, run: CheckRun, without: Sequence[CheckRun]) -> None:
    """If the check is broken without the change too, no lane could mend or prove anything."""
    if trial.is_strict or not without or any(each.passed for each in without):
        return
    if _is_no_worse(without[-1], run):
        raise Waiting(
            f"The check now fails without this lane's changes too, so it cannot judge them:"
            f" {trial.check.command}\n{clip(str(without[-1].output), 1000)}\n"
            "Put that right, and resume."
        )


def _lost(without: Sequence[CheckRun], run: CheckRun) -> tuple[Weakening, ...]:
    before = _reports(without)
    return tuple(lost_tests(before[-1], run.report)) if before and run.report else ()


def _reports(runs: Sequence[CheckRun]) -> list[CheckReport]:
    return [run.report for run in runs if run.report]


def _failures(run: CheckRun) -> tuple[str, ...]:
    return tuple(run.report.failed)[:MAX_NAMED_FAILURES] if run.report else ()
