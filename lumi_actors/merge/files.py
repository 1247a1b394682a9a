"""Merging a set of changed files with a target that has changed too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from lumi_actors.merge.file_kinds import Unmergeable
from lumi_actors.merge.folders import IN_THE_WAY, Files, follow_renames
from lumi_actors.merge.moves import contested_moves
from lumi_actors.messages.host import FOLDER, SYMLINK
from lumi_actors.messages.merging import Collision, Join
from lumi_actors.messages.text import plain
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.git.objects import EMPTY_TREE, Objects
from lumi_actors.substrate.git.trees import Change, Entry, Trees

_DELETED = (
    "you deleted it, and they have changed it. If you moved its content, take their change along"
)


class MergeRules(NamedTuple):
    allow_checked: bool  # joins
    is_protected: Callable[[str], bool]  # from lanes, so that no such file follows its folder


class MergedFile(NamedTuple):
    entry: Entry | None
    joins: tuple[Join, ...] = ()
    collisions: tuple[Collision, ...] = ()


class Unmerged(NamedTuple):
    """A change of which no part could be made."""

    change: Change
    reason: str


@dataclass
class Merged:
    changes: list[Change] = field(default_factory=list)  # to the target, less what conflicts
    joins: list[Join] = field(default_factory=list)
    collisions: dict[str, tuple[Collision, ...]] = field(default_factory=dict)
    unmerged: list[Unmerged] = field(default_factory=list)

    def add(self, path: str, current: Entry | None, file: MergedFile) -> None:
        self.joins += file.joins
        if file.collisions:
            self.collisions[path] = file.collisions
        if file.entry != current:
            self.changes.append(Change(path, current, file.entry))

    @property
    def conflicts(self) -> list[str]:
        return sorted([*self.collisions, *(each.change.path for each in self.unmerged)])

    @property
    def files(self) -> dict[str, Entry | None]:
        return {change.path: change.after for change in self.changes}


@dataclass(frozen=True)
class TreeFiles:
    """A stored tree, to merge with."""

    trees: Trees
    tree: str

    def current(self, path: str) -> Entry | None:
        return self.trees.file(self.tree, path)

    def snapshot(self) -> str:
        return self.tree

    def blocked(self, changes: Sequence[Change]) -> dict[str, str]:
        going = {change.path for change in changes if not change.after}
        new = [change.path for change in changes if change.after and not change.before]
        return {path: IN_THE_WAY for path in new if not going.issuperset(self._in_the_way(path))}

    def _in_the_way(self, path: str) -> list[str]:
        entry = self.trees.find(self.tree, path)
        if entry and entry.mode == FOLDER:
            return [file.path for file in self.trees.changes(EMPTY_TREE, entry.id, f"{path}/")]
        return [parent for parent in disk.parents(path) if self.current(parent)]


def merge_files(
    trees: Trees, base: str, changes: Sequence[Change], target: Files, rules: MergeRules
) -> Merged:
    """What these changes to the tree `base` come to in the target."""
    followed, joins = follow_renames(trees, base, changes, target, rules.is_protected)
    merged = Merged(joins=joins)
    settled = set()
    for deletion, addition in contested_moves(trees.objects, followed, target):
        settled.update(
            _take_along(
                objects=trees.objects,
                deletion=deletion,
                addition=addition,
                target=target,
                rules=rules,
                merged=merged,
            )
        )
    for change in followed:
        if change.path in settled:
            continue
        current = target.current(change.path)
        try:
            file = _merge_file(trees.objects, change, current, rules.allow_checked)
        except Unmergeable as reason:
            merged.unmerged.append(Unmerged(change, str(reason)))
        else:
            merged.add(change.path, current, file)
    merged.changes.sort(key=lambda change: change.path)
    blocked = target.blocked(merged.changes)
    merged.unmerged += [Unmerged(c, blocked[c.path]) for c in merged.changes if c.path in blocked]
    merged.changes = [change for change in merged.changes if change.path not in blocked]
    return merged


def _take_along(
    objects: Objects,
    deletion: Change,
    addition: Change,
    target: Files,
    rules: MergeRules,
    merged: Merged,
) -> list[str]:
    """A file that the lane has moved gets what others did to it. Returns the paths dealt with."""
    current = target.current(deletion.path)
    if target.current(addition.path) or rules.is_protected(deletion.path):
        return []
    if not current:
        merged.unmerged.append(Unmerged(deletion, "it was deleted or moved"))
        return [deletion.path]
    edit = Change(addition.path, deletion.before, addition.after)
    try:
        file = _merge_file(objects, edit, current, rules.allow_checked)
    except Unmergeable:
        return []
    merged.add(deletion.path, current, MergedFile(None))
    merged.add(addition.path, None, file)
    return [deletion.path, addition.path]


def _merge_file(
    objects: Objects, change: Change, current: Entry | None, allow_checked: bool
) -> MergedFile:
    path, base, wanted = change
    if current in (base, wanted):
        return MergedFile(wanted)
    if not current:
        raise Unmergeable("it was deleted or moved")
    if not wanted:
        raise Unmergeable(_DELETED)
    base = base or Entry(current.mode, objects.write(b""))
    if SYMLINK in (base.mode, wanted.mode, current.mode):
        raise Unmergeable("it is a symbolic link")
    mode = wanted.mode if current.mode == base.mode else current.mode
    if wanted.id in (base.id, current.id):
        return MergedFile(Entry(mode, current.id))
    if current.id == base.id:
        return MergedFile(Entry(mode, wanted.id))
    return _merge_content(objects, path, mode, (base.id, current.id, wanted.id), allow_checked)


@lru_cache(maxsize=1024)  # a merge is worked out to be checked, and again to land
def _merge_content(
    objects: Objects, path: str, mode: str, blobs: tuple[str, str, str], allow_checked: bool
) -> MergedFile:
    from lumi_actors.merge.ladder import merge_text  # slow to import, and most tasks need none

    base, current, wanted = map(objects.read, blobs)
    text = merge_text(plain(path), base, current, wanted, allow_checked=allow_checked)
    return MergedFile(Entry(mode, objects.write(text.data)), text.joins, text.collisions)
