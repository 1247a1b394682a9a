"""Files that follow a folder which the other side has renamed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Protocol

from lumi_actors.messages.host import FOLDER
from lumi_actors.messages.merging import Join
from lumi_actors.messages.text import plain
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.trees import Change, Entry, Trees

IN_THE_WAY = "another file or folder is in its way"


class Files(Protocol):
    """What changes are merged with."""

    def current(self, path: str) -> Entry | None: ...

    def snapshot(self) -> str:
        """All of it as a tree, which may cost a scan."""

    def blocked(self, changes: Sequence[Change]) -> dict[str, str]:
        """New files whose place is taken, each with the reason."""


def follow_renames(
    trees: Trees,
    base: str,
    changes: Sequence[Change],
    target: Files,
    is_protected: Callable[[str], bool],
) -> tuple[list[Change], list[Join]]:
    """The changes to `base`, with each file in the folder where it now belongs."""
    result = {change.path: change for change in changes}
    joins = []
    for old, moved in _into_their_folders(trees, base, changes, target):
        if moved.path not in result and not is_protected(moved.path):
            del result[old]
            result[moved.path] = moved
            joins.append(_join(old, moved.path))
    for old, moved in _into_own_folders(trees, base, changes, target):
        if moved.path not in result and old not in result and not is_protected(old):
            result[old] = Change(old, moved.after, None)
            result[moved.path] = moved
            joins.append(_join(old, moved.path))
    return list(result.values()), joins


def _join(old: str, new: str) -> Join:
    return Join(plain(new), "safe", f"moved from {plain(old)} with its folder")


def _into_their_folders(
    trees: Trees, base: str, changes: Sequence[Change], target: Files
) -> Iterator[tuple[str, Change]]:
    """The lane's changes in folders that the target has renamed, each with its former path."""
    snapshot = cache(target.snapshot)

    @cache
    def renamed_to(folder: str) -> str | None:
        if any(target.current(file.path) for file in _files_in(trees, base, folder)):
            return None
        return new_name(trees, base, snapshot(), folder)

    for change in changes:
        folder = _nearest_folder(trees, base, change.path)
        renamed = renamed_to(folder) if folder and change.after else None
        if folder and renamed:
            path = renamed + change.path.removeprefix(folder)
            if not change.before or target.current(path):
                yield change.path, change._replace(path=path)


def _into_own_folders(
    trees: Trees, base: str, changes: Sequence[Change], target: Files
) -> Iterator[tuple[str, Change]]:
    """The target's new files in folders that the lane has renamed, each with its former path."""
    deleted = [change.path for change in changes if not change.after]
    if not deleted:
        return
    head = trees.edit(base, {change.path: change.after for change in changes})
    gone = {folder for folder in disk.folders_of(deleted) if not trees.find(head, folder)}
    if not gone:
        return
    renamed_to = cache(lambda folder: new_name(trees, base, head, folder))
    for path, before, after in trees.changes(base, target.snapshot()):
        folder = _nearest_folder(trees, base, path)
        renamed = renamed_to(folder) if folder in gone and not before else None
        if folder and renamed:
            yield path, Change(renamed + path.removeprefix(folder), None, after)


def new_name(trees: Trees, before: str, after: str, folder: str) -> str | None:
    """The one folder in which most of this one's files have turned up."""
    inside = {
        file.path.removeprefix(folder): file.after for file in _files_in(trees, before, folder)
    }
    votes = Counter[str]()
    unchanged = Counter[str]()
    for path, old, new in trees.changes(before, after):
        for parent in disk.parents(path) if new and not old else ():
            former = inside.get(path.removeprefix(parent))
            # In a folder that was there already, a name alone may be chance.
            if former and (former == new or not trees.find(before, parent)):
                votes[parent] += 1
            if former == new:
                unchanged[parent] += 1
    likely = [name for name, count in votes.items() if 2 * count > len(inside)]
    # Folders of one kind have the same names in them, and then only content tells them apart.
    most_unchanged = max((unchanged[name] for name in likely), default=0)
    winners = [name for name in likely if unchanged[name] == most_unchanged]
    return winners[0] if len(winners) == 1 else None


def _nearest_folder(trees: Trees, tree: str, path: str) -> str | None:
    for parent in reversed(disk.parents(path)):
        entry = trees.find(tree, parent)
        if entry and entry.mode == FOLDER:
            return parent
    return None


def _files_in(trees: Trees, tree: str, folder: str) -> Iterator[Change]:
    entry = trees.find(tree, folder)
    assert entry
    return trees.changes(EMPTY_TREE, entry.id, f"{folder}/")
