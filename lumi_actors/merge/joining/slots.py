"""Items with the text between them, so that a list of slots spells its stretch of the file.

Here a newline begins its line, so a slot that is added or removed takes whole lines with it.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from lumi_actors.merge.outline.items import Item, Role
from lumi_actors.merge.outline.prose import comment

_COMMA = re.compile(rb"\s*(/\*[^\n]*?\*/\s*)?,")
_REST_OF_LINE = re.compile(rb"(?:/\*.*?\*/(?=\s)|[/#][^\n]*|[^\n])*+", re.DOTALL)
_COMMENT = re.compile(rb"/\*.*?\*/|\S(?:[^\n]*\S)?", re.DOTALL)


@dataclass(eq=False)
class Slot:
    item: Item
    lead: bytes = b""  # the blank lines and indentation before it
    comma: bytes = b""
    trail: bytes = b""  # the rest of its last line, if no other item is on that
    previous: "Slot | None" = None
    following: "Slot | None" = None

    @cached_property
    def body(self) -> bytes:
        return self.item.text

    @property
    def text(self) -> bytes:
        return self.lead + self.body + self.comma + self.trail

    @property
    def role(self) -> Role:
        return self.item.traits.role

    @property
    def is_value(self) -> bool:
        """Whether a comma must part it from the next one."""
        return self.role not in (Role.TOKEN, Role.COMMENT)

    @property
    def starts_line(self) -> bool:
        return b"\n" in self.lead

    @property
    def indentation(self) -> bytes:
        return self.lead.rpartition(b"\n")[2]

    @property
    def is_attached(self) -> bool:
        """Whether it is a comment about what follows it."""
        following = self.following
        if self.item.kind != "comment" or following is None or following.role is Role.TOKEN:
            return False
        return following.lead.count(b"\n") < 2

    @property
    def subject(self) -> "Slot":
        """For a comment, the item that it is about."""
        slot = self
        while slot.is_attached and slot.following:
            slot = slot.following
        return slot


def slots_of(item: Item, lead: bytes = b"", trail: bytes = b"") -> list[Slot]:
    """Its parts and the comments among them. `lead` and `trail` go to the first and the last."""
    has_commas = bool(item.shape and item.shape.has_commas)
    slots: list[Slot] = []
    position = item.start
    for part in item.parts:
        gap = item.source[position : part.start]
        gap = _close(slots[-1], gap, has_commas, part) if slots else lead + gap
        if b"\n" in gap and gap.strip() and not part.is_bare:
            gap = _take_comments(slots, gap)
        slots.append(Slot(part, lead=gap))
        position = part.end
    if slots:
        rest = item.source[position : item.end]
        comma = _COMMA.match(rest) if has_commas else None
        slots[-1].comma = comma[0] if comma else b""
        slots[-1].trail = rest.removeprefix(slots[-1].comma) + trail
    for previous, slot in pairwise(slots):
        previous.following = slot
        slot.previous = previous
    return slots


def _close(slot: Slot, gap: bytes, has_commas: bool, following: Item) -> bytes:
    """Gives the slot its share of the gap after it, and returns what is left."""
    comma = _COMMA.match(gap) if has_commas else None
    if comma:
        slot.comma = comma[0]
        gap = gap[comma.end() :]
    slot.trail = _rest_of_line(gap, following)
    return gap[len(slot.trail) :]


def _rest_of_line(gap: bytes, following: Item) -> bytes:
    is_end_of_file = following.start == following.end
    if b"\n" not in gap and not is_end_of_file:
        return b""
    found = _REST_OF_LINE.match(gap)
    return found[0] if found else b""


def _take_comments(slots: list[Slot], gap: bytes) -> bytes:
    """Adds a slot for each comment in the gap, and returns what is left."""
    position = 0
    for found in _COMMENT.finditer(gap):
        slot = Slot(comment(gap, *found.span()), lead=gap[position : found.start()])
        position = found.end()
        if gap.startswith(b"\r", position):
            slot.trail = b"\r"
            position += 1
        slots.append(slot)
    return gap[position:]
