"""Locks between processes. The kernel frees one when its last holder dies, however it dies."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_SUBTREE_SECONDS = 5


def locked(path: Path, shared: bool = False) -> BinaryIO:
    """Waits for the lock. It is held until the returned file is closed, here and in every fork."""
    file = path.open("ab")
    fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return file


def try_lock(path: Path) -> BinaryIO | None:
    file = path.open("ab")
    if _try(file.fileno(), fcntl.LOCK_EX):
        return file
    file.close()
    return None


@contextlib.contextmanager
def subtree_locked(root: Path) -> Iterator[None]:
    """Excludes whoever locks this folder, one above it or one below, whatever their data folder.

    Other programs may lock folders too, and some disks cannot, so this does not insist.
    """
    deadline = time.monotonic() + _SUBTREE_SECONDS
    with contextlib.ExitStack() as descriptors:
        for folder in (*reversed(root.parents), root):
            kind = fcntl.LOCK_EX if folder == root else fcntl.LOCK_SH
            with contextlib.suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                descriptors.callback(os.close, descriptor)
                while not _try(descriptor, kind) and time.monotonic() < deadline:
                    time.sleep(0.001)
        yield


def is_held(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return not _try(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _try(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
