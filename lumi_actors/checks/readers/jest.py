"""Reads Jest's default reporter. It names the tests that fail, and the files that pass."""

import re
from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, counts_in, require

_COST = re.compile(r" \(\d[^()]*\)$")  # time, and with `--logHeapUsage` memory


class JestReader(Reader):
    signs = ("Test Suites: ",)

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._path = ""
        self._failed_tests: list[str] = []
        self._broken_files: list[str] = []

    def rules(self) -> list[Rule]:
        return [
            (r" ?(PASS|FAIL) +(\S.*)", self._file),
            (r"  ● Test suite failed to run$", self._broken_file),
            (r"  ● (?!Console$)(\S.*)", self._failure),
            (r"Summary of all failing tests$", self._forget_failures),  # they are all repeated
            (r"Test Suites: (.*)", self._file_totals),
            (r"Tests: +(.*\d total)$", self._test_totals),
            (r"(?:Snapshots|Time|Seed): |Ran all test suites", self.claim_if_adjacent),
            (r"Force exiting Jest|Test results written to", self.claim),
        ]

    def _file(self, match: Match) -> None:
        self._path = _COST.sub("", match[2]).removeprefix("./")
        if match[1] == "PASS":
            self.results.add_pass(self._path)

    def _broken_file(self, _: Match) -> None:
        self._broken_files.append(self._path)

    def _failure(self, match: Match) -> None:
        title = match[1].replace(" \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ", " > ")
        self._failed_tests.append(f"{self._path} > {title}")

    def _forget_failures(self, _: Match) -> None:
        self._failed_tests = []
        self._broken_files = []

    def _file_totals(self, match: Match) -> None:
        files = {test.partition(" > ")[0] for test in self._failed_tests}
        files.update(self._broken_files)
        counts = counts_in(match[1])
        require(len(files) == counts.get("failed", 0), match)
        # As in "1 failed, 1 skipped, 1 of 3 total".
        reached = counts.get("of", counts.get("total", 0)) + counts.get("skipped", 0)
        if reached < counts.get("total", 0):
            self.results.is_complete = False

    def _test_totals(self, match: Match) -> None:
        self.claim()
        counts = counts_in(match[1])
        # A test has a heading for each of its errors, and two tests can have one title.
        failed = counts.get("failed", 0)
        require(len(set(self._failed_tests)) <= failed <= len(self._failed_tests), match)
        for test in self._failed_tests:
            self.results.add_failure(test)
        for path in self._broken_files:
            self.results.add_blocker(path, "failed to run")
        self.results.unnamed_passes += counts.get("passed", 0)
        self._forget_failures(match)
