"""Reads `go test` (plain, `-v` and `-json`), `go build` and `go vet`."""

import json
from collections import defaultdict
from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule
from lumi_actors.checks.readers.results import UnreadableError


class GoReader(Reader):
    signs = (".go:", "ok  \t", "FAIL\t", "--- FAIL: ", '"Action":')

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        # A package's name is printed after its tests.
        self._tests: list[tuple[str, str]] = []
        self._has_verdict = False
        self._json_output: defaultdict[str, list[str]] = defaultdict(list)

    def rules(self) -> list[Rule]:
        return [
            (r" *--- (PASS|FAIL|SKIP): (\S+) \(", self._test),
            (r"(?:PASS|FAIL)$", self._verdict),
            (r"ok  \t(\S+)", self._passed_package),
            (r"FAIL\t(\S+) \[(\w+ failed)\]", self._unbuilt_package),
            (r"FAIL\t(\S+)", self._failed_package),
            (r"(?:vet: )?([^\s:]+\.go):\d+:\d+: (.*)", self._finding),
            (r'\{"(?:Time|Action|ImportPath)":', self._event),
            (r"\?   \t", self.claim),
            (r"\t", self.claim_if_adjacent),
        ]

    def finish(self) -> None:
        if self._json_output or any(outcome == "FAIL" for outcome, _ in self._tests):
            raise UnreadableError("the output of go test ends inside a package")

    def _test(self, match: Match) -> None:
        self._tests.append((match[1], match[2]))
        self._has_verdict = False

    def _verdict(self, match: Match) -> None:
        self.claim_if_adjacent(match)  # the whole run ends with one too
        self._has_verdict = True

    def _passed_package(self, match: Match) -> None:
        if not self._tests:
            self.results.add_pass(match[1])
        self._end_package(match[1])

    def _unbuilt_package(self, match: Match) -> None:
        self.claim()
        self.results.add_blocker(match[1], match[2])

    def _failed_package(self, match: Match) -> None:
        if not self._has_verdict:
            self.results.add_blocker(match[1], "panicked or exited before its tests ended")
        elif all(outcome != "FAIL" for outcome, _ in self._tests):
            self.results.add_finding(match[1], "failed outside its tests")
        self._end_package(match[1])

    def _end_package(self, package: str) -> None:
        self.claim()
        record = {
            "PASS": self.results.add_pass,
            "FAIL": self.results.add_failure,
            "SKIP": self.results.add_skip,
        }
        for outcome, test in self._tests:
            record[outcome](f"{package}::{test}")
        if all(outcome == "FAIL" for outcome, _ in self._tests):
            self.results.unnamed_passes += 1  # without `-v`, passes are not even counted
        self._tests = []
        self._has_verdict = False

    def _finding(self, match: Match) -> None:
        self.claim()
        self.results.add_finding(match[1].removeprefix("./"), match[2])

    def _event(self, match: Match) -> None:
        """The events carry the text of `-v`, though that of several packages may be mixed."""
        try:
            event = json.loads(match.string)
        except (ValueError, RecursionError) as error:
            raise UnreadableError("a broken event of go test") from error
        self.claim()
        action = event.get("Action")
        package = str(event.get("Package"))
        if action == "build-output":
            self._read_text(str(event.get("Output")))
        elif action == "output":
            self._json_output[package].append(str(event.get("Output")))
        elif action in ("pass", "fail", "skip") and "Test" not in event:
            self._read_text("".join(self._json_output.pop(package, [])))

    def _read_text(self, text: str) -> None:
        for line in text.split("\n"):
            if not line.startswith("{"):  # a test's own JSON is no event
                self.apply_rules(line)
