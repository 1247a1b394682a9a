"""Reads pytest's short summary and its totals."""

from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, counts_in, require

NOT_COLLECTED = "cannot be collected"

_OUTCOME = "passed|failed|skipped|deselected|xfailed|xpassed|warning|error|subtest"


class PytestReader(Reader):
    signs = ("short test summary info", " passed", " failed", " error", " skipped", "INTERNALERROR")

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._is_in_summary = False
        self._failures = 0
        self._passes: set[str] = set()

    def rules(self) -> list[Rule]:
        return [
            (r"=+ short test summary info =", self._start_summary),
            (r"=+ test session starts =", self._start_run),
            (r"(FAILED|ERROR|PASSED|XFAIL|XPASS|SKIPPED) (\S.*)", self._summary_line),
            (r"SUBFAIL(?:ED)?(.*?) ([^\s:]++::.*)", self._failed_subtest),
            (r"([^\s:]++::.+?) (PASSED|SKIPPED|XFAIL)\b", self._verbose_line),
            (r"!+ .*(?:stopping after \d+ failures|during collection|Test failed)", self._stop),
            (r"!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit)|INTERNALERROR>", self.give_up),
            (rf"(?:=+ )?(\d+ (?:{_OUTCOME})[\w ,]*?) in [\d.]+s\b", self._totals),
        ]

    def finish(self) -> None:
        if self._is_in_summary:
            # `-qq` prints no totals, so the number of passes is unknown.
            self.results.unnamed_passes += 1

    def _start_run(self, _: Match) -> None:
        self._is_in_summary = False

    def _start_summary(self, _: Match) -> None:
        self._is_in_summary = True
        self._failures = 0

    def _summary_line(self, match: Match) -> None:
        if not self._is_in_summary:
            return
        self.claim()
        outcome = match[1]
        test = _without_message(match[2])
        if outcome == "ERROR" and "::" not in test:
            self.results.add_blocker(test, NOT_COLLECTED)
            self._failures += 1
        elif outcome in ("FAILED", "ERROR"):
            self.results.add_failure(test)
            self._failures += 1
        elif "::" in test:
            self._record(test, outcome)

    def _failed_subtest(self, match: Match) -> None:
        if self._is_in_summary:
            self.claim()
            label = match[1].strip()
            self.results.add_failure(f"{_without_message(match[2])} {label}".strip())
            self._failures += 1

    def _verbose_line(self, match: Match) -> None:
        self._record(match[1], match[2])

    def _record(self, test: str, outcome: str) -> None:
        if outcome == "PASSED":
            self.results.add_pass(test)
            self._passes.add(test)
        elif outcome in ("SKIPPED", "XFAIL"):
            self.results.add_skip(test)

    def _stop(self, _: Match) -> None:
        self.claim()
        self.results.is_complete = False

    def _totals(self, match: Match) -> None:
        self.claim()
        counts = counts_in(match[1])
        failures = sum(counts.get(word, 0) for word in ("failed", "error", "errors"))
        require(self._failures <= failures, match)
        self.results.unnamed_failures += failures - self._failures
        self.results.unnamed_passes += max(0, counts.get("passed", 0) - len(self._passes))
        self._is_in_summary = False
        self._failures = 0
        self._passes = set()


def _without_message(line: str) -> str:
    """A test's id ends at " - ", unless that is among its parameters."""
    test = line.partition(" - ")[0]
    if "[" not in test.partition("::")[2] or test.endswith("]"):
        return test
    test, separator, _ = line.partition("] - ")
    return f"{test}]" if separator else line
