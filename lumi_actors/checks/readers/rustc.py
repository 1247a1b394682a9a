"""Reads the errors of rustc and Clippy."""

import re
from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, require

_ERROR = r"error(?:\[\w+\])?: .*"


class RustcReader(Reader):
    signs = ("error: could not compile", "error: aborting due to")

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._errors = 0

    def rules(self) -> list[Rule]:
        return [
            (r" +--> ([^:]+\.rs):\d+:\d+$", self._full),
            (rf"([^\s:][^:]*\.rs):\d+:\d+: ({_ERROR})", self._short),
            (r"error: (?:could not compile|aborting)(?:.* due to (\d{1,9}))?", self._totals),
            (r"warning: build failed|warning: `[^`]+` .*generated \d+ warning", self.claim),
            (r"(?:For more information|Some errors have detailed)", self.claim_if_adjacent),
        ]

    def _full(self, match: Match) -> None:
        heading = self.line_at(-1)
        if re.match(_ERROR, heading):
            self._add(match[1], heading)

    def _short(self, match: Match) -> None:
        self._add(match[1], match[2])

    def _add(self, path: str, message: str) -> None:
        self._errors += 1
        self.results.add_blocker(path, message)

    def _totals(self, match: Match) -> None:
        self.claim()
        # Cargo prints an error once, but counts it for each target that has it.
        require(self._errors >= int(match[1] or 1), match)
