"""The results of a run, as the readers gather them."""

import re
from collections import Counter
from dataclasses import dataclass, field

# What differs from run to run, although the test is the same.
_TEMPORARY_NAME = re.compile(r"(?<=/)(?:tmp\.?\w{8,10}|pytest-\d+)(?![\w-])")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
# What differs when lines are added above a finding.
_LINE = re.compile(r"\b(lines?) \d+")
_POSITION = re.compile(r"(?<=[a-z])(?::\d+)+")


class UnreadableError(Exception):
    """The output shows a failure that cannot be named."""


@dataclass
class Results:
    failed: Counter[str] = field(default_factory=Counter)
    findings: set[str] = field(default_factory=set)  # the failures that are not tests
    passed: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)
    # Tests that a tool has counted in its totals, but not listed.
    unnamed_failures: int = 0
    unnamed_passes: int = 0
    is_complete: bool = True

    @property
    def has_failures(self) -> bool:
        return bool(self.failed) or self.unnamed_failures > 0

    @property
    def failed_tests(self) -> set[str]:
        return self.failed.keys() - self.findings

    def add_pass(self, test: str) -> None:
        self.passed.add(_stable(test))

    def add_skip(self, test: str) -> None:
        self.skipped.add(_stable(test))

    def add_failure(self, test: str) -> None:
        self.failed[_stable(test)] += 1

    def add_finding(self, place: str, message: str, count: int = 1) -> None:
        message = " ".join(message.split())
        message = _LINE.sub(r"\1 N", message)
        message = _POSITION.sub("", message)
        name = _stable(f"{place}: {message}")
        self.failed[name] += count
        self.findings.add(name)

    def add_blocker(self, place: str, message: str) -> None:
        """A failure that keeps tests from running, such as a build error."""
        self.add_finding(place, message)
        self.is_complete = False

    def include(self, other: "Results") -> None:
        self.failed.update(other.failed)
        self.findings |= other.findings
        self.passed |= other.passed
        self.skipped |= other.skipped
        self.unnamed_failures += other.unnamed_failures
        self.unnamed_passes += other.unnamed_passes
        self.is_complete = self.is_complete and other.is_complete


def _stable(name: str) -> str:
    return _ADDRESS.sub("", _TEMPORARY_NAME.sub("tmp", name))
