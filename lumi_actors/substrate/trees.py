"""Immutable trees of files in the shadow repository. A change costs only the path it touches."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lumi_actors.messages.events import Sides
from lumi_actors.messages.host import FOLDER, MAX_SIDES, REGULAR
from lumi_actors.messages.text import plain
from lumi_actors.substrate.objects import EMPTY_TREE, Objects

_RECORD = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)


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
        self.children = lru_cache(maxsize=256)(self._children)

    def find(self, tree: str, path: str) -> Entry | None:
        """The file or folder at a path."""
        entry: Entry | None = Entry(FOLDER, tree)
        for name in filter(None, path.split("/")):
            entry = self.children(entry.id).get(name) if entry and entry.mode == FOLDER else None
        return entry

    def file(self, tree: str, path: str) -> Entry | None:
        return _file(self.find(tree, path))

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
        return tree if children == self.children(tree) else self._write(children)

    def bundle(self, trees: Mapping[str, str], blobs: Mapping[str, str]) -> str:
        """One tree that holds these under their names."""
        folders = {name: Entry(FOLDER, tree) for name, tree in trees.items()}
        return self._write(folders | {name: Entry(REGULAR, blob) for name, blob in blobs.items()})

    def changes(self, old: str, new: str, prefix: str = "") -> Iterator[Change]:
        if old == new:
            return
        before, after = self.children(old), self.children(new)
        for name in sorted(before.keys() | after.keys()):
            was, now = before.get(name), after.get(name)
            if _file(was) != _file(now):
                yield Change(prefix + name, _file(was), _file(now))
            yield from self.changes(_folder(was), _folder(now), f"{prefix}{name}/")

    def _children(self, tree: str) -> Mapping[str, Entry]:
        records = _RECORD.findall(self.objects.read(tree))
        return {os.fsdecode(name): Entry(mode.decode(), raw.hex()) for mode, name, raw in records}

    def _write(self, children: Mapping[str, Entry]) -> str:
        records = {}
        for name, entry in children.items():
            raw = os.fsencode(name)
            order = raw + b"/" if entry.mode == FOLDER else raw  # as Git sorts
            records[order] = b"%s %s\0%s" % (entry.mode.encode(), raw, bytes.fromhex(entry.id))
        return self.objects.write(b"".join(records[order] for order in sorted(records)), "tree")


def _file(entry: Entry | None) -> Entry | None:
    return entry if entry and entry.mode != FOLDER else None


def _folder(entry: Entry | None) -> str:
    return entry.id if entry and entry.mode == FOLDER else EMPTY_TREE


def sides_of(changes: Sequence[Change]) -> tuple[Sides, ...]:
    return tuple(
        Sides(plain(path), before.id if before else None, after.id if after else None)
        for path, before, after in changes[:MAX_SIDES]
    )
