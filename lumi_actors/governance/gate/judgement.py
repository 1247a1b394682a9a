"""One check of one change, and what came of it."""

from dataclasses import dataclass

from lumi_actors.governance.gate.check_runs import Check
from lumi_actors.messages.checks import Checkable, CheckResult, Outcome, Weakening
from lumi_actors.messages.landing import CheckRun


@dataclass(frozen=True)
class ChangeUnderCheck:
    check: Check
    before: Checkable
    after: Checkable
    is_strict: bool  # it must pass, whatever it does without the change
    looks_for_lost_tests: bool  # even if that costs a run without the change


@dataclass(frozen=True)
class CheckJudgement:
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
