"""The three versions of one item of a list."""

from collections.abc import Callable
from typing import NamedTuple

from lumi_actors.merge.joining.slots import Slot
from lumi_actors.merge.lines import Versions


class ItemRow(NamedTuple):
    """A version lacks its slot if it never had the item, or has removed it."""

    base: Slot | None = None
    current: Slot | None = None
    wanted: Slot | None = None
    collision: str | None = None  # the reason, which may be empty

    def versions_of(self, part: Callable[[Slot], bytes]) -> Versions[bytes]:
        slots = Versions(self.base, self.current, self.wanted)
        return slots.map(lambda slot: part(slot) if slot else b"")

    @property
    def survivor(self) -> Slot | None:
        """The slot that stands for this row in the merged list."""
        if self.collision is not None:
            return self.current
        if self.base and not (self.current and self.wanted):
            return None
        return self.current or self.wanted


def colliding(
    base: list[Slot], current: list[Slot], wanted: list[Slot], reason: str = ""
) -> list[ItemRow]:
    return [
        *(ItemRow(base=slot, collision=reason) for slot in base),
        *(ItemRow(current=slot, collision=reason) for slot in current),
        *(ItemRow(wanted=slot, collision=reason) for slot in wanted),
    ]
