"""Snapshots of a folder. A file is read again only if its status on disk has changed."""

import os
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Set
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct, msgpack

from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.substrate.git.isolated import names
from lumi_actors.substrate.git.objects import EMPTY_TREE, PIECE_BYTES
from lumi_actors.substrate.git.trees import Entry, Trees

MAX_FILES = 500_000
MAX_NEW_BYTES = 4_000_000_000
_WORTH_NOTING = 200  # written files; fewer are read again sooner than all stamps are saved
_UNKNOWN = 0
_KINDS = (stat.S_IFREG, stat.S_IFLNK)

Status = tuple[str, os.stat_result | None]  # None if it cannot be had


class _SavedScan(Struct):
    tree: str
    paths: bytes  # of the tree's files, each ended by a NUL
    stamps: list[int]


class _Memory(NamedTuple):
    tree: str
    stamps: dict[str, int]


class _Link(NamedTuple):
    inode: int
    stamp: int


class Scanner:
    """What it remembers is only a cache, kept on disk so that an idle lane holds none of it."""

    def __init__(self, trees: Trees, folder: Path, memory: Path, name: str) -> None:
        self._trees = trees
        self._folder = folder
        self._memory = memory
        self._name = name
        self._links: dict[str, _Link] = {}  # the files that have other names too
        self.file_count = 0  # at the last scan

    @property
    def has_memory(self) -> bool:
        """It is taken away when a saved object turns out to be damaged."""
        return self._memory.exists()

    @property
    def has_links(self) -> bool:
        return bool(self._links)

    def remembers(self, tree: str) -> bool:
        """Whether this is the tree of the last scan, and is still stored."""
        saved = self._read_saved()
        return saved is not None and saved.tree == tree

    def known(self, tree: str | None = None) -> set[str]:
        """The files of this tree, or of the last scan."""
        return set(self._brought_to(self._read_memory(), tree).stamps)

    def scan(self, paths: set[str], last: str | None = None) -> tuple[str, set[str]]:
        """The tree of these paths, and those of them that are too large, too deep or unreadable.

        Such a file keeps its content in `last`, or in the last scan: unreadable is not deleted.
        """
        if len(paths) > MAX_FILES:
            raise Failed(
                f"{self._folder} has {len(paths):,} files, and a snapshot takes {MAX_FILES:,}."
                " Add to .gitignore, or choose a smaller folder with -C."
            )
        too_deep = set(filter(disk.is_too_deep, paths))
        tree, skipped = self.take(self._statuses(paths - too_deep), last)
        return tree, skipped | set(map(_cut_short, too_deep))

    def take(self, statuses: Iterable[Status], last: str | None = None) -> tuple[str, set[str]]:
        """As `scan`, for a caller that is walking the folder anyway."""
        saved = self._read_memory()
        memory = self._brought_to(saved, last)
        now = time.time_ns()
        stamps = {}
        stale = {}
        self._links = {}
        for path, found in statuses:
            stamp = _stamp(found, now)
            stamps[path] = stamp
            if stamp == _UNKNOWN or stamp != memory.stamps.get(path):
                stale[path] = found
            if found and found.st_nlink > 1:
                self._links[path] = _Link(found.st_ino, stamp)
        changed, skipped = self._store_all(stale)
        for path in skipped:
            del stamps[path]
            stamps |= {path: _UNKNOWN} if path in memory.stamps else {}
        changed |= dict.fromkeys(memory.stamps.keys() - stamps.keys())
        tree = self._trees.edit(memory.tree, changed)
        self.file_count = len(stamps)
        if changed or tree != saved.tree or not self.has_memory:
            self._save(_Memory(tree, stamps))
        return tree, skipped

    def rescan(self, tree: str, paths: Set[str]) -> tuple[str, set[str]]:
        """`tree` with these paths read again, and those that were skipped. It uses no stamps."""
        now = time.time_ns()
        statuses = dict(self._statuses(paths))
        changed, skipped = self._store_all(statuses)
        changed |= dict.fromkeys(paths - statuses.keys())
        for path in paths & self._links.keys():
            found = statuses.get(path)
            if found and found.st_nlink > 1:
                self._links[path] = _Link(found.st_ino, _stamp(found, now))
            else:
                del self._links[path]
        return self._trees.edit(tree, changed), skipped

    def changed_since(self, tree: str, moment: int) -> Iterator[str]:
        """The files of this tree that may have, by their status."""
        for path in self.known(tree):
            found = self._status(path)
            if found and disk.is_too_fresh(found.st_ctime_ns, moment):
                yield path

    def changed_links(self) -> list[str]:
        """A write under one name of a file is reported for no other."""
        now = time.time_ns()
        return [
            path
            for path, link in self._links.items()
            if link.stamp == _UNKNOWN or link.stamp != _stamp(self._status(path), now)
        ]

    def has_new_link(self, paths: Iterable[str]) -> bool:
        """If so, only a scan can find the file's other names."""
        for path in paths:
            found = self._status(path)
            if found and stat.S_IFMT(found.st_mode) in _KINDS and found.st_nlink > 1:
                link = self._links.get(path)
                if not (link and link.inode == found.st_ino):
                    return True
        return False

    def wrote(self, tree: str, paths: Collection[str]) -> None:
        """Notes that these paths were just made to match the tree, so no scan need read them."""
        if len(paths) < _WORTH_NOTING:
            return
        stamps = self._brought_to(self._read_memory(), tree).stamps
        now = time.time_ns()
        for path in stamps.keys() & paths:
            stamps[path] = _stamp(self._status(path), now)
        self._save(_Memory(tree, stamps))

    def _status(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(f"{self._folder}/{path}")
        except OSError:
            return None

    def _store_all(
        self, files: dict[str, os.stat_result | None]
    ) -> tuple[dict[str, Entry | None], set[str]]:
        """Returns what it has stored, and the paths that it could not."""
        sizes = (found.st_size for found in files.values() if found)
        size = sum(each for each in sizes if each <= disk.MAX_FILE_BYTES)
        if size > MAX_NEW_BYTES:
            raise Failed(
                f"{self._folder} has {size / 1e9:.1f} GB of files to save, and a snapshot takes"
                f" {MAX_NEW_BYTES / 1e9:.0f} GB. Add to .gitignore, or choose a smaller folder."
            )
        stored = {}
        skipped = set()
        for path in files:
            try:
                stored[path] = store(self._trees, os.path.join(self._folder, path))
            except (PermissionError, FileNotFoundError, Refused):
                skipped.add(path)
        return stored, skipped

    def _statuses(self, paths: Iterable[str]) -> Iterator[Status]:
        """Of those that are files or links, below real folders, and spelled as on the disk."""
        root = f"{self._folder}/"

        @cache
        def names_in(folder: str) -> Set[str]:
            above, _, name = folder.rpartition("/")
            if folder and not (name in names_in(above) and disk.is_folder(root + folder)):
                return set()
            try:
                return set(os.listdir(root + folder))
            except (FileNotFoundError, NotADirectoryError):  # just now
                return set()

        for path in paths:
            folder, _, name = path.rpartition("/")
            try:
                found = name in names_in(folder) and disk.status(root + path)
            except PermissionError:
                yield path, None
            else:
                if found and stat.S_IFMT(found.st_mode) in _KINDS:
                    yield path, found

    def _save(self, memory: _Memory) -> None:
        self._trees.objects.pin(f"scans/{self._name}", memory.tree)
        paths = os.fsencode("\0".join([*memory.stamps, ""]))
        saved = _SavedScan(memory.tree, paths, list(memory.stamps.values()))
        replace_file(self._memory, msgpack.encode(saved))

    def _brought_to(self, memory: _Memory, tree: str | None) -> _Memory:
        """What has changed since it was saved has no stamp."""
        if tree is None:
            return memory
        for path, _, after in self._trees.changes(memory.tree, tree):
            if after:
                memory.stamps[path] = _UNKNOWN
            else:
                memory.stamps.pop(path, None)
        return _Memory(tree, memory.stamps)

    def _read_memory(self) -> _Memory:
        saved = self._read_saved()
        paths = names(saved.paths) if saved else []
        if saved is None or len(paths) != len(saved.stamps):
            return _Memory(EMPTY_TREE, {})
        return _Memory(saved.tree, dict(zip(paths, saved.stamps, strict=True)))

    def _read_saved(self) -> _SavedScan | None:
        try:
            saved = msgpack.decode(self._memory.read_bytes(), type=_SavedScan)
            self._trees.children(saved.tree)  # it may have gone with the repository
        except (FileNotFoundError, msgspec.DecodeError, Failed):
            return None
        return saved


def _cut_short(path: str) -> str:
    """Its first part that is too deep, which stands for all that lies below."""
    return "/".join(path.split("/")[: disk.MAX_DEPTH + 1])


def fingerprint(root: Path, ignored: Set[str], as_of: int) -> int | None:
    """Differs after any change to what is not ignored. None if one came too near to `as_of`.

    For where no watcher works. It costs half of a scan, and most commands change nothing.
    """
    folders = [""]
    times = [root.stat().st_ctime_ns]
    try:
        while folders:
            prefix = folders.pop()
            with disk.entries(f"{root}/{prefix}") as entries:
                for entry in entries:
                    path = prefix + entry.name
                    if path not in ignored:
                        times.append(entry.stat(follow_symlinks=False).st_ctime_ns)
                        if entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                            folders.append(f"{path}/")
    except OSError:
        return None
    return None if disk.is_too_fresh(max(times), as_of) else hash(tuple(times))


def _stamp(found: os.stat_result | None, now: int) -> int:
    if not found or disk.is_too_fresh(found.st_ctime_ns, now):
        return _UNKNOWN
    return hash((found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino))


def store(trees: Trees, path: Path | str) -> Entry | None:
    """Saves the file that is at this path now."""
    found = disk.status(path)
    if found and stat.S_ISREG(found.st_mode) and found.st_size > PIECE_BYTES:
        disk.refuse_if_too_large(path, found)
        return Entry(f"{found.st_mode:o}", trees.objects.write_file(path))
    content = disk.load_found(path, found) if found else None
    return Entry(content[0], trees.objects.write(content[1])) if content else None
