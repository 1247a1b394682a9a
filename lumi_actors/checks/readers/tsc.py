"""Reads the TypeScript compiler's errors, plain or pretty."""

import re
from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, require

# After an error in the syntax or the options, tsc checks no types.
_STOPS_CHECKING = re.compile(r"TS(?:1\d{3}|5\d{3}|18003):")


class TscReader(Reader):
    signs = ("error TS",)

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._errors = 0

    def rules(self) -> list[Rule]:
        return [
            (r"(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) error (TS\d+: .*)", self._error),
            (r"()error (TS\d+: .*)", self._error),
            (r"Found (\d{1,9}) errors?(?:\.| in (?!\d+ files? \().*)$", self._totals),
            (r"  |Errors +Files$", self.claim_if_adjacent),
        ]

    def _error(self, match: Match) -> None:
        self.claim()
        self._errors += 1
        self.results.add_finding(match[1] or "tsc", match[2])
        if _STOPS_CHECKING.match(match[2]):
            self.results.is_complete = False

    def _totals(self, match: Match) -> None:
        is_pretty = self._errors > 0 and not self.line_at(-1) and not self.line_at(-2)
        if is_pretty:  # otherwise these are ruff's totals
            self.claim()
            require(self._errors >= int(match[1]), match)
            self._errors = 0
