"""Following a lane as it redoes the lines that collided."""

import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lumi_actors.merge.diffing import matching
from lumi_actors.merge.lines import Framing, Versions, split_lines
from lumi_actors.messages.merging import Collision

# A line of equals signs proves nothing, since it also underlines headings.
_MARKER = re.compile(rb"^(<{7}|>{7}|\|{7})(?: .*)?\r?$", re.MULTILINE)


def still_open(shown: bytes, now: bytes, collisions: Sequence[Collision]) -> dict[int, Collision]:
    """Those that the lane has not dealt with, by index, each moved to its place in `now`.

    `shown` is the merged file that the lane was given, and `now` is its file today.
    """
    edits = _Edits(shown, now)
    found = {}
    for index, collision in enumerate(collisions):
        if not edits.touch(collision) and not edits.add_elsewhere(collision):
            found[index] = edits.moved(collision)
    return found


def with_own_lines(now: bytes, collisions: Iterable[Collision]) -> bytes:
    """The file with the lane's own lines in place of each collision."""
    framing = Framing.of(Versions(now, now, now))._replace(
        is_uniform=False
    )  # ends stay as they are
    lines = split_lines(framing.remove(now))
    parts = []
    position = 0
    for collision in sorted(collisions, key=lambda each: (each.start, each.end)):
        parts += lines[position : collision.start]
        parts.append(collision.own)
        position = max(position, collision.end)
    return framing.restore(b"".join(parts + lines[position:]))


def adds_conflict_markers(before: bytes, after: bytes) -> bool:
    added = _markers(after) - _markers(before)
    return b"<" * 7 in added or b">" * 7 in added


def _markers(data: bytes) -> Counter[bytes]:
    return Counter(_MARKER.findall(data.removeprefix(BOM_UTF8)))


def _content(data: bytes) -> dict[int, bytes]:
    """By number, each line that is not blank, without its white space."""
    lines = (b"".join(line.split()) for line in split_lines(data.removeprefix(BOM_UTF8)))
    return {number: line for number, line in enumerate(lines) if line}


def _tally(data: bytes) -> Counter[bytes]:
    return Counter(_content(data).values())


class _Edits:
    """What the lane has done to the file since it was shown, white space aside."""

    def __init__(self, shown: bytes, now: bytes) -> None:
        old = _content(shown)
        new = _content(now)
        self._old_numbers = list(old)
        self._new_numbers = list(new)
        self._line_count = len(split_lines(now))
        self._added = Counter(new.values()) - Counter(old.values())
        # Indexes here count only lines with content. The file's two ends always match.
        self._kept = matching(list(old.values()), list(new.values()))
        self._kept[-1] = -1
        self._kept[len(old)] = len(new)

    def touch(self, collision: Collision) -> bool:
        first, end = self._indexes(collision)
        if not all(index in self._kept for index in range(first, end)):
            return True
        if first < end and self._kept[end - 1] - self._kept[first] != end - 1 - first:
            return True
        return self._grew_at(first) or self._grew_at(end)

    def add_elsewhere(self, collision: Collision) -> bool:
        """Whether the lines that the lane had added at the collision are back in the file."""
        own = _tally(collision.own) - _tally(collision.base)
        return bool(own) and own <= self._added

    def moved(self, collision: Collision) -> Collision:
        first, end = self._indexes(collision)
        above = self._kept_above(first)
        floor = self._new_numbers[self._kept[above]] + 1 if above >= 0 else 0
        below = self._kept[self._kept_from(end)]
        ceiling = self._new_numbers[below] if below < len(self._new_numbers) else self._line_count
        # Its own lines place it best; an empty one goes by the nearest neighbour that stayed.
        if first < end:
            start = collision.start + self._shift(first)
            stop = collision.end + self._shift(end - 1)
        else:
            neighbour = first if above < first - 1 and first in self._kept else above
            start = collision.start + self._shift(neighbour)
            stop = start + collision.end - collision.start
        start = min(max(start, floor), ceiling)
        return replace(collision, start=start, end=min(max(stop, start), ceiling))

    def _indexes(self, collision: Collision) -> tuple[int, int]:
        numbers = self._old_numbers
        return bisect_left(numbers, collision.start), bisect_left(numbers, collision.end)

    def _grew_at(self, index: int) -> bool:
        """Whether lines were added just above this one. To rewrite a neighbour adds none."""
        above = self._kept_above(index)
        below = self._kept_from(index)
        return self._kept[below] - self._kept[above] > below - above

    def _kept_above(self, index: int) -> int:
        return next(each for each in range(index - 1, -2, -1) if each in self._kept)

    def _kept_from(self, index: int) -> int:
        return next(each for each in range(index, len(self._old_numbers) + 1) if each in self._kept)

    def _shift(self, index: int) -> int:
        if index < 0:
            return 0
        if index == len(self._old_numbers):
            return self._line_count
        return self._new_numbers[self._kept[index]] - self._old_numbers[index]
