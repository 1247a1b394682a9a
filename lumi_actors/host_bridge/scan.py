"""Snapshots of a folder. A file is read again only if its status on disk has changed."""

import os
import stat
import time
from collections.abc import Iterable, Set
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct, msgpack

from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.substrate import disk
from lumi_actors.substrate.files import replace_file
from lumi_actors.substrate.objects import EMPTY_TREE
from lumi_actors.substrate.trees import Entry, Trees

MAX_FILES, MAX_NEW_BYTES = 500_000, 4_000_000_000
_UNKNOWN = 0


class _Memory(Struct):
    tree: str = EMPTY_TREE
    stamps: dict[bytes, int] = {}  # one for each file of the tree


class Scanner:
    """What it remembers is only a cache, kept on disk so that an idle lane holds none of it."""

    def __init__(self, trees: Trees, folder: Path, memory: Path, name: str) -> None:
        self._trees, self._folder, self._memory, self._name = trees, folder, memory, name

    def known(self) -> set[str]:
        return set(map(os.fsdecode, self._load().stamps))

    def scan(self, paths: set[str]) -> tuple[str, set[str]]:
        """The tree of these paths, and those of them that are too large or unreadable.

        Such a file keeps its last known content: unreadable is not the same as deleted.
        """
        if len(paths) > MAX_FILES:
            raise Failed(
                f"{self._folder} has {len(paths):,} files, and a snapshot takes {MAX_FILES:,}."
                " Add to .gitignore, or choose a smaller folder with -C."
            )
        memory, stamps, skipped = self._load(), {}, set()
        changed: dict[str, Entry | None] = {}

        @cache
        def is_real(folder: str) -> bool:
            above = folder.rpartition("/")[0]
            return not folder or (is_real(above) and disk.is_folder(self._folder / folder))

        stale, size = [], 0
        for path in paths:
            key = os.fsencode(path)
            try:
                found = self._status(path) if is_real(path.rpartition("/")[0]) else None
            except PermissionError:
                stale.append(path)
                continue
            if found:
                stamps[key] = _stamp(found)
                if stamps[key] == _UNKNOWN or stamps[key] != memory.stamps.get(key):
                    stale.append(path)
                    size += found.st_size if found.st_size <= disk.MAX_FILE_BYTES else 0
        if size > MAX_NEW_BYTES:
            raise Failed(
                f"{self._folder} has {size / 1e9:.1f} GB of files to save, and a snapshot takes"
                f" {MAX_NEW_BYTES / 1e9:.0f} GB. Add to .gitignore, or choose a smaller folder."
            )
        for path in stale:
            try:
                changed[path] = store(self._trees, self._folder / path)
            except (PermissionError, FileNotFoundError, Refused):
                skipped.add(path)
                stamps.pop(key := os.fsencode(path), None)
                stamps |= {key: _UNKNOWN} if key in memory.stamps else {}
        changed |= dict.fromkeys(map(os.fsdecode, memory.stamps.keys() - stamps.keys()))
        tree = self._trees.edit(memory.tree, changed)
        if changed:
            self._save(_Memory(tree, stamps))
        return tree, skipped

    def wrote(self, tree: str, paths: Iterable[str]) -> None:
        """Notes that these paths were just made to match the tree."""
        stamps = self._load().stamps
        for path in paths:
            if self._trees.file(tree, path):
                found = self._status(path)
                stamps[os.fsencode(path)] = _stamp(found) if found else _UNKNOWN
            else:
                stamps.pop(os.fsencode(path), None)
        self._save(_Memory(tree, stamps))

    def _status(self, path: str) -> os.stat_result | None:
        found = disk.status(f"{self._folder}/{path}")
        return (
            found if found and stat.S_IFMT(found.st_mode) in (stat.S_IFREG, stat.S_IFLNK) else None
        )

    def _save(self, memory: _Memory) -> None:
        self._trees.objects.pin(f"scans/{self._name}", memory.tree)
        replace_file(self._memory, msgpack.encode(memory))

    def _load(self) -> _Memory:
        try:
            memory = msgpack.decode(self._memory.read_bytes(), type=_Memory)
            self._trees.children(memory.tree)  # it may have gone with the repository
        except (FileNotFoundError, msgspec.DecodeError, Failed):
            return _Memory()
        return memory


def fingerprint(root: Path, ignored: Set[str], as_of: int) -> int | None:
    """Differs after any change to what is not ignored. None if one came too near to `as_of`.

    It costs half of a scan and starts no Git, and most commands change nothing.
    """
    folders, times = [""], [root.stat().st_ctime_ns]
    try:
        while folders:
            with os.scandir(f"{root}/{(prefix := folders.pop())}") as entries:
                for entry in entries:
                    if (path := prefix + entry.name) not in ignored:
                        times.append(entry.stat(follow_symlinks=False).st_ctime_ns)
                        if entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                            folders.append(f"{path}/")
    except OSError:
        return None
    return None if _is_too_fresh(max(times), as_of) else hash(tuple(times))


def _is_too_fresh(changed: int, now: int) -> bool:
    """A second write within one tick of the file system's clock would leave no trace."""
    return now - changed < (20_000_000 if changed % 1_000_000_000 else 2_000_000_000)


def _stamp(found: os.stat_result) -> int:
    if _is_too_fresh(found.st_ctime_ns, time.time_ns()):
        return _UNKNOWN
    return hash((found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino))


def store(trees: Trees, path: Path) -> Entry | None:
    """Saves the file that is at this path now."""
    content = disk.load(path)
    return Entry(content[0], trees.objects.write(content[1])) if content else None
