"""Finding ROADMAP.md, and reading its sections and items without losing a byte."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lumi_actors.messages.roadmap import NAME
from lumi_actors.messages.text import decode, plain
from lumi_actors.substrate.fs.ignore import IgnoreRules

MAX_BYTES = 1_000_000  # a larger file is never managed
TITLES = (
    *("Project Center of Gravity", "Roadmap Health", "Strategic Narrative", "Now", "Next"),
    *("Later", "Discovery", "Maintenance Gravity", "Centralization & Code Soup Audit"),
    *("Decision Log", "Recent Checkpoint", "Archive"),
)
SECTIONS = dict(enumerate(TITLES, 1))
GRAVITY = 1
HEALTH = 2
NOW = 4
NEXT = 5
DISCOVERY = 7
AUDIT = 9
CHECKPOINT = 11
ARCHIVE = 12
STAGES = (NOW, NEXT, 6, DISCOVERY, ARCHIVE)  # the sections that hold items

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")
_FENCE = re.compile(r"(?:[-*+] |\d+[.)] )?(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r"(#{1,3})(?: |(?=\d+\. ))(.*)")
_NUMBERED = re.compile(r"[*_]*(?:(\d{1,6})(?:[.)] ?| ))?(.*)")
_CODE = re.compile(r"\W*([A-Za-z]{1,12}-\d{1,6}(?:\.\d{1,6})*)\b")
_FIELD = re.compile(r"(?:[-*+] )?[*_]{0,2}(\w[\w /&-]{0,60}?)[*_]{0,2} ?:[*_]{0,2} ?(.*)")


class Part(NamedTuple):
    """A section or an item: the lines `start:end`, of which the first is its heading."""

    start: int
    end: int
    section: int
    title: str
    number: int | None

    @property
    def id(self) -> str:
        found = _CODE.match(self.title)
        return found[1].upper() if found else slug(self.title)


class Field(NamedTuple):
    at: int
    value: str


def locate(workspace: Path) -> str | None:
    """Its path, in any letter case and whether or not it exists. None if it is out of bounds."""
    name = _spelling(workspace) or NAME
    file = Path(os.path.realpath(workspace / name))
    if not file.is_relative_to(workspace) or (os.path.lexists(file) and not file.is_file()):
        return None
    path = str(file.relative_to(workspace))
    rules = IgnoreRules(workspace)
    return None if rules.hide(name) or rules.hide(path) or ".git" in path.split("/") else path


def existing(workspace: Path) -> str | None:
    path = _spelling(workspace) and locate(workspace)
    return path if path and (workspace / path).exists() else None


def load(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(MAX_BYTES + 1)


def slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", _clean(text).casefold().replace("&", " and ")))


class Document:
    """`lines` are as saved. `prose` has them tidied, and blank where they are code or comment."""

    def __init__(self, data: bytes, encoding: str = "utf-8") -> None:
        self.data = data
        try:
            self.raw, self.encoding = decode(data[:MAX_BYTES], encoding)
        except UnicodeError:  # as UTF-16 that is cut short
            self.raw, self.encoding = decode(b"(It is not text.)")
        self.lines: list[str] = _LINE.findall(self.raw)
        self.prose = list(_prose(self.lines))
        self.sections: dict[int, Part] = {}
        for part in self._parts(2, 0, len(self.lines), 0):
            if slug(part.title) == slug(SECTIONS.get(part.number or 0, "")) and part.number:
                self.sections.setdefault(part.number, part._replace(section=part.number))
        stages = [self.sections[number] for number in STAGES if number in self.sections]
        self.items = [item for s in stages for item in self._parts(3, s.start, s.end, s.section)]

    @property
    def is_managed(self) -> bool:
        """Now, Next and Later prove nothing: many a roadmap of a person's own has them."""
        is_ours = GRAVITY in self.sections or AUDIT in self.sections or len(self.sections) >= 6
        return is_ours and len(self.data) <= MAX_BYTES

    @property
    def is_empty(self) -> bool:
        return not self.raw.strip()

    @property
    def version(self) -> str:
        words = "\n".join(filter(None, map(_clean, self.lines)))
        return hashlib.sha256(words.encode()).hexdigest()[:16]

    def text(self, part: Part | None = None) -> str:
        lines = self.lines[part.start : part.end] if part else self.lines
        return plain("\n".join(line.rstrip() for line in lines)).strip()

    def field(self, part: Part | None, name: str) -> Field | None:
        return next(self.fields(part, name), None)

    def fields(self, part: Part | None, name: str) -> Iterator[Field]:
        """Each `**Name:** value`. The value may be alone on the next line."""
        rows = [at for at in range(part.start + 1, part.end) if self.prose[at]] if part else []
        for at, below in zip(rows, [*rows[1:], None], strict=False):
            found = _FIELD.match(self.prose[at])
            if found and slug(found[1]) == slug(name):
                after = self.prose[below] if below else ""
                is_below = after[:1].isalnum() and not _FIELD.match(after) and not found[2]
                yield Field(below, after) if below and is_below else Field(at, found[2])

    def find(self, name: str) -> Part | None:
        """The one item with this id or title, or in this place, such as `now-2`."""
        wanted = slug(name)
        found = [item for item in self.items if wanted in (slug(item.id), slug(item.title))]
        found = found or [
            item for item in self.items if wanted == slug(f"{SECTIONS[item.section]} {item.number}")
        ]
        return found[0] if wanted and len(found) == 1 else None

    def _parts(self, level: int, start: int, end: int, section: int) -> Iterator[Part]:
        found = ((at, _HEADING.match(self.prose[at])) for at in range(start, end))
        marks = [(at, mark) for at, mark in found if mark and len(mark[1]) <= level]
        for (at, mark), until in zip(marks, [*(at for at, _ in marks[1:]), end], strict=False):
            named = _NUMBERED.match(mark[2][:300].rstrip("# "))
            if named and len(mark[1]) == level:
                yield Part(at, until, section, named[2], int(named[1]) if named[1] else None)


def _spelling(workspace: Path) -> str | None:
    return min(
        (name for name in os.listdir(workspace) if name.lower() == NAME.lower()), default=None
    )


def _clean(line: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", plain(line)).replace("\ufeff", "").split())


def _prose(lines: Iterable[str]) -> Iterator[str]:
    fence = ""
    in_comment = False
    for line in map(_clean, lines):
        if fence:
            fence = "" if line.startswith(fence) and not line.strip(fence[0]) else fence
        elif in_comment or line.startswith("<!--"):
            in_comment = "-->" not in line
        else:
            opened = _FENCE.match(line[:300])
            if not opened:
                yield line
                continue
            fence = opened[1]
        yield ""
