"""What a check has shown."""

from typing import Literal

from msgspec import Struct

from lumi_actors.messages.text import some

Outcome = Literal["passed", "failed", "no_worse", "not_compared", "flaky"]
MAX_NAMED_FAILURES = 100

_IN_WORDS: dict[Outcome, str] = {
    "passed": "passed",
    "failed": "failed",
    "no_worse": "fails, but only as it does without these changes",
    "not_compared": "fails without these changes too, and could not test them in full",
    "flaky": "is flaky: it both failed and passed on the same files",
}


class CheckReport(Struct, frozen=True):
    """The results of one run, test by test. A linter's finding counts as a test that fails."""

    failed: dict[str, int] = {}  # how often each; two findings can have one name
    passed: frozenset[str] = frozenset()  # empty for a tool that names only failures
    skipped: frozenset[str] = frozenset()
    is_complete: bool = True  # no build error or early stop kept a test from running
    findings: frozenset[str] = frozenset()  # those of `failed` that are not tests
    names_every_test: bool = True  # no test passed without being named in `passed`


class Checkable(Struct, frozen=True):
    """All that a check's result depends on."""

    tree: str
    installs: tuple[str, ...] = ()  # what lanes have added to the dependency folders


class CheckSummary(Struct, frozen=True):
    passed: bool
    output: str  # with how it ended
    failures: tuple[str, ...]
    is_complete: bool  # its output can be read, and every test ran
    withheld: tuple[str, ...]  # ignored build output
    timed_out: bool


class CheckResult(Struct, frozen=True):
    """A check's last outcome, as the result of a task or a lane gives it."""

    command: str
    passed: bool
    outcome: Outcome
    failures: tuple[str, ...] = ()  # of a flaky check, those of the run that failed

    def __str__(self) -> str:
        return f"{self.command} {self.in_words}"

    @property
    def in_words(self) -> str:
        tests = f" ({some(self.failures, 5)})" if self.failures else ""
        return f"{_IN_WORDS[self.outcome]}{tests}"


class Weakening(Struct, frozen=True):
    """A change that lets a check test less than it did."""

    path: str
    what: str  # such as "deletes the test test_one" or "edits the check's script"

    def __str__(self) -> str:
        return f"{self.what} ({self.path})" if self.path else self.what


class NewTest(Struct, frozen=True):
    """As its source declares it."""

    path: str
    suite: str  # the classes, modules or `describe` blocks around it
    title: str

    def __str__(self) -> str:
        return f"{self.path}::{self.suite}{self.title}"


class SelectedTests(Struct, frozen=True):
    command: str  # that runs little else
    tests: tuple[NewTest, ...]


class NewTestProof(Struct, frozen=True):
    """A lane's new tests, all of which pass now, by what they do without its other changes."""

    failed_before: tuple[str, ...] = ()
    passed_before: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        kinds = {
            "New tests that failed before, and pass now": self.failed_before,
            "New tests that passed anyway": self.passed_before,
        }
        return [f"{kind}: {some(tests, 8)}" for kind, tests in kinds.items() if tests]
