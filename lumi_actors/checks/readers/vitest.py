"""Reads Vitest's default and verbose reporters."""

from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, counts_in, require


class VitestReader(Reader):
    signs = (" Test Files ",)

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._section = ""
        self._failed_tests: list[str] = []

    def rules(self) -> list[Rule]:
        return [
            (r" ✓ (\S.*?) {1,2}\(\d+ tests?\b", self._passed_file),
            (r"⎯+ Failed (Suites|Tests) \d", self._start_section),
            (r" FAIL +(\S.*)", self._failure),
            (r" +Test Files  (.*) \((\d{1,9})\)$", self._file_totals),
            (r" +Tests  (.*) \((\d{1,9})\)$", self._test_totals),
            (r" +Errors  (\d{1,9}) errors?$", self._unhandled_errors),
            (r" +(?:Tests  no tests|Start at  |Duration  )|JUNIT report written", self.claim),
        ]

    def _passed_file(self, match: Match) -> None:
        self.results.add_pass(match[1])

    def _start_section(self, match: Match) -> None:
        self._section = match[1]

    def _failure(self, match: Match) -> None:
        if self._section == "Suites":
            self.results.add_blocker(match[1].partition(" [ ")[0], "failed to run")
        elif self._section == "Tests":
            self._failed_tests.append(match[1])

    def _file_totals(self, match: Match) -> None:
        self._section = ""
        self._check_all_ran(match)

    def _test_totals(self, match: Match) -> None:
        self.claim()
        self._check_all_ran(match)
        counts = counts_in(match[1])
        # A test has a heading for each of its errors, and two tests can have one title.
        failed = counts.get("failed", 0)
        require(len(set(self._failed_tests)) <= failed <= len(self._failed_tests), match)
        for test in self._failed_tests:
            self.results.add_failure(test)
        self.results.unnamed_passes += counts.get("passed", 0)
        self._failed_tests = []

    def _check_all_ran(self, totals: Match) -> None:
        if sum(counts_in(totals[1]).values()) < int(totals[2]):
            self.results.is_complete = False

    def _unhandled_errors(self, match: Match) -> None:
        self.results.add_finding("vitest", "unhandled error", int(match[1]))
