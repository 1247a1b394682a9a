"""Reads `python -m unittest`, from Python 3.11. Only with `-v` does it name the tests that pass."""

import re
from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, require

_RULE_ABOVE_FAILURE = "=" * 70
_NOT_LOADED = "unittest.loader._FailedTest."
_FIXTURES = ("setUpClass", "setUpModule")
_SKIPPED = r"(?:skipped ['\"].*|expected failure)$"
_COUNT = re.compile(r"(\w[a-z ]*)=(\d{1,9})")


class UnittestReader(Reader):
    signs = ("\nRan ",)

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._started: list[str] = []
        self._skipped: set[str] = set()
        self._failed: set[str] = set()
        self._failures = 0  # a test has one for each subtest that fails

    def rules(self) -> list[Rule]:
        return [
            (r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+)(?: \(([^\s()]+)\))? ?(.*)", self._failure),
            (r"([\w.]+) \(([\w.]+)\)(?: \.\.\.(.*))?$", self._start),
            # After a test's docstring, or after what it has printed.
            (rf"(?:\S.* \.\.\. )?{_SKIPPED}", self._skip),
            (r"(OK|FAILED)(?: \((.*)\))?$", self._totals),
        ]

    def finish(self) -> None:
        self.results.unnamed_failures += self._failures  # no totals have confirmed them

    def _start(self, match: Match) -> None:
        if f".{match[2]}".endswith(f".{match[1]}"):
            self._started.append(_name(match[1], match[2]))
            if re.match(f" {_SKIPPED}", match[3] or ""):
                self._skip(match)

    def _skip(self, _: Match) -> None:
        self._skipped.update(self._started[-1:])

    def _failure(self, match: Match) -> None:
        # Unexpected successes share one rule.
        is_listed = self.line_at(-1) == _RULE_ABOVE_FAILURE or match[0].startswith("UNEXPECTED")
        if not is_listed:
            return
        title = match[1]
        place = match[2] or ""
        subtest = match[3]
        test = _name(title, place)
        self._failures += 1
        self._failed.add(test)
        if place.startswith(_NOT_LOADED):
            self.results.add_blocker(place.removeprefix(_NOT_LOADED), "cannot be imported")
        elif title in _FIXTURES:
            self.results.add_blocker(place, f"{title} fails")
        else:
            self.results.add_failure(f"{test}[{subtest}]" if subtest else test)

    def _totals(self, match: Match) -> None:
        ran = re.match(r"Ran (\d{1,9}) tests? in ", self.line_at(-2))
        if not ran:
            return
        self.claim()
        counts = {word: int(number) for word, number in _COUNT.findall(match[2] or "")}
        failures = sum(
            counts.get(word, 0) for word in ("failures", "errors", "unexpected successes")
        )
        require(failures == self._failures, match)
        for test in set(self._started) - self._failed:
            if test in self._skipped:
                self.results.add_skip(test)
            else:
                self.results.add_pass(test)
        self.results.unnamed_passes += max(0, int(ran[1]) - len({*self._started, *self._failed}))
        self._started = []
        self._skipped = set()
        self._failed = set()
        self._failures = 0


def _name(title: str, place: str) -> str:
    """`tests.lib::Sum::test_adds` for `test_adds (tests.lib.Sum.test_adds)`."""
    module, _, suite = place.removesuffix(f".{title}").rpartition(".")
    return "::".join(part for part in (module, suite, title) if part)
