"""Reads the findings of `ruff check` and `ruff format --check`."""

import re
from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, require

_PLACE = r"([^\s:][^:]*\.(?:pyi?|ipynb|toml|md))(?::cell \d+)?:\d+:\d+"
# A rule's code or its name. The words excluded are those that mypy and rustc put there.
_RULE = r"(?:[A-Z]+\d+|SyntaxError:|(?!error:|note:|warning:)[a-z-]+:) .*"
_UNFORMATTED = "unformatted: File would be reformatted"


class RuffReader(Reader):
    signs = (".py", ".ipynb", ".toml", ".md", "All checks passed!", "formatted")

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._messages: list[str] = []

    def rules(self) -> list[Rule]:
        return [
            (rf" +--> {_PLACE}$", self._full),
            (rf"{_PLACE}: ({_RULE})", self._concise),
            (r"Would reformat: (.+)", self._unformatted),
            (rf"error: Failed to parse {_PLACE}: (.*)", self._concise),
            (r"Found (\d{1,9}) errors?\.$", self._check_totals),
            (r"Found \d+ errors? \(\d+ fixed, (\d{1,9}) remaining\)", self._check_totals),
            (r"(\d{1,9}) files? would be reformatted", self._format_totals),
            (r"All checks passed!|\d+ files? already formatted", self.claim),
            (r"\[\*\] \d+ fixable with|No fixes available \(", self.claim_if_adjacent),
        ]

    def _full(self, match: Match) -> None:
        heading = self.line_at(-1)
        if re.match(_RULE, heading):
            self._add(match[1], heading)

    def _concise(self, match: Match) -> None:
        self._add(match[1], match[2])

    def _unformatted(self, match: Match) -> None:
        self._add(match[1], _UNFORMATTED)

    def _add(self, path: str, message: str) -> None:
        self.claim()
        self._messages.append(message)
        self.results.add_finding(path, message.replace(" [*] ", " ", 1))

    def _check_totals(self, match: Match) -> None:
        if not self._messages and match[1] != "0":
            return  # tsc ends with the same words
        self.claim()
        require(len(self._messages) == int(match[1]), match)
        self._messages = []

    def _format_totals(self, match: Match) -> None:
        self.claim()
        require(self._messages.count(_UNFORMATTED) == int(match[1]), match)
        self._messages = []
