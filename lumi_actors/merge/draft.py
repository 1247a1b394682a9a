"""A merged file in the making, with the places of its joins and collisions."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from lumi_actors.merge.diffing import common_ends
from lumi_actors.merge.line_merge import Region
from lumi_actors.merge.lines import split_lines
from lumi_actors.messages.merging import Collision, Join

# Fewer lines that both sides added are likely to be brackets, which the rest needs to make sense.
_SHARED_LINES_WORTH_CUTTING = 4


@dataclass
class MergeDraft:
    path: str
    lines: list[bytes] = field(default_factory=list)
    joins: list[Join] = field(default_factory=list)
    collisions: list[Collision] = field(default_factory=list)

    @classmethod
    def of(cls, path: str, regions: Iterable[Region]) -> "MergeDraft":
        draft = cls(path)
        ongoing: Join | None = None  # one join may span many regions
        for region in regions:
            start = len(draft.lines)
            draft.lines += split_lines(region.merged)
            if region.outcome == "collision":
                draft.collisions.append(_collision_at(start, region))
            elif region.outcome != "clean":
                line = start + _blank_lines_at_start(region.merged) + 1
                join = Join(path, region.outcome, region.what, line)
                if not ongoing or (ongoing.kind, ongoing.what) != (join.kind, join.what):
                    draft.joins.append(join)
                ongoing = join
            elif region.keeps_changes_apart:
                ongoing = None
        return draft

    @property
    def text(self) -> bytes:
        return b"".join(self.lines)

    def is_free(self, start: int, end: int) -> bool:
        """Whether no collision claims any of these lines."""
        return not any(each.start < end and start < each.end for each in self.collisions)

    def replace_lines(self, start: int, end: int, lines: list[bytes]) -> None:
        """They must be free. A join within them is undone, and forgotten."""
        growth = len(lines) - (end - start)
        self.lines[start:end] = lines
        self.collisions = [
            replace(each, start=each.start + growth, end=each.end + growth)
            if each.start >= end
            else each
            for each in self.collisions
        ]
        joins = []
        for join in self.joins:
            if join.line and join.line > end:
                joins.append(replace(join, line=join.line + growth))
            elif join.line and join.line <= start + len(lines):
                joins.append(join)
        self.joins = joins

    def add_collision(self, collision: Collision) -> None:
        self.collisions.append(collision)
        self.collisions.sort(key=lambda each: (each.start, each.end))

    def add_join(self, join: Join) -> None:
        self.joins.append(join)
        self.joins.sort(key=lambda each: each.line or 0)

    def take_back(self, start: int, end: int, current: list[bytes], reason: str) -> None:
        """Turns lines of the lane's into a collision, and puts the current ones in their place."""
        own = b"".join(self.lines[start:end])
        self.replace_lines(start, end, current)
        self.add_collision(Collision(start, start + len(current), b"".join(current), own, reason))


def _blank_lines_at_start(text: bytes) -> int:
    return text.count(b"\n", 0, len(text) - len(text.lstrip())) if text.strip() else 0


def _collision_at(start: int, region: Region) -> Collision:
    """Without the lines at its ends on which the two sides agree."""
    base = split_lines(region.versions.base)
    current = split_lines(region.versions.current)
    own = split_lines(region.versions.wanted)
    head, tail = common_ends(current, own)
    base_head, base_tail = common_ends(base, current)
    is_whole_item = bool(region.what)
    if head < _SHARED_LINES_WORTH_CUTTING or is_whole_item:
        head = min(head, base_head)
    if tail < _SHARED_LINES_WORTH_CUTTING or is_whole_item:
        tail = min(tail, base_tail)
    base = base[min(head, base_head) : len(base) - min(tail, base_tail)]
    return Collision(
        start=start + head,
        end=start + len(current) - tail,
        base=b"".join(base),
        own=b"".join(own[head : len(own) - tail]),
        reason=region.what,
    )
