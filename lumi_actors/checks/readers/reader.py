"""What all readers share: a table of patterns, applied to each line in turn."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import compress
from typing import ClassVar

from lumi_actors.checks.readers.results import Results, UnreadableError

Match = re.Match[str]
# A pattern for the start of a line, and what to do with its match. A line can be megabytes long,
# so a pattern must not nest one open-ended search in another.
Rule = tuple[str, Callable[[Match], None]]

_COUNT = re.compile(r"\b(\d{1,9}) ([a-z]+)")


class Reader(ABC):
    """Reads one tool's lines out of an output that other tools may have written to as well."""

    signs: ClassVar[tuple[str, ...]]  # an output with none of these is not worth reading

    def __init__(self, lines: Sequence[str]) -> None:
        self.results = Results()
        self.last_claimed = -1  # the last line that is certainly this tool's
        self._lines = lines
        self._index = -1
        self._rules = [(re.compile(pattern), handle) for pattern, handle in self.rules()]

    @abstractmethod
    def rules(self) -> list[Rule]:
        """The first rule that matches a line is the one applied."""

    def read(self) -> Results:
        # Most lines match no rule. One pattern passes over them many times faster than a loop.
        any_rule = re.compile("|".join(pattern.pattern for pattern, _ in self._rules))
        for index, line in compress(enumerate(self._lines), map(any_rule.match, self._lines)):
            self._index = index
            self.apply_rules(line)
        self.finish()
        return self.results

    def apply_rules(self, line: str) -> None:
        for pattern, handle in self._rules:
            match = pattern.match(line)
            if match:
                handle(match)
                return

    def finish(self) -> None:  # noqa: B027 - most readers have nothing left to do
        """Called after the last line."""

    def line_at(self, offset: int) -> str:
        """A line before or after the current one."""
        index = self._index + offset
        return self._lines[index] if 0 <= index < len(self._lines) else ""

    def claim(self, _: Match | None = None) -> None:
        self.last_claimed = self._index

    def claim_if_adjacent(self, _: Match) -> None:
        """For a line that could be anyone's, unless it directly follows one of this tool's."""
        distance = self._index - self.last_claimed
        is_adjacent = distance == 1 or (distance == 2 and not self.line_at(-1))
        if self.last_claimed >= 0 and is_adjacent:
            self.claim()

    def give_up(self, match: Match) -> None:
        raise UnreadableError(match.string)


def counts_in(totals: str) -> dict[str, int]:
    """For "2 failed, 1 passed", the number that goes with each word."""
    return {word: int(number) for number, word in _COUNT.findall(totals)}


def require(is_consistent: bool, totals: Match) -> None:
    """Gives up unless the failures that were named agree with the tool's own totals."""
    if not is_consistent:
        raise UnreadableError(totals.string)
