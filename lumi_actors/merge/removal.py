"""Taking one item out of its list, with its comma, its comments and its blank lines."""

from typing import NamedTuple

from lumi_actors.merge.joining.slots import Slot, slots_of
from lumi_actors.merge.lines import split_lines
from lumi_actors.merge.outline.items import OutlineItem


class LineEdit(NamedTuple):
    start: int
    end: int
    lines: list[bytes]  # in place of those from `start` to `end`


class Placement:
    """Where an item stands in its list, and in the lines of its file."""

    def __init__(self, item: OutlineItem, container: OutlineItem, base: bytes) -> None:
        """A comment above the item counts as part of it, unless `base` had that comment."""
        self._item = item
        self._lines = split_lines(item.source)
        slots = slots_of(container)
        index = next(i for i, slot in enumerate(slots) if slot.item is item)
        self._slot = slots[index]
        self._before = next((slot for slot in reversed(slots[:index]) if slot.is_value), None)
        self._after = next((slot for slot in slots[index + 1 :] if slot.is_value), None)
        self.start = self._line_of(item.start) - _lines_of_new_comments(self._slot, base)
        self.end = self._line_of(item.end) + 1

    @property
    def has_own_lines(self) -> bool:
        source = self._item.source
        before = source[source.rfind(b"\n", 0, self._item.start) + 1 : self._item.start]
        after = self._rest_of_line.lstrip(b" \t,;")
        return not before.strip() and after.startswith((b"\r", b"\n", b"#", b"//"))

    @property
    def text(self) -> bytes:
        return b"".join(self._lines[self.start : self.end])

    @property
    def comments(self) -> list[bytes]:
        """Those that would go with it."""
        if not self.has_own_lines:
            return []
        lines = [*self._lines[self.start : self._line_of(self._item.start)], self._rest_of_line]
        comments = (line.strip(b" \t\r\n,;") for line in lines)
        return [comment for comment in comments if comment]

    def removal(self) -> LineEdit:
        if not self.has_own_lines:
            return self._removal_within_line()
        start, end = self._with_blank_lines()
        if self._before and self._before.comma and not self._slot.comma:
            comma = self._before.item.end + len(self._before.comma)
            shortened = self._cut(comma - 1, comma)
            between = self._lines[shortened.end : start]
            return LineEdit(shortened.start, end, shortened.lines + between)
        return LineEdit(start, end, [])

    @property
    def _rest_of_line(self) -> bytes:
        source = self._item.source
        return source[self._item.end : source.index(b"\n", self._item.end) + 1]

    def _removal_within_line(self) -> LineEdit:
        if self._after and not self._after.starts_line:
            return self._cut(self._item.start, self._after.item.start)
        if self._before and not self._slot.starts_line:
            return self._cut(self._before.item.end, self._item.end)
        return self._cut(self._item.start, self._item.end + len(self._slot.comma))

    def _with_blank_lines(self) -> tuple[int, int]:
        """Of the two gaps around the item, the one that stays is the wider, or the outer."""
        above = self.start
        while above > 0 and self._lines[above - 1].isspace():
            above -= 1
        below = self.end
        while below < len(self._lines) and self._lines[below].isspace():
            below += 1
        is_narrower_above = self.start - above <= below - self.end
        if not self._after or (self._before and is_narrower_above):
            return above, self.end
        return self.start, below

    def _cut(self, start: int, end: int) -> LineEdit:
        source = self._item.source
        line_start = source.rfind(b"\n", 0, start) + 1
        line_end = source.index(b"\n", end) + 1
        rest = source[line_start:start] + source[end:line_end]
        return LineEdit(self._line_of(start), self._line_of(end) + 1, [rest])

    def _line_of(self, offset: int) -> int:
        return self._item.source.count(b"\n", 0, offset)


def _lines_of_new_comments(slot: Slot, base: bytes) -> int:
    count = 0
    while slot.previous and slot.previous.is_attached and slot.previous.body not in base:
        count += slot.lead.count(b"\n") + slot.previous.body.count(b"\n")
        slot = slot.previous
    return count
