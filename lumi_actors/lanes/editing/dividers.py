"""Telling a block's divider from rows of its text that look like one. No I/O happens here.

Merge conflicts and underlined headings hold such rows. A block that could be read in two ways is
refused, since the wrong reading writes markers into the file.
"""

import os
import re
from collections.abc import Sequence

from lumi_actors.lanes.editing.indentation import indent

DIVIDER = re.compile(r"={3,}\s*")
USUAL_DIVIDER = "======="

_MARKER = re.compile(r"\s*[-<>+=]{3,} ?(SEARCH|REPLACE)\W*")
_MISSPELT_MARKER = re.compile(r"\s*(\+{7}|[-<>+=]{7} ?(search|replace))\s*", re.IGNORECASE)
_BARE_OPENING = "-------"
_CONFLICT_START = "<<<<<<<"
_CONFLICT_END = ">>>>>>>"
_TITLE = re.compile(r"\w[\w ]*\??")
_MARKUP_SUFFIXES = (".md", ".markdown", ".rst", ".adoc")


def stray_row(path: str, search: Sequence[str], divider: str, replace: Sequence[str]) -> str | None:
    """A row of the new text that is more likely a part of the block's form than of the file."""
    is_in_conflict = _begins_in_conflict(search)
    for at, row in enumerate(replace):
        if row.startswith(_CONFLICT_START):
            is_in_conflict = True
        elif row.startswith(_CONFLICT_END):
            if not is_in_conflict and row not in search:
                return row
            is_in_conflict = False
        elif _is_marker(path, replace, at) and row not in search:
            return row
        elif DIVIDER.fullmatch(row) or row.strip() == USUAL_DIVIDER:
            is_closed_later = any(later.startswith(_CONFLICT_END) for later in replace[at:])
            if is_in_conflict and is_closed_later:
                continue
            if not _is_text(path, search, divider, replace, at):
                return row
    return None


def _is_marker(path: str, replace: Sequence[str], at: int) -> bool:
    row = replace[at]
    if _MARKER.fullmatch(row):
        return True
    if _is_markup(path):
        return False  # where such rows underline headings
    return bool(_MISSPELT_MARKER.fullmatch(row)) or (at == 0 and row == _BARE_OPENING)


def _is_markup(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in _MARKUP_SUFFIXES


def _begins_in_conflict(search: Sequence[str]) -> bool:
    marks = [row for row in search if row.startswith((_CONFLICT_START, _CONFLICT_END))]
    return bool(marks) and marks[0].startswith(_CONFLICT_END)


def _is_text(
    path: str, search: Sequence[str], divider: str, replace: Sequence[str], at: int
) -> bool:
    """Whether this row of equals signs is meant for the file, as a rule under a heading is."""
    row = replace[at].strip()
    title = replace[at - 1].removeprefix(indent(replace[at])).rstrip() if at else ""
    is_last = not any(later.strip() for later in replace[at + 1 :])
    is_markup = _is_markup(path)
    if row not in (divider.strip(), USUAL_DIVIDER) and (is_markup or not is_last):
        return True
    if 0 < _underlines(replace[: at + 1]) <= _underlines(search):
        return True  # the old text had it too
    if is_last or not _TITLE.fullmatch(title):
        return False
    fits_exactly = len(title) == len(row) and title[0].isupper()
    return fits_exactly or (is_markup and len(title) <= len(row))


def _underlines(rows: Sequence[str]) -> int:
    """How many rows of equals signs there are, unless they may be a conflict's."""
    if any(row.startswith((_CONFLICT_START, _CONFLICT_END)) for row in rows):
        return 0
    return sum(1 for row in rows if DIVIDER.fullmatch(row.strip()))
