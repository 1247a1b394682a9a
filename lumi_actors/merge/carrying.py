"""Making a stored change to another version of its file, or taking it back from one."""

from collections.abc import Sequence

from lumi_actors.merge.file_kinds import Unmergeable, why_not_text
from lumi_actors.merge.ladder import merge_text
from lumi_actors.merge.lines import Versions, split_lines
from lumi_actors.merge.shared_lines import keep_shared_lines
from lumi_actors.merge.taking_back import merge_neighbours
from lumi_actors.merge.validity import Syntax
from lumi_actors.messages.host import SYMLINK
from lumi_actors.substrate.git import patches
from lumi_actors.substrate.git.objects import Objects
from lumi_actors.substrate.git.patches import Conflict
from lumi_actors.substrate.git.trees import Change, Entry


def carry(
    objects: Objects, change: Change, current: Entry | None, undone: Sequence[Change] = ()
) -> Entry | None:
    """What `current` becomes with the change. Raises `Conflict`.

    It brings along any import or heading that it relies on, and that an undone lane had added.
    """
    texts = _texts(objects, change, current)
    if texts and current and undone:
        lines = _added_lines(objects, [each for each in undone if each.path == change.path])
        kept = keep_shared_lines(change.path, texts.base, texts.current, texts.wanted, lines)
        current = Entry(current.mode, objects.write(kept))
    return _merge(objects, change, current)


def take_back(
    objects: Objects, change: Change, current: Entry | None, undone: Sequence[Change] = ()
) -> Entry | None:
    """What `current` becomes without the change. Raises `Conflict`.

    `undone` has the changes of the lanes that were taken back before, in landing order.
    """
    for other in reversed(undone):
        if other.path == change.path:
            change = _without(objects, change, other)
    reverse = Change(change.path, change.after, change.before)
    texts = _texts(objects, reverse, current)
    if texts and reverse.after:
        kept = keep_shared_lines(change.path, texts.base, texts.wanted, texts.current)
        reverse = reverse._replace(after=Entry(reverse.after.mode, objects.write(kept)))
    return _merge(objects, reverse, current)


def _without(objects: Objects, change: Change, other: Change) -> Change:
    """The change as it would have been, had the other never been made."""
    try:
        before = take_back(objects, other, change.before)
        if before == change.before:  # the other came later, or was undone by then
            return change
        return Change(change.path, before, take_back(objects, other, change.after))
    except Conflict:
        return change


def _added_lines(objects: Objects, changes: Sequence[Change]) -> set[bytes]:
    def lines_of(entry: Entry | None) -> set[bytes]:
        return set(split_lines(objects.read(entry.id))) if entry else set()

    return {line for _, before, after in changes for line in lines_of(after) - lines_of(before)}


def _merge(objects: Objects, change: Change, current: Entry | None) -> Entry | None:
    path, before, after = change
    if before and current and not after and before.id == current.id:
        return None  # other permissions are no reason to keep a file
    texts = _texts(objects, change, current)
    if not (texts and before and after and current):
        return patches.merge(objects, change, current)
    mode = Versions(before.mode, current.mode, after.mode).merged()
    return Entry(mode, objects.write(_merge_texts(path, texts)))


def _merge_texts(path: str, texts: Versions[bytes]) -> bytes:
    try:
        merged = merge_text(path, texts.base, texts.current, texts.wanted, allow_checked=False)
    except Unmergeable:
        raise Conflict from None
    if not (merged.collisions or merged.joins):
        return merged.data
    try:
        # Before a join, which would put lines that `current` has already in a second time.
        data = merge_neighbours(texts)
    except Conflict:
        if merged.collisions:
            raise
        return merged.data
    if Syntax(path, texts).is_broken(data):
        raise Conflict
    return data


def _texts(objects: Objects, change: Change, current: Entry | None) -> Versions[bytes] | None:
    """None unless there are three versions of a text to merge."""
    _, before, after = change
    if not (before and after and current) or SYMLINK in (before.mode, after.mode, current.mode):
        return None
    if current.id in (before.id, after.id):
        return None
    base = objects.read(before.id)
    now = objects.read(current.id)
    wanted = objects.read(after.id)
    if why_not_text(base) or why_not_text(now) or why_not_text(wanted):
        return None
    # A file on disk need not have the line ends that a checkout would give it.
    old_ending = _only_line_ending(base)
    new_ending = _only_line_ending(now)
    if old_ending and new_ending and _only_line_ending(wanted) == old_ending:
        base = base.replace(old_ending, new_ending)
        wanted = wanted.replace(old_ending, new_ending)
    return Versions(base, now, wanted)


def _only_line_ending(data: bytes) -> bytes | None:
    """None for a file that has both kinds, or neither."""
    if b"\r\n" not in data:
        return b"\n" if b"\n" in data else None
    return b"\r\n" if data.count(b"\r\n") == data.count(b"\n") else None
