"""What no snapshot holds in a folder that is renamed: ignored files, and a nested `.git`.

They go along, as with `mv`, unless that would bring a secret into sight.
"""

import tempfile
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lumi_actors.merge.folders import new_name
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import plain, some
from lumi_actors.substrate.fs import disk, spelling
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.fs.survey import is_cache, survey
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.trees import Change, Trees

_RULES = ".gitignore"


class Move(NamedTuple):
    old: str
    new: str


@dataclass
class Leftovers:
    moves: list[Move] = field(default_factory=list)
    kept_back: list[Move] = field(default_factory=list)  # ignored or protected only where they are

    def notes(self) -> Iterator[str]:
        moved = [plain(move.new) for move in self.moves if not is_cache(move.new)]
        if moved:
            yield f"Untracked, and following its folder: {some(moved, 8)}."
        if self.kept_back:
            names = some([f"{plain(old)} (not to {plain(new)})" for old, new in self.kept_back], 8)
            yield f"Left behind, since your ignore files would no longer cover it: {names}."


def renamed_folders(root: Path, trees: Trees, changes: Sequence[Change]) -> dict[str, str]:
    """The new folder in which most of the deleted files of each folder turn up."""
    deleted = {path: before for path, before, after in changes if not after}
    added = {path: after for path, before, after in changes if not before}
    if not (deleted and added):
        return {}
    new_folders = {each for each in disk.folders_of(added) if not disk.has_folder(root, each)}
    if not new_folders:
        return {}
    before = trees.edit(EMPTY_TREE, deleted)
    after = trees.edit(EMPTY_TREE, added)
    renames: dict[str, str] = {}
    for folder in sorted(disk.folders_of(deleted)):  # each before those inside it
        name = _inherited(folder, renames)
        if not (name and trees.find(after, name)):
            name = new_name(trees, before, after, folder) or ""
        if name in new_folders:
            renames[folder] = name
    return renames


class LeftoverPlanner:
    def __init__(self, places: Places, trees: Trees, snapshot: str, left_out: Set[str]) -> None:
        self._places = places
        self._root = places.workspace
        self._trees = trees
        self._snapshot = snapshot
        self._left_out = left_out

    def plan(self, changes: Sequence[Change], renames: Mapping[str, str]) -> Leftovers:
        """`renames` has only folders that are gone afterwards."""
        written = {change.path for change in changes}
        written |= disk.folders_of(written)
        moves = []
        for folder in renames:
            if renames.keys().isdisjoint(disk.parents(folder)):
                moves += [Move(path, _inherited(path, renames)) for path in self._inside(folder)]
        moves = [move for move in moves if written.isdisjoint(move)]
        exposed = self._unignored(moves, changes) | self._unprotected(moves)
        return Leftovers(
            moves=[move for move in moves if move not in exposed],
            kept_back=[move for move in moves if move in exposed],
        )

    def _inside(self, top: str) -> Iterator[str]:
        ahead = [top] if spelling.is_as_listed(self._root, top) else []
        while ahead:
            folder = ahead.pop()
            children = disk.children(self._root / folder)
            if not children:
                yield folder
            for name, is_folder in sorted(children.items()):
                path = f"{folder}/{name}"
                is_left_out = name == ".git" or disk.is_among(path, self._left_out)
                is_left_out = is_left_out or disk.is_too_deep(path)
                if is_left_out and not self._trees.find(self._snapshot, path):
                    yield path
                elif is_folder:
                    ahead.append(path)

    def _unignored(self, moves: Sequence[Move], changes: Sequence[Change]) -> set[Move]:
        """Git is asked about empty stand-ins, under the rules as the changes leave them."""
        doubtful = [move for move in moves if _may_be_secret(move.old)]
        if not doubtful:
            return set()
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            for move in doubtful:
                inner = "inner" if disk.is_folder(self._root / move.old) else ""
                for path in move:
                    _put(scratch / path / inner, b"")
            folders = disk.folders_of(path for move in doubtful for path in move)
            for path, rules in self._rules_in({"", *folders}, changes):
                _put(scratch / path, rules)
            ignored = survey(self._places, scratch).ignored
        return {
            move
            for move in doubtful
            if disk.is_among(move.old, ignored) and not disk.is_among(move.new, ignored)
        }

    def _rules_in(
        self, folders: Set[str], changes: Sequence[Change]
    ) -> Iterator[tuple[str, bytes]]:
        changed = {change.path: change.after for change in changes}
        for folder in folders:
            path = f"{folder}/{_RULES}".removeprefix("/")
            entry = changed.get(path, self._trees.file(self._snapshot, path))
            if entry:
                yield path, self._trees.objects.read(entry.id)

    def _unprotected(self, moves: Sequence[Move]) -> set[Move]:
        rules = IgnoreRules(self._root)

        def loses_protection(move: Move) -> bool:
            top = self._root / move.old
            files = disk.walk(top) if disk.is_folder(top) else [top]
            rests = (str(file).removeprefix(str(top)) for file in files)
            return any(rules.hide(move.old + r) and not rules.hide(move.new + r) for r in rests)

        return set(filter(loses_protection, moves))


def _inherited(path: str, renames: Mapping[str, str]) -> str:
    """Its path under the nearest renamed folder, or nothing."""
    for parent in reversed(disk.parents(path)):
        if parent in renames:
            return renames[parent] + path.removeprefix(parent)
    return ""


def _may_be_secret(path: str) -> bool:
    return not (path.endswith("/.git") or is_cache(path))


def _put(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
