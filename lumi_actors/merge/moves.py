"""Which of a lane's new files are old ones that it has moved, and perhaps edited."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from lumi_actors.merge.folders import Files
from lumi_actors.substrate.git.objects import Objects, blob_id
from lumi_actors.substrate.git.trees import Change, Entry

MAX_COMPARISONS = 10_000  # of two files' lines; past that, only unedited moves are found
LEAST_LIKENESS = 0.5  # as in Git

_EMPTY_FILE = blob_id(b"")


def contested_moves(
    objects: Objects, changes: Sequence[Change], target: Files
) -> list[tuple[Change, Change]]:
    """The deletion and the addition of each moved file that is no longer as it was."""
    deletions = [change for change in changes if not change.after]
    additions = [change for change in changes if not change.before]
    if not additions:
        return []
    # Files with no content are all alike, and say nothing of a move.
    contested = [
        change
        for change in deletions
        if change.before and change.before.id != _EMPTY_FILE
        if target.current(change.path) != change.before
    ]
    gone = Counter(change.before for change in deletions)
    copies = defaultdict[Entry | None, list[Change]](list)
    for change in additions:
        copies[change.after].append(change)
    moves = []
    edited = []
    for change in contested:
        if gone[change.before] == 1 and len(copies[change.before]) == 1:
            moves.append((change, copies[change.before][0]))
        elif not copies[change.before] and target.current(change.path):
            edited.append(change)
    new = [change for change in additions if change.after not in gone]
    if len(edited) * len(new) <= MAX_COMPARISONS:
        moves += _most_alike(objects, edited, new)
    return moves


def _most_alike(
    objects: Objects, deletions: Sequence[Change], additions: Sequence[Change]
) -> list[tuple[Change, Change]]:
    free = {change: _lines(objects, change.after) for change in additions if deletions}
    moves = []
    for deletion in deletions:
        old = _lines(objects, deletion.before)
        likeness = {change: _likeness(old, new) for change, new in free.items()}
        alike = [change for change in free if likeness[change] >= LEAST_LIKENESS]
        if alike:
            best = max(alike, key=likeness.__getitem__)
            moves.append((deletion, best))
            del free[best]
    return moves


def _lines(objects: Objects, entry: Entry | None) -> set[int]:
    lines = objects.read(entry.id).split(b"\n") if entry else []
    return {hash(line.strip()) for line in lines if line.strip()}


def _likeness(old: set[int], new: set[int]) -> float:
    return len(old & new) / max(len(old), len(new), 1)
