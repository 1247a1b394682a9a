"""Reads the coverage thresholds that a run has missed. No test runner counts them as failures."""

import re

from lumi_actors.checks.readers.reader import Match, Reader, Rule

_FIGURE = re.compile(r" ?\(?\d[\d.]*%?\)?")


class CoverageReader(Reader):
    signs = ("overage", "threshold", "% Stmts")

    def rules(self) -> list[Rule]:
        return [
            (r"(?:FAIL Required test coverage|(?:ERROR: )?Coverage failure:)", self._python),
            (r"(?:Jest|ERROR): (.*(?:threshold|Coverage data).*)", self._javascript),
            (r"\S Error: [\d.]+% (\w+ coverage does not meet threshold)", self._javascript),
            (r" % Coverage report from |-+\|-+\|-+\|", self.claim),
        ]

    def _python(self, _: Match) -> None:
        self.claim()
        self.results.add_finding("coverage", "is below the threshold")

    def _javascript(self, match: Match) -> None:
        self.claim()
        self.results.add_finding("coverage", _FIGURE.sub("", match[1]).rstrip(":"))
