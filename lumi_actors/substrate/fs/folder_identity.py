"""What tells one folder from another, whatever their paths. Nothing is written in the folder."""

import contextlib
import ctypes
import os
import struct
import sys
from pathlib import Path

from msgspec import Struct

from lumi_actors.messages.text import plain

_MOST_LANDMARKS = 40
_GIT_LANDMARKS = (".git/description", ".git/config", ".git/info")  # which seldom change
# From statx(2).
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_STATX_BTIME_OFFSET = 80


class FolderIdentity(Struct, frozen=True):
    device: int  # it may change with a restart, so it identifies nothing by itself
    inode: int
    born: float | None  # which tells it from a later folder that was given its inode
    # When some of its entries were last changed. A move to another disk keeps only these.
    landmarks: dict[str, int]

    def is_same_folder(self, other: "FolderIdentity") -> bool:
        if self.inode != other.inode or self.born != other.born:
            return False
        return self.born is not None or self.kept_landmarks(other) > 0

    def kept_landmarks(self, later: "FolderIdentity") -> int:
        return len(self.landmarks.items() & later.landmarks.items())


def identity_of(folder: Path) -> FolderIdentity | None:
    """None if no folder can be read there."""
    try:
        status = folder.stat()
        names = sorted(os.listdir(folder))[:_MOST_LANDMARKS]
    except OSError:
        return None
    landmarks = {}
    for name in (*names, *_GIT_LANDMARKS):
        with contextlib.suppress(OSError):
            landmarks[plain(name)] = (folder / name).lstat().st_mtime_ns
    return FolderIdentity(status.st_dev, status.st_ino, birth_time(folder, status), landmarks)


def birth_time(place: Path, status: os.stat_result) -> float | None:
    return getattr(status, "st_birthtime", None) or _birth_on_linux(place)


def _birth_on_linux(folder: Path) -> float | None:
    """Python's own `stat` does not ask for it there. Not every disk keeps it."""
    statx = getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
    answer = ctypes.create_string_buffer(_STATX_BYTES)
    if statx is None or statx(_AT_FDCWD, bytes(folder), 0, _STATX_BTIME, answer) != 0:
        return None
    (given,) = struct.unpack_from("I", answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, _STATX_BTIME_OFFSET)
    return float(seconds + nanoseconds / 1e9) if given & _STATX_BTIME and seconds else None
