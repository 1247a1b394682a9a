"""Finding lines in a file, exactly if possible and otherwise apart from white space."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice

from lumi_actors.lanes.editing.text_file import Splice
from lumi_actors.messages.errors import Refused

_SHOWN_MATCHES = 10
_ASCII_PUNCTUATION = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2011\u2012\u2013\u2014\u2212\u00a0", "''\"\"------ "
)
# From the strictest. The first under which there is any match decides.
_FORMS: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.translate(_ASCII_PUNCTUATION).strip(),
)


def occurrences(text: str, part: str, start: int = 0) -> Iterator[int]:
    while (start := text.find(part, start)) >= 0:
        yield start
        start += 1


def ambiguous(what: str, lines: Sequence[int]) -> Refused:
    where = ", ".join(str(line + 1) for line in lines[:_SHOWN_MATCHES])
    more = " and more" if len(lines) > _SHOWN_MATCHES else ""
    return Refused(f"{what} matches at lines {where}{more}. Add lines that make it unique.")


class Lines:
    def __init__(self, padded: str) -> None:
        self.lines = padded.split("\n")[:-1]
        self._offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self._forms: dict[Callable[[str], str], str] = {}

    def find(self, wanted: Sequence[str], first: int = 0) -> list[int]:
        """The first few lines, from `first` on, at which `wanted` begins."""
        for form in _FORMS:
            if form not in self._forms:
                self._forms[form] = _framed(self.lines, form)
            text = self._forms[form]
            start = next(islice(occurrences(text, "\n"), first, None), len(text))
            hits = islice(occurrences(text, _framed(wanted, form), start), _SHOWN_MATCHES + 1)
            if found := [text.count("\n", 0, hit) for hit in hits]:
                return found
        return []

    def splice(self, first: int, count: int, new: Sequence[str]) -> Splice:
        text = "".join(f"{line}\n" for line in new)
        return Splice(self._offsets[first], self._offsets[first + count], text)

    def missing(self, what: str, wanted: Sequence[str]) -> Refused:
        """Says that `wanted` is not there, and shows what comes nearest."""
        stripped = [line.strip()[:200] for line in self.lines]
        clues = {line.strip()[:200] for line in wanted} - {""}
        if clues and clues.isdisjoint(stripped):
            clues = set(difflib.get_close_matches(max(clues, key=len), stripped[:20_000], 1, 0.4))
        totals = [0, *accumulate(len(line) * (line in clues) for line in stripped)]
        if not totals[-1]:
            return Refused(f"{what} is not in the file. Read the file, and copy its text exactly.")
        size = min(len(wanted), len(stripped))
        best = max(range(len(totals) - size), key=lambda at: totals[at + size] - totals[at])
        first = max(0, best - 1)
        nearest = "\n".join(line[:300] for line in self.lines[first : best + min(size, 40) + 1])
        return Refused(f"{what} is not in the file. The nearest, from line {first + 1}:\n{nearest}")


def _framed(lines: Sequence[str], form: Callable[[str], str]) -> str:
    return "\n".join(["", *map(form, lines), ""])
