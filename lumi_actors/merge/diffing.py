"""What two sequences have in common, in close to linear time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import Match, SequenceMatcher
from operator import itemgetter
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
    pairs = {}
    for old_start, new_start, length in _runs(old, new):
        for step in range(length):
            pairs[old_start + step] = new_start + step
    return pairs


def hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Hunk]:
    return _between(_runs(old, new), Hunk(0, len(old), 0, len(new)))


def gaps(matches: dict[int, int], whole: Hunk) -> list[Hunk]:
    """The parts of `whole` that lie between the matches."""
    return _between([Match(i, j, 1) for i, j in matches.items()], whole)


def common_prefix(one: Sequence[object], other: Sequence[object]) -> int:
    for index, (left, right) in enumerate(zip(one, other, strict=False)):
        if left != right:
            return index
    return min(len(one), len(other))


def common_ends(one: Sequence[object], other: Sequence[object]) -> tuple[int, int]:
    """How many elements are alike at the start, and how many of the rest at the end."""
    head = common_prefix(one, other)
    return head, common_prefix(one[head:][::-1], other[head:][::-1])


def _between(runs: list[Match], whole: Hunk) -> list[Hunk]:
    found = []
    old_start = whole.old_start
    new_start = whole.new_start
    for old_end, new_end, length in [*runs, Match(whole.old_end, whole.new_end, 0)]:
        if old_start < old_end or new_start < new_end:
            found.append(Hunk(old_start, old_end, new_start, new_end))
        old_start = old_end + length
        new_start = new_end + length
    return found


def _runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    """Each round takes the surest matches, and leaves what lies between them to the next."""
    runs: list[Match] = []
    stretches = [Hunk(0, len(old), 0, len(new))]
    for _ in range(MAX_ROUNDS):
        remaining: list[Hunk] = []
        for stretch in stretches:
            old_part = old[stretch.old_start : stretch.old_end]
            new_part = new[stretch.new_start : stretch.new_end]
            found = [
                Match(stretch.old_start + i, stretch.new_start + j, length)
                for i, j, length in _surest_runs(old_part, new_part)
            ]
            runs += found
            if found:
                remaining += _between(found, stretch)
        stretches = remaining
    return sorted(runs)


def _surest_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    """A common start, or else landmarks, a common end, or the longest run."""
    if not old or not new:
        return []
    head = common_prefix(old, new)
    if head:
        return [Match(0, 0, head)]
    landmarks = _longest_rising(_unique_pairs(old, new))
    if landmarks:
        return _extended(landmarks, old, new)
    tail = common_prefix(old[::-1], new[::-1])
    if tail:
        return [Match(len(old) - tail, len(new) - tail, tail)]
    if len(old) * len(new) > MAX_COMPARISONS:
        return []
    longest = SequenceMatcher(None, old, new, autojunk=False).find_longest_match()
    return [longest] if longest.size else []


def _extended(
    landmarks: list[tuple[int, int]], old: Sequence[Hashable], new: Sequence[Hashable]
) -> list[Match]:
    """Each landmark, with the equal elements that follow it."""
    runs = []
    old_end = 0
    new_end = 0
    for i, j in landmarks:
        if i < old_end or j < new_end:
            continue
        old_end = i
        new_end = j
        while old_end < len(old) and new_end < len(new) and old[old_end] == new[new_end]:
            old_end += 1
            new_end += 1
        runs.append(Match(i, j, old_end - i))
    return runs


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
        length = bisect_left(ends, pair[1], key=itemgetter(1))
        if length:
            previous[pair] = ends[length - 1]
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and run[-1] in previous:
        run.append(previous[run[-1]])
    return run[::-1]
