"""Copying a file without copying its data, on a disk that can: APFS, Btrfs or XFS."""

import contextlib
import ctypes
import fcntl
import os
import shutil
import sys
from pathlib import Path

_FICLONE = 0x40049409


def copy_file(source: Path, target: Path) -> None:
    """With its permissions and times. Unlike a hard link, it shares no later change."""
    if not _clone(source, target):
        shutil.copyfile(source, target)
    shutil.copystat(source, target)


if sys.platform == "darwin":
    _LIBC = ctypes.CDLL(None)

    def _clone(source: Path, target: Path) -> bool:
        return bool(_LIBC.clonefile(os.fsencode(source), os.fsencode(target), 0) == 0)

else:
    _DISKS_THAT_CANNOT: set[int] = set()

    def _clone(source: Path, target: Path) -> bool:
        disk = os.stat(source).st_dev
        if disk in _DISKS_THAT_CANNOT:
            return False
        with source.open("rb") as old, target.open("wb") as new, contextlib.suppress(OSError):
            fcntl.ioctl(new, _FICLONE, old.fileno())
            return True
        _DISKS_THAT_CANNOT.add(disk)
        return False
