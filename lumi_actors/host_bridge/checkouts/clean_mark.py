"""A note that a checkout in the pool holds the files of one tree, and nothing else.

A borrower takes it away first of all, so none is there after a crash.
"""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec import DecodeError, Struct, msgpack

from lumi_actors.substrate.fs.files import replace_file


class CleanState(NamedTuple):
    tree: str
    file_count: int
    folders: set[str]
    cleared_at: int  # when the clearing began, by the clock that dates files


class _StoredMark(Struct):
    tree: str
    file_count: int
    cleared_at: int
    booted_at: float  # a loss of power can keep the mark, and take the files
    changed_at: dict[bytes, int]  # of each folder


def leave(file: Path, root: Path, state: CleanState) -> None:
    times = _times(root, map(os.fsencode, state.folders))
    mark = _StoredMark(state.tree, state.file_count, state.cleared_at, _booted_at(), times)
    replace_file(file, msgpack.encode(mark))


def take(file: Path, root: Path) -> CleanState | None:
    """None too if something has added or removed a file since, as a cleaner of disks may."""
    try:
        data = file.read_bytes()
        file.unlink()
        mark = msgpack.decode(data, type=_StoredMark)
        is_same_boot = abs(mark.booted_at - _booted_at()) < 1
        if not is_same_boot or mark.changed_at != _times(root, mark.changed_at):
            return None
    except (OSError, DecodeError):
        return None
    folders = set(map(os.fsdecode, mark.changed_at))
    return CleanState(mark.tree, mark.file_count, folders, mark.cleared_at)


def _times(root: Path, folders: Iterable[bytes]) -> dict[bytes, int]:
    prefix = bytes(root) + b"/"
    return {folder: os.lstat(prefix + folder).st_ctime_ns for folder in folders}


def _booted_at() -> float:
    """It also moves while the machine sleeps, which only costs a sweep."""
    return time.time() - time.monotonic()
