"""Snapshots of a folder. A file is read again only if its status on disk has changed."""

import os
import stat
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct, msgpack

from lumi_actors.host_bridge import disk
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.substrate.files import replace_file
from lumi_actors.substrate.objects import EMPTY_TREE
from lumi_actors.substrate.trees import Entry, Trees

MAX_FILES = 500_000
_UNKNOWN = 0


class _Memory(Struct):
    tree: str = EMPTY_TREE
    stamps: dict[bytes, int] = {}  # one for each file of the tree


class Scanner:
    """What it remembers is only a cache, kept on disk so that an idle lane holds none of it."""

    def __init__(self, trees: Trees, folder: Path, memory: Path) -> None:
        self._trees, self._folder, self._memory = trees, folder, memory

    def known(self) -> set[str]:
        return set(map(os.fsdecode, self._load().stamps))

    def scan(self, paths: set[str]) -> tuple[str, set[str]]:
        """The tree of these paths, and those of them that are too large or unreadable.

        Such a file keeps its last known content: unreadable is not the same as deleted.
        """
        if len(paths) > MAX_FILES:
            raise Failed(
                f"{self._folder} has {len(paths):,} files, and lanes take {MAX_FILES:,} at most."
                " Add to .gitignore, or choose a smaller folder with -C."
            )
        memory, stamps, skipped = self._load(), {}, set()
        changed: dict[str, Entry | None] = {}

        @cache
        def is_real(folder: str) -> bool:
            above = folder.rpartition("/")[0]
            return not folder or (is_real(above) and disk.is_folder(self._folder / folder))

        for path in paths:
            key = os.fsencode(path)
            try:
                stamp = self._stamp(path) if is_real(path.rpartition("/")[0]) else None
                if stamp is None:
                    continue
                if stamp == _UNKNOWN or stamp != memory.stamps.get(key):
                    changed[path] = store(self._trees, self._folder / path)
                stamps[key] = stamp
            except (PermissionError, FileNotFoundError, Refused):
                skipped.add(path)
                if key in memory.stamps:
                    stamps[key] = _UNKNOWN
        changed |= dict.fromkeys(map(os.fsdecode, memory.stamps.keys() - stamps.keys()))
        tree = self._trees.edit(memory.tree, changed)
        if changed:
            replace_file(self._memory, msgpack.encode(_Memory(tree, stamps)))
        return tree, skipped

    def wrote(self, tree: str, paths: Iterable[str]) -> None:
        """Notes that these paths were just made to match the tree."""
        stamps = self._load().stamps
        for path in paths:
            if self._trees.file(tree, path):
                stamps[os.fsencode(path)] = self._stamp(path) or _UNKNOWN
            else:
                stamps.pop(os.fsencode(path), None)
        replace_file(self._memory, msgpack.encode(_Memory(tree, stamps)))

    def _stamp(self, path: str) -> int | None:
        found = disk.status(f"{self._folder}/{path}")
        if not (found and (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode))):
            return None
        # A second write within one tick of the file system's clock would leave no trace.
        tick = 20_000_000 if found.st_ctime_ns % 1_000_000_000 else 2_000_000_000
        if time.time_ns() - found.st_ctime_ns < tick:
            return _UNKNOWN
        return hash((found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino))

    def _load(self) -> _Memory:
        try:
            return msgpack.decode(self._memory.read_bytes(), type=_Memory)
        except (FileNotFoundError, msgspec.DecodeError):
            return _Memory()


def store(trees: Trees, path: Path) -> Entry | None:
    """Saves the file that is at this path now."""
    content = disk.load(path)
    return Entry(content[0], trees.objects.write(content[1])) if content else None
