"""What two sequences have in common, in close to linear time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# difflib is quadratic at best, so a larger stretch with no landmark counts as replaced.
MAX_COMPARISONS = 40_000
MAX_ROUNDS = 8


class Hunk(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def matching(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """The index in `new` of each element of `old` that stayed, in order. A patience diff."""
    pairs: list[tuple[int, int]] = []
    stretches = [Hunk(0, len(old), 0, len(new))]
    for _ in range(MAX_ROUNDS):
        remaining: list[Hunk] = []
        for stretch in stretches:
            old_part = old[stretch.old_start : stretch.old_end]
            new_part = new[stretch.new_start : stretch.new_end]
            found = _some_matches(old_part, new_part)
            moved = {stretch.old_start + i: stretch.new_start + j for i, j in found}
            pairs += moved.items()
            if moved:
                remaining += gaps(moved, stretch)
        stretches = remaining
    return dict(sorted(pairs))


def hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    return gaps(matching(old, new), Hunk(0, len(old), 0, len(new)))


def gaps(matches: dict[int, int], whole: Hunk) -> list[Hunk]:
    """The parts of `whole` that lie between the matches."""
    found = []
    old_start = whole.old_start
    new_start = whole.new_start
    for old_end, new_end in [*matches.items(), (whole.old_end, whole.new_end)]:
        if old_start < old_end or new_start < new_end:
            found.append(Hunk(old_start, old_end, new_start, new_end))
        old_start = old_end + 1
        new_start = new_end + 1
    return found


def common_prefix(one: Sequence[object], other: Sequence[object]) -> int:
    for index, (left, right) in enumerate(zip(one, other, strict=False)):
        if left != right:
            return index
    return min(len(one), len(other))


def common_ends(one: Sequence[object], other: Sequence[object]) -> tuple[int, int]:
    """How many elements are alike at the start, and how many of the rest at the end."""
    head = common_prefix(one, other)
    return head, common_prefix(one[head:][::-1], other[head:][::-1])


def _some_matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The surest matches there are: a common start, landmarks, a common end, or any."""
    if not old or not new:
        return []
    head, tail = common_ends(old, new)
    if head:
        return [(index, index) for index in range(head)]
    landmarks = _longest_rising(_unique_pairs(old, new))
    if landmarks:
        return landmarks
    if tail:
        return [(len(old) - back, len(new) - back) for back in range(tail, 0, -1)]
    if len(old) * len(new) > MAX_COMPARISONS:
        return []
    block = SequenceMatcher(None, old, new, autojunk=False).find_longest_match()
    return [(block.a + step, block.b + step) for step in range(block.size)]


def _unique_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    old_counts = Counter(old)
    new_counts = Counter(new)
    places = {element: index for index, element in enumerate(new)}
    return [
        (index, places[element])
        for index, element in enumerate(old)
        if old_counts[element] == 1 and new_counts[element] == 1
    ]


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs that are in the same order on both sides."""
    ends: list[tuple[int, int]] = []  # the best last pair for a run of each length
    previous: dict[tuple[int, int], tuple[int, int]] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        if length:
            previous[pair] = ends[length - 1]
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and run[-1] in previous:
        run.append(previous[run[-1]])
    return run[::-1]
