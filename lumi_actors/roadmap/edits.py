"""Changes to a roadmap that keep every other byte of it. No I/O happens here."""

import re

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.text import plain
from lumi_actors.roadmap.document import Document, Part
from lumi_actors.roadmap.review import BLANK, is_blank

_LABEL = re.compile(r".*?[:\N{FULLWIDTH COLON}](?:\*\*|__|[*_](?=\s))?")
# What follows a value on its line: another field, or a comment.
_REST = re.compile(
    r"(?:\s[|\u00b7\u2022\u2013\u2014-]|[|,;])?\s{0,9}(?:<!--|(\*\*|__)\w[\w ]{0,60}(?::\1|\1:))"
)
_DISPOSABLE = re.compile(rf"_{BLANK}: [^_]*_|(?:[^\s(\[]++\s*+){{0,3}}", re.IGNORECASE)
_NUMBER = re.compile(r"^(\s*###\s*[*_]*)\d+(?=[.)])")


def appended(document: Document, part: Part, *paragraphs: str) -> Document:
    at = _end_of(document, part)
    return _spliced(document, at, at, _new(document, *(x for p in paragraphs for x in ("", p))))


def inserted(document: Document, at: int, text: str) -> Document:
    """Before a heading, or at the end."""
    is_last = at == len(document.lines)
    lines = ["", *text.split("\n")] if is_last else [*text.split("\n"), ""]
    return _spliced(document, at, at, _new(document, *lines))


def with_line(document: Document, part: Part, line: str) -> Document:
    """Adds it to the part, unless it is there."""
    present = (each.strip() for each in document.lines[part.start : part.end])
    return document if line in present else appended(document, part, line)


def with_field(document: Document, part: Part, name: str, value: str) -> Document:
    """It replaces a name or a blank. Anything longer is the user's prose, and stays."""
    field = document.field(part, name)
    if not field:
        return appended(document, part, f"**{name}:** {value}")
    at = field.at
    is_alone = document.prose[at] == field.value  # under its label
    if is_alone and not is_blank(field.value):  # it may be no value at all, so it stays
        at = max(above for above in range(at) if document.prose[above])
        is_alone = False
    line = document.lines[at]
    found = None if is_alone else _LABEL.match(line)
    label = found[0] if found else ""
    rest = _REST.search(line, len(label))
    end = max(len(label), len(line[: rest.start() if rest else None].rstrip()))
    old = line[len(label) : end].strip()
    new = _fit(document, value)
    new += "" if _DISPOSABLE.fullmatch(old) else f" (was: {old})"
    lead = f"{label} " if label else ""
    return _spliced(document, at, at + 1, [lead + new + line[end:]])


def moved(document: Document, item: Part, section: int) -> Document:
    """To the end of a section. Only its own number changes."""
    if item.section == section:
        return document
    end = _end_of(document, item)
    number = next_number(document, section)
    first, *rest = _ended(document)[item.start : end]
    lines = [*_new(document, ""), _NUMBER.sub(rf"\g<1>{number}", first), *rest]
    is_after_blank = not document.lines[item.start - 1].strip()
    start = item.start - 1 if is_after_blank else item.start
    without = _spliced(document, start, end, [])
    at = _end_of(without, without.sections[section])
    return _spliced(without, at, at, lines)


def next_number(document: Document, section: int) -> int:
    return 1 + max((i.number or 0 for i in document.items if i.section == section), default=0)


def _end_of(document: Document, part: Part) -> int:
    """Blank lines and a rule at its end belong to what follows."""
    end = part.end
    while re.fullmatch(r"|-{3,}|\*{3,}|_{3,}", document.lines[end - 1].strip()):
        end -= 1
    return end


def _newline(document: Document) -> str:
    endings = [line[len(line.rstrip("\r\n")) :] for line in document.lines]
    return max(("\n", "\r\n", "\r"), key=endings.count)


def _new(document: Document, *lines: str) -> list[str]:
    newline = _newline(document)
    return [_fit(document, line) + newline for line in lines]


def _fit(document: Document, text: str) -> str:
    """What the file's encoding cannot hold becomes an entity, which Markdown shows the same."""
    if plain(document.raw) != document.raw:  # its encoding is not the one that is set
        return text.encode("ascii", "xmlcharrefreplace").decode()
    codec = document.encoding.codec_info
    return codec.decode(codec.encode(plain(text), "xmlcharrefreplace")[0])[0]


def _ended(document: Document) -> list[str]:
    *lines, last = document.lines
    return [*lines, last if last.endswith(("\r", "\n")) else last + _newline(document)]


def _spliced(document: Document, start: int, end: int, new: list[str]) -> Document:
    lines = _ended(document)
    lines[start:end] = new
    if not document.raw.endswith(("\r", "\n")):
        lines[-1] = lines[-1].rstrip("\r\n")
    encode = document.encoding.codec_info.encode
    name = document.encoding.name
    before = encode(document.raw, "surrogateescape")[0]
    if not document.data.endswith(before):
        raise Refused(f"The roadmap's bytes do not survive a trip through {name}.")
    mark = document.data[: len(document.data) - len(before)]  # the BOM, if any
    return Document(mark + encode("".join(lines), "surrogateescape")[0], name)
