"""A merged file in the making, with the places of its joins and collisions."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lumi_actors.merge.diffing import common_ends
from lumi_actors.merge.line_merge import Region
from lumi_actors.merge.lines import split_lines
from lumi_actors.messages.merging import Collision, Join


@dataclass
class Draft:
    path: str
    lines: list[bytes] = field(default_factory=list)
    joins: list[Join] = field(default_factory=list)
    collisions: list[Collision] = field(default_factory=list)

    @classmethod
    def of(cls, path: str, regions: Iterable[Region]) -> "Draft":
        draft = cls(path)
        for region in regions:
            start = len(draft.lines)
            if region.outcome == "collision":
                draft.collisions.append(_collision_at(start, region))
            draft.lines += split_lines(region.merged)
        return draft

    @property
    def text(self) -> bytes:
        return b"".join(self.lines)


def _collision_at(start: int, region: Region) -> Collision:
    """Without the lines at its ends that all three versions have."""
    base = split_lines(region.versions.base)
    current = split_lines(region.versions.current)
    own = split_lines(region.versions.wanted)
    head, tail = common_ends(current, own)
    base_head, base_tail = common_ends(base, current)
    head = min(head, base_head)
    tail = min(tail, base_tail)
    return Collision(
        start=start + head,
        end=start + len(current) - tail,
        base=b"".join(base[head : len(base) - tail]),
        own=b"".join(own[head : len(own) - tail]),
        reason=region.what,
    )
