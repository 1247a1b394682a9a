"""Reads `cargo test`."""

import re
from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, counts_in, require

_DECORATION = re.compile(r" \(line \d+\)| - (?:should panic|compile fail|compile)$")


class CargoReader(Reader):
    signs = ("test result: ", "to rerun pass")

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._prefix = ""  # from the name of the test binary, which `-q` does not print
        self._failures: list[str] | None = None
        self._passes = 0
        self._has_failed_totals = False
        self._has_stopped = False

    def rules(self) -> list[Rule]:
        return [
            (r" +Running .*[/\\](\w+)-[0-9a-f]{16}\b", self._start_binary),
            (r" +Doc-tests (\S+)$", self._start_binary),
            (r"test (.+?) \.\.\. (ok$|ignored)", self._result),
            (r"failures:$", self._start_failures),
            (r"test result: \w+\. (.*)", self._totals),
            (r"error: (test|doctest) failed, to rerun pass (.*)", self._failed_binary),
            (r"error: \d+ targets? failed:", self._ran_all_binaries),
            (r"    `-|Caused by:$|  process didn't exit successfully", self.claim_if_adjacent),
            (r"    (\S.*)", self._listed_failure),
        ]

    def finish(self) -> None:
        if self._has_stopped:
            self.results.is_complete = False

    def _start_binary(self, match: Match) -> None:
        self._prefix = f"{match[1]}::"
        self._passes = 0

    def _name(self, test: str) -> str:
        return self._prefix + _DECORATION.sub("", test)

    def _result(self, match: Match) -> None:
        if match[2] == "ok":
            self.results.add_pass(self._name(match[1]))
            self._passes += 1
        else:
            self.results.add_skip(self._name(match[1]))

    def _start_failures(self, _: Match) -> None:
        # The heading comes twice. The second has only names, which no test's output can garble.
        self._failures = []

    def _listed_failure(self, match: Match) -> None:
        if self._failures is not None:
            self._failures.append(self._name(match[1]))

    def _totals(self, match: Match) -> None:
        self.claim()
        counts = counts_in(match[1])
        failures = self._failures or []
        require(len(failures) == counts.get("failed", 0), match)
        for test in failures:
            self.results.add_failure(test)
        self.results.unnamed_passes += max(0, counts.get("passed", 0) - self._passes)
        self._has_failed_totals = bool(failures)
        self._failures = None
        self._passes = 0

    def _failed_binary(self, match: Match) -> None:
        self.claim()
        if not self._has_failed_totals:
            self.results.add_blocker(f"cargo test {match[2].strip('`')}", "crashed")
        self._has_failed_totals = False
        self._has_stopped = match[1] == "test"  # the documentation's tests come last

    def _ran_all_binaries(self, _: Match) -> None:
        self.claim()
        self._has_stopped = False
