"""Turns the output of a check into a result for each test.

A failure that goes unread would pass for one of those that the check already had. So whatever
casts doubt on the list of failures makes the whole run unreadable.
"""

import re
from collections.abc import Sequence

from lumi_actors.checks.readers.cargo import CargoReader
from lumi_actors.checks.readers.coverage import CoverageReader
from lumi_actors.checks.readers.eslint import EslintReader
from lumi_actors.checks.readers.go import GoReader
from lumi_actors.checks.readers.jest import JestReader
from lumi_actors.checks.readers.junit import fill_in, read_junit
from lumi_actors.checks.readers.mypy import MypyReader
from lumi_actors.checks.readers.node import NodeReader
from lumi_actors.checks.readers.pytest import PytestReader
from lumi_actors.checks.readers.reader import Reader
from lumi_actors.checks.readers.results import Results, UnreadableError
from lumi_actors.checks.readers.ruff import RuffReader
from lumi_actors.checks.readers.rustc import RustcReader
from lumi_actors.checks.readers.tsc import TscReader
from lumi_actors.checks.readers.unittest import UnittestReader
from lumi_actors.checks.readers.vitest import VitestReader
from lumi_actors.checks.steps import OutputStep, is_epilogue, steps_of
from lumi_actors.messages.checks import CheckReport

_READERS: tuple[type[Reader], ...] = (
    PytestReader,
    UnittestReader,
    MypyReader,
    RuffReader,
    GoReader,
    CargoReader,
    RustcReader,
    JestReader,
    VitestReader,
    NodeReader,
    TscReader,
    EslintReader,
    CoverageReader,
)
# The statuses with which those tools report failures. Any other is a crash or another program's.
_FAILURE_CODES = (1, 2, 101)
# From here up, a status means a timeout, a missing program or a signal.
_FIRST_ABNORMAL_CODE = 124
# A tool that did not get as far as checking anything.
_NOT_STARTED = re.compile(
    r"(?:/[\w/]+/)?(?:ba|da|z)?sh: .*not found$"
    r"|ruff failed$|mypy: (?:error|can't)|Oops! Something went wrong|ERROR: usage: "
    r"|ImportError while loading conftest"
)


def read_report(output: str, junit: Sequence[bytes], code: int) -> CheckReport | None:
    """None if the run cannot be read, or if the failures found do not explain its status."""
    try:
        results = _read_run(output, junit, code)
    except UnreadableError:
        return None
    passed = results.passed - results.failed.keys()
    return CheckReport(
        failed=dict(results.failed),
        passed=frozenset(passed),
        skipped=frozenset(results.skipped - passed - results.failed.keys()),
        is_complete=results.is_complete,
        findings=frozenset(results.findings),
        names_every_test=results.unnamed_passes == 0,
    )


def _read_run(output: str, junit: Sequence[bytes], code: int) -> Results:
    if not 0 <= code < _FIRST_ABNORMAL_CODE:
        raise UnreadableError(f"status {code}")
    results = Results()
    unexplained_steps = 0
    for step in steps_of([line.rstrip() for line in output.split("\n")], code):
        step_results = _read_step(step)
        results.include(step_results)
        if step.code != 0 and not step_results.has_failures:
            unexplained_steps += 1

    from_junit = Results()
    for document in dict.fromkeys(junit):
        from_junit.include(read_junit(document))
    # The XML does not say which step wrote it. It can explain one, if no other can be its source.
    text_has_failed_tests = bool(results.failed_tests) or results.unnamed_failures > 0
    junit_has_own_failures = bool(from_junit.failed.keys() - results.failed.keys())
    explained_steps = 1 if junit_has_own_failures and not text_has_failed_tests else 0
    fill_in(results, from_junit)

    if unexplained_steps > explained_steps or results.unnamed_failures > 0:
        raise UnreadableError("a failure has no name")
    return results


def _read_step(step: OutputStep) -> Results:
    text = "\n".join(step.lines)
    results = Results()
    last_claimed = -1
    for reader_class in _READERS:
        if any(sign in text for sign in reader_class.signs):
            reader = reader_class(step.lines)
            results.include(reader.read())
            last_claimed = max(last_claimed, reader.last_claimed)
    if step.code != 0:
        _rule_out_other_causes(step, results, step.lines[last_claimed + 1 :])
    return results


def _rule_out_other_causes(step: OutputStep, results: Results, unread_end: Sequence[str]) -> None:
    if step.code >= _FIRST_ABNORMAL_CODE or any(map(_NOT_STARTED.match, step.lines)):
        raise UnreadableError("a step did not run to its end")
    if results.has_failures and step.code not in _FAILURE_CODES:
        raise UnreadableError(f"status {step.code}")
    if results.has_failures and not is_epilogue(unread_end):
        raise UnreadableError("another program ran after the last one that was read")
