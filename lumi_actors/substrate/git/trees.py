"""Immutable trees of files in the shadow repository. A change costs only the path it touches."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lumi_actors.messages.events import Sides
from lumi_actors.messages.host import FOLDER, MAX_SIDES, REGULAR
from lumi_actors.messages.text import plain
from lumi_actors.substrate.git.objects import EMPTY_TREE, Objects

_RECORD = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)
_CACHED_ENTRIES = 120_000  # in each of two generations; 256 lanes need about as many
_ENTRIES_PER_TREE = 10  # what an empty one costs


class Entry(NamedTuple):
    mode: str
    id: str


class Change(NamedTuple):
    path: str
    before: Entry | None
    after: Entry | None


class Trees:
    def __init__(self, folder: Path) -> None:
        self.objects = Objects(folder)
        self._known: dict[str, Mapping[str, Entry]] = {}
        self._known_earlier: dict[str, Mapping[str, Entry]] = {}
        self._room = _CACHED_ENTRIES

    def children(self, tree: str) -> Mapping[str, Entry]:
        known = self._known.get(tree)
        if known is None:
            known = self._known_earlier.get(tree) or self._read(tree)
            self._remember(tree, known)
        return known

    def find(self, tree: str, path: str) -> Entry | None:
        """The file or folder at a path."""
        entry: Entry | None = Entry(FOLDER, tree)
        for name in filter(None, path.split("/")):
            entry = self.children(entry.id).get(name) if entry and entry.mode == FOLDER else None
        return entry

    def file(self, tree: str, path: str) -> Entry | None:
        return _file(self.find(tree, path))

    def folder(self, tree: str, path: str) -> str | None:
        entry = self.find(tree, path)
        return entry.id if entry and entry.mode == FOLDER else None

    def edit(self, tree: str, files: Mapping[str, Entry | None]) -> str:
        """The tree with these files set or, for None, removed. Emptied folders go too."""
        if not files:
            return tree
        children = dict(self.children(tree))
        deeper = defaultdict[str, dict[str, Entry | None]](dict)
        for path, entry in files.items():
            name, _, rest = path.partition("/")
            if rest:
                deeper[name][rest] = entry
            elif entry:
                children[name] = entry
            elif _file(children.get(name)):
                del children[name]
        for name, inside in deeper.items():
            folder = self.edit(_folder(children.get(name)), inside)
            if folder != EMPTY_TREE:
                children[name] = Entry(FOLDER, folder)
            elif not _file(children.get(name)):
                children.pop(name, None)
        differences = children.items() ^ self.children(tree).items()
        return self._rewrite(tree, children, {n for n, _ in differences}) if differences else tree

    def bundle(self, trees: Mapping[str, str], blobs: Mapping[str, str]) -> str:
        """One tree that holds these under their names."""
        folders = {name: Entry(FOLDER, tree) for name, tree in trees.items()}
        files = {name: Entry(REGULAR, blob) for name, blob in blobs.items()}
        return self.objects.write(_records(folders | files), "tree")

    def changes(self, old: str, new: str, prefix: str = "") -> Iterator[Change]:
        if old == new:
            return
        before = self.children(old)
        after = self.children(new)
        for name in sorted({name for name, _ in before.items() ^ after.items()}):
            was = before.get(name)
            now = after.get(name)
            if _file(was) != _file(now):
                yield Change(prefix + name, _file(was), _file(now))
            yield from self.changes(_folder(was), _folder(now), f"{prefix}{name}/")

    def _read(self, tree: str) -> Mapping[str, Entry]:
        records = _RECORD.findall(self.objects.read(tree))
        return {os.fsdecode(name): Entry(mode.decode(), raw.hex()) for mode, name, raw in records}

    def _rewrite(self, tree: str, children: Mapping[str, Entry], names: set[str]) -> str:
        """Most edits give one name new content, which need not cost a large folder's size."""
        name = names.pop()
        old = self.children(tree).get(name)
        new = children.get(name)
        if old and new and old.mode == new.mode and not names:
            before, *after = self.objects.read(tree).split(_record(name, old))
            if len(after) == 1:
                return self._store(before + _record(name, new) + after[0], children)
        return self._store(_records(children), children)

    def _store(self, records: bytes, children: Mapping[str, Entry]) -> str:
        tree = self.objects.write(records, "tree")
        self._remember(tree, children)
        return tree

    def _remember(self, tree: str, children: Mapping[str, Entry]) -> None:
        if self._room <= 0:  # all at once, which is safe between threads
            self._room = _CACHED_ENTRIES
            self._known_earlier = self._known
            self._known = {}
        self._room -= len(children) + _ENTRIES_PER_TREE
        self._known[tree] = children


def _records(children: Mapping[str, Entry]) -> bytes:
    def order(name: str) -> bytes:  # as Git sorts
        return os.fsencode(f"{name}/" if children[name].mode == FOLDER else name)

    return b"".join(_record(name, children[name]) for name in sorted(children, key=order))


def _record(name: str, entry: Entry) -> bytes:
    return b"%s %s\0%s" % (entry.mode.encode(), os.fsencode(name), bytes.fromhex(entry.id))


def _file(entry: Entry | None) -> Entry | None:
    return entry if entry and entry.mode != FOLDER else None


def _folder(entry: Entry | None) -> str:
    return entry.id if entry and entry.mode == FOLDER else EMPTY_TREE


def sides_of(changes: Sequence[Change]) -> tuple[Sides, ...]:
    return tuple(
        Sides(plain(path), before.id if before else None, after.id if after else None)
        for path, before, after in changes[:MAX_SIDES]
    )
