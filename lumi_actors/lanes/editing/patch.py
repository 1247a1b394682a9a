"""The format of `apply_patch`: several files, with hunks that have no line numbers."""

import re
from dataclasses import dataclass, field

from lumi_actors.lanes.editing.elision import refuse_elision
from lumi_actors.lanes.editing.indentation import refitted
from lumi_actors.lanes.editing.lines import Lines, ambiguous
from lumi_actors.lanes.editing.text_file import Splice
from lumi_actors.messages.errors import Refused

MAX_HUNKS = 2000

_BEGIN, _END, _END_OF_FILE = "*** Begin Patch", "*** End Patch", "*** End of File"
_HEADER = re.compile(r"\*\*\* (Add File|Delete File|Update File|Move to): *(\S.*)")
_LINE_NUMBERS = re.compile(r"^\s*-\d+(,\d+)? \+\d+(,\d+)? @@.*")


@dataclass
class Hunk:
    anchors: list[str] = field(default_factory=list)  # lines to pass first
    rows: list[tuple[str, str]] = field(default_factory=list)  # a sign and a line
    at_end: bool = False

    def side(self, signs: str) -> list[str]:
        return [line for sign, line in self.rows if sign in signs]


@dataclass
class Section:
    action: str
    path: str
    move_to: str | None = None
    body: list[str] = field(default_factory=list)

    @property
    def content(self) -> str:
        """Of an added file."""
        if stray := next((line for line in self.body if line[:1] not in ("+", "")), None):
            raise Refused(f"Each line of the new file {self.path} must start with +: {stray!r}")
        return "".join(f"{line[1:]}\n" for line in _without_blank_end(self.body))


def parse(patch: str) -> list[Section]:
    lines = patch.replace("\r\n", "\n").split("\n")
    marks = [line.rstrip() for line in lines]
    if _BEGIN not in marks or _END not in marks:  # what lies outside them is a wrapper
        raise Refused(f"A patch starts with the line {_BEGIN} and ends with the line {_END}.")
    if marks.count(_BEGIN) > 1:
        raise Refused("Send one patch in each call; it can hold many files.")
    sections: list[Section] = []
    for line in lines[marks.index(_BEGIN) + 1 : marks.index(_END)]:
        header, last = _HEADER.fullmatch(line.rstrip()), sections[-1] if sections else None
        if header and header[1] != "Move to":
            sections.append(Section(header[1], header[2]))
        elif header and last and last.action == "Update File" and not last.body:
            last.move_to = header[2]
        elif last and not header and last.action != "Delete File":
            last.body.append(line)
        elif line.strip():
            raise Refused(f"This line of the patch is out of place: {line!r}")
    if not sections:
        raise Refused("The patch names no file.")
    return sections


def splices(text: str, section: Section) -> list[Splice]:
    lines, position, result = Lines(text), 0, []
    hunks = _hunks(section.body)
    if len(hunks) > MAX_HUNKS:
        raise Refused(f"A file can take {MAX_HUNKS:,} hunks in one patch.")
    for number, hunk in enumerate(hunks, 1):
        old, new = hunk.side(" -"), hunk.side(" +")
        refuse_elision("\n".join(old), "\n".join(new))
        start = _locate(lines, hunk, position, f"Hunk {number} of {section.path}")
        position = start + len(old)
        found = lines.lines[start:position]
        fitted, theirs, rows = iter(refitted(new, old, found)), iter(found), []
        for sign, _ in hunk.rows:
            was = next(theirs) if sign != "+" else ""
            now = next(fitted) if sign != "-" else ""
            rows += {" ": [was], "+": [now], "-": []}[sign]
        result.append(lines.splice(start, len(old), rows))
    return result


def _hunks(body: list[str]) -> list[Hunk]:
    hunks = [Hunk()]
    for line in _without_blank_end(body):
        if line.startswith("@@"):
            if hunks[-1].rows:
                hunks.append(Hunk())
            hunks[-1].anchors += filter(str.strip, [_LINE_NUMBERS.sub("", line[2:])[1:]])
        elif line.rstrip() == _END_OF_FILE:
            hunks[-1].at_end = True
        else:
            signed = line[:1] in (" ", "+", "-")
            hunks[-1].rows.append((line[0], line[1:]) if signed else (" ", line))
    return [hunk for hunk in hunks if hunk.rows]


def _locate(lines: Lines, hunk: Hunk, position: int, what: str) -> int:
    old, passed = hunk.side(" -"), None
    for anchor in hunk.anchors:
        starts = lines.find([anchor], position) or [
            at
            for at, line in enumerate(lines.lines[position:], position)
            if line.strip().startswith(anchor.strip())
        ]
        if not starts:
            raise lines.missing(f"{what}: its @@ line", [anchor])
        passed = starts
        position = starts[0] + 1
    if not old:
        return position if passed and not hunk.at_end else len(lines.lines)
    if hunk.at_end and (last := lines.find(old, max(position, len(lines.lines) - len(old)))):
        return last[0]
    starts = lines.find(old, position - 1 if passed else position)  # it may repeat its @@ line
    if not starts:
        raise lines.missing(f"{what} (hunks go in file order)", old)
    if len(starts) > 1 and not (passed and len(passed) == 1):
        raise ambiguous(what, starts)
    return starts[0]


def _without_blank_end(lines: list[str]) -> list[str]:
    end = len(lines)
    while end and not lines[end - 1]:
        end -= 1
    return lines[:end]
