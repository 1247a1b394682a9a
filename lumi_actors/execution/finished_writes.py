"""Noticing that a command is done with a file, so that a later change to it is someone else's."""

import fcntl
import os
import signal
import stat
import time
from pathlib import Path

QUIET_SECONDS = 0.3
MAX_FILES = 1000
MAX_FILE_BYTES = 1_000_000
_COARSE_CLOCK_SECONDS = 0.02  # by which a file's time can lag
_SET_SIGNAL = 10  # F_SETSIG and F_SETLEASE, which only Linux has
_SET_LEASE = 1024


class FinishedWrites:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._begun_at: dict[str, float] = {}
        self._room = MAX_FILES

    @property
    def pending(self) -> list[str]:
        return list(self._begun_at)

    @property
    def has_pending(self) -> bool:
        return bool(self._begun_at)

    def begin(self, path: str) -> None:
        if len(self._begun_at) < self._room or path in self._begun_at:
            self._begun_at[path] = time.time()

    def take_if_finished(self, path: str) -> bool:
        begun_at = self._begun_at.get(path)
        if begun_at is None or time.time() - begun_at < QUIET_SECONDS:
            return False
        file = self._workspace / path
        try:
            status = file.lstat()
            if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
                del self._begun_at[path]
                return False
            # A call is seen before it is made, and a busy machine may not have made it yet.
            has_happened = status.st_ctime > begun_at - _COARSE_CLOCK_SECONDS
            if not has_happened or is_open_for_writing(file):
                return False
        except OSError:
            del self._begun_at[path]
            return False
        del self._begun_at[path]
        self._room -= 1
        return True


def is_open_for_writing(file: Path) -> bool:
    """By any process: Linux then refuses a lease for reading."""
    descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
    try:
        # A writer that came just now would send SIGIO, which ends a process. SIGURG is ignored.
        fcntl.fcntl(descriptor, _SET_SIGNAL, signal.SIGURG)
        fcntl.fcntl(descriptor, _SET_LEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, _SET_LEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
