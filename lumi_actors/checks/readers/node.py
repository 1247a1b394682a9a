"""Reads `node --test`, with the TAP or the spec reporter."""

import re
from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, require

_TOTALS = r"[#\N{INFORMATION SOURCE}] "
_DURATION = r" \([\d.]+ms\)"
_TAP_DIRECTIVE = re.compile(r" # (?:SKIP|TODO)\b.*")
_TAP_ESCAPE = re.compile(r"\\([#\\])")
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]s|/.+\.[cm]?[jt]s")
_MAX_DEPTH = 20


class NodeReader(Reader):
    signs = (" duration_ms ",)

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._suites: list[tuple[int, str]] = []  # the open ones, each with its indent
        self._failures = 0

    def rules(self) -> list[Rule]:
        return [
            (r"( *)# Subtest: (.*)", self._start_suite),
            (r"( *)(ok|not ok) \d+ - (.*)", self._tap_result),
            (rf"( *)([✔✖﹣⚠▶]) (.*){_DURATION}( # .*)?$", self._spec_result),
            (r"( *)▶ (.*)", self._start_suite),
            (rf"{_TOTALS}(?:fail|cancelled) (\d{{1,9}})$", self._failure_totals),
            (rf"{_TOTALS}duration_ms [\d.]+$", self._end_run),
            (rf"{_TOTALS}end of coverage report|✖ failing tests:$", self.claim),
            (r"test at |  ", self.claim_if_adjacent),
        ]

    def _start_suite(self, match: Match) -> None:
        indent = len(match[1])
        self._close_suites(indent)
        if len(self._suites) < _MAX_DEPTH:
            self._suites.append((indent, _TAP_ESCAPE.sub(r"\1", match[2])))

    def _close_suites(self, indent: int) -> None:
        while self._suites and self._suites[-1][0] >= indent:
            self._suites.pop()

    def _tap_result(self, match: Match) -> None:
        title = _TAP_DIRECTIVE.sub("", match[3])
        name = self._full_name(len(match[1]), _TAP_ESCAPE.sub(r"\1", title))
        self._record(name, has_failed=match[2] == "not ok", is_skipped=title != match[3])

    def _spec_result(self, match: Match) -> None:
        if self.line_at(-1).startswith("test at "):
            self.claim()  # the failures are repeated at the end
            return
        name = self._full_name(len(match[1]), match[3])
        if match[2] != "▶":  # older versions close a suite so, whatever its outcome
            self._record(name, has_failed=match[2] == "✖", is_skipped=bool(match[4]))

    def _full_name(self, indent: int, title: str) -> str:
        self._close_suites(indent)
        return " > ".join([*(suite for _, suite in self._suites), title])

    def _record(self, name: str, *, has_failed: bool, is_skipped: bool) -> None:
        is_file = bool(_SCRIPT.fullmatch(name))
        if is_skipped:
            self.results.add_skip(name)
        elif has_failed and is_file:
            self.results.add_blocker(name, "failed to run")
            self._failures += 1
        elif has_failed:
            self.results.add_failure(name)
            self._failures += 1
        else:
            self.results.add_pass(name)

    def _failure_totals(self, match: Match) -> None:
        # Suites are named, but node does not count them.
        self._failures -= int(match[1])
        require(self._failures >= 0, match)

    def _end_run(self, _: Match) -> None:
        self.claim()
        self._failures = 0
