"""Long text, a page at a time. No I/O happens here."""

from typing import Annotated, NamedTuple

from msgspec import Meta

from lumi_actors.lanes.tools.tool import about
from lumi_actors.messages.errors import Refused

StartLine = Annotated[int, Meta(ge=0), about("First line, counted from 1.")]
EndLine = Annotated[int | None, about("Last line, included.")]
StartColumn = Annotated[int, Meta(ge=1), about("Only to go on inside a very long line.")]


class TextPage(NamedTuple):
    heading: str  # empty if it holds the whole text
    text: str

    def __str__(self) -> str:
        return f"{self.heading}\n{self.text}" if self.heading else self.text


def page(lines: list[str], start: int, end: int | None, column: int, size: int) -> str:
    return str(cut(lines, start, end, column, size))


def cut(lines: list[str], start: int, end: int | None, column: int, size: int) -> TextPage:
    first = max(1, start)
    total = len(lines)
    last = total if end is None or end < 0 else min(end, total)
    if first > last:
        raise Refused(f"That range is empty; there are lines 1 to {total}.")
    text = "".join(lines[first - 1 : last])[column - 1 :]
    sample = text[:size]
    if sample:  # the room is in bytes, of which a character may take several
        size = size * len(sample) // max(len(sample), len(sample.encode(errors="replace")))
    if len(text) <= size:
        is_whole = (first, last, column) == (1, total, 1)
        return TextPage("" if is_whole else f"[Lines {first} to {last} of {total}.]", text)
    whole_lines = text[: text.rfind("\n", 0, size) + 1]
    if not whole_lines:
        more = f"start_line={first}, start_column={column + size}"
        return TextPage(f"[Part of line {first} of {total}. Go on with {more}.]", text[:size])
    after = first + whole_lines.count("\n")
    heading = f"[Lines {first} to {after - 1} of {total}. Go on with start_line={after}.]"
    return TextPage(heading, whole_lines)
