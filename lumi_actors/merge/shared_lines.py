"""Imports and headings that one lane added, and later work relies on. No I/O happens here.

When two lanes add the same import, or the same heading of a changelog, it lands once, as a part
of the first. It has to outlast that lane.
"""

import re
from collections.abc import Container, Sequence
from pathlib import PurePosixPath

from lumi_actors.merge.lines import split_lines
from lumi_actors.merge.taking_back import Replacement, applied, line_edits
from lumi_actors.substrate import syntax

_IMPORT = re.compile(
    rb"from \S+ import (?P<python>[^(\n]+)$"
    rb"|import (?P<script>.+) from ['\"]"
    rb"|(?:const|let|var) (?P<required>.+?) = require\("
    rb"|(?:import |\t)(?:\w+ )?\"(?:[^\"]*/)?(?P<go>\w+)\"\s*$"
    rb"|(?:import|use) (?P<plain>[^(\n]+)$"
)
_BOUND_NAME = re.compile(rb"(?<![\w.])(?!(?:as|type|self)\b)[A-Za-z_]\w*\b(?!::| as )")
_WORD = re.compile(rb"\w+")
_HEADINGS = {
    ".md": re.compile(rb"#+ "),
    ".rst": re.compile(rb".+\n([=~^-])\1{2,}\s*$"),
    ".toml": re.compile(rb"\["),
    ".cfg": re.compile(rb"\["),
    ".ini": re.compile(rb"\["),
}


def keep_shared_lines(
    path: str, base: bytes, without: bytes, later: bytes, among: Container[bytes] | None = None
) -> bytes:
    """`without`, but with those lines of `base` that the additions of `later` rely on.

    `among` limits the lines that may come back.
    """
    heading = _HEADINGS.get(PurePosixPath(path).suffix.lower())
    if not (heading or syntax.is_known(path)):
        return without
    lines = split_lines(base)
    additions = line_edits(lines, split_lines(later))
    used = _newly_used(lines, additions)
    edits = []
    for removal in line_edits(lines, split_lines(without)):
        if heading:
            needed = _needed_headings(heading, lines, removal, additions)
        else:
            needed = _needed_imports(lines, removal, used)
        kept = [lines[index] for index in needed]
        if not kept or (among is not None and not all(line in among for line in kept)):
            edits.append(removal)
        elif removal.new:
            edits.append(_with_longer_imports(removal, kept))
        else:
            edits.append(removal._replace(new=tuple(kept)))
    return applied(lines, edits)


def _needed_imports(lines: Sequence[bytes], removal: Replacement, used: set[bytes]) -> list[int]:
    still_bound = {name for line in removal.new for name in _bound_names(line)}
    lacking = used - still_bound
    removed = range(removal.start, removal.end)
    return [index for index in removed if _bound_names(lines[index]) & lacking]


def _newly_used(lines: Sequence[bytes], additions: Sequence[Replacement]) -> set[bytes]:
    used: set[bytes] = set()
    for edit in additions:
        used |= _used_names(edit.new) - _used_names(lines[edit.start : edit.end])
    return used


def _used_names(lines: Sequence[bytes]) -> set[bytes]:
    return {word for line in lines if not _IMPORT.match(line) for word in _WORD.findall(line)}


def _bound_names(line: bytes) -> set[bytes]:
    found = _IMPORT.match(line)
    if not (found and found.lastgroup):
        return set()
    return set(_BOUND_NAME.findall(found[found.lastgroup].partition(b"#")[0]))


def _with_longer_imports(removal: Replacement, kept: Sequence[bytes]) -> Replacement:
    """`from a import b, c` stays, in place of the `from a import b` that would come back."""
    bound = {name for line in kept for name in _bound_names(line)}
    others = [line for line in removal.new if not _bound_names(line) & bound]
    return removal._replace(new=(*kept, *others))


def _needed_headings(
    heading: re.Pattern[bytes],
    lines: Sequence[bytes],
    removal: Replacement,
    additions: Sequence[Replacement],
) -> list[int]:
    """Each that has gained an entry, with its underline and its section's blank lines."""
    if removal.new:
        return []
    starts = [index for index in range(len(lines)) if _is_heading(heading, lines, index)]
    entries = [edit.start for edit in additions if not _starts_section(heading, edit.new)]
    needed = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        if removal.start <= start < removal.end and any(start < at <= end for at in entries):
            title = range(start, start + _title_length(heading, lines[start]))
            is_first = not any(line.strip() for line in lines[removal.start : start])
            section = range(removal.start if is_first else start, min(end, removal.end))
            needed += [index for index in section if index in title or not lines[index].strip()]
    return needed


def _is_heading(heading: re.Pattern[bytes], lines: Sequence[bytes], index: int) -> bool:
    return heading.match(b"".join(lines[index : index + 2])) is not None


def _title_length(heading: re.Pattern[bytes], first_line: bytes) -> int:
    """A heading that its first line does not give away is underlined."""
    return 1 if heading.match(first_line) else 2


def _starts_section(heading: re.Pattern[bytes], lines: Sequence[bytes]) -> bool:
    return _is_heading(heading, [line for line in lines if line.strip()], 0)
