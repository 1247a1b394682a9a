"""Reads mypy's errors."""

import re
from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, require

_PLACE = r"([^\s:][^:]*\.pyi?)(?::\d+){0,4}"
_ERROR_CODE = re.compile(r"\[[a-z-]+\]$")
_MAX_WRAPPED_LINES = 12


class MypyReader(Reader):
    signs = (": error:", "source file", "errors prevented further checking")

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._errors = 0

    def rules(self) -> list[Rule]:
        return [
            (rf"{_PLACE}: error:(.*)", self._error),
            (rf"{_PLACE}: note: |Success: no issues found", self.claim),
            (r"Found (\d{1,9}) errors? in \d+ files? \((checked|errors prevented)", self._totals),
        ]

    def _error(self, match: Match) -> None:
        self.claim()
        self._errors += 1
        self.results.add_finding(match[1], self._unwrapped(match[2]))

    def _unwrapped(self, start: str) -> str:
        """`--pretty` wraps a message, at a place that depends on the line number before it."""
        parts = [start]
        for offset in range(1, _MAX_WRAPPED_LINES):
            if _ERROR_CODE.search(parts[-1]):
                return " ".join(parts)
            line = self.line_at(offset)
            if not line or line.startswith(" ") or re.match(_PLACE + ": ", line):
                break
            parts.append(line)
        return start

    def _totals(self, match: Match) -> None:
        self.claim()
        require(self._errors == int(match[1]), match)
        self._errors = 0
        if match[2] != "checked":
            self.results.is_complete = False
