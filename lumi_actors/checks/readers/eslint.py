"""Reads ESLint's default format."""

from collections.abc import Sequence

from lumi_actors.checks.readers.reader import Match, Reader, Rule, require


class EslintReader(Reader):
    signs = (" problem",)

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__(lines)
        self._path = ""
        self._errors: list[tuple[str, str]] = []
        self._uncounted_warnings = 0

    def rules(self) -> list[Rule]:
        return [
            (r" +\d+:\d+ +(error|warning) +(.*)", self._problem),
            (r"✖ \d+ problems? \((\d{1,9}) errors?, (\d{1,9}) warnings?\)", self._totals),
            (r"ESLint found too many warnings", self._count_warnings),
            (r" +\d+ errors? and \d+ warnings? potentially fixable", self.claim),
        ]

    def _problem(self, match: Match) -> None:
        previous = self.line_at(-1)
        is_first_in_file = not self.line_at(-2) and not previous.startswith(" ")
        if is_first_in_file or not self._path:
            self._path = previous
        if match[1] == "error":
            self._errors.append((self._path, match[2]))

    def _totals(self, match: Match) -> None:
        self.claim()
        require(len(self._errors) == int(match[1]), match)
        for path, message in self._errors:
            self.results.add_finding(path, message)
        self._uncounted_warnings = int(match[2])
        if self._errors:
            # While there are errors, ESLint does not say whether `--max-warnings` is exceeded.
            self._count_warnings(match)
        self._path = ""
        self._errors = []

    def _count_warnings(self, _: Match) -> None:
        self.claim()
        if self._uncounted_warnings:
            self.results.add_finding("eslint", "the number of warnings", self._uncounted_warnings)
        self._uncounted_warnings = 0
