"""Files that a checkpoint may hold in an older version, because the kernel reported no write.

It reports none through a memory map that is still open, or through a hard link in a folder that is
not watched. Reading every file's status finds them, and is too slow to do for each command.
"""

import contextlib
import json
import os
import stat
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lumi_actors.execution.finished_writes import is_open_for_writing
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.files import replace_file

_FILE_NAME = "last-recheck.json"


class Recheck(NamedTuple):
    """The last reading of every file's status."""

    at: int  # in nanoseconds
    left_out: frozenset[str]  # the paths that no snapshot holds

    def save(self, task_folder: Path) -> None:
        """For the processes that watch commands."""
        replace_file(task_folder / _FILE_NAME, json.dumps([self.at, [*self.left_out]]).encode())


class UnreportedWrites:
    def __init__(self, workspace: Path, task_folder: Path) -> None:
        self._workspace = workspace
        self._task_folder = task_folder

    def may_have_reached(self, path: str) -> bool:
        if disk.is_among(path, self._recheck.left_out):
            return False
        file = self._workspace / path
        try:
            status = file.lstat()
            # Only the first write to each page of a map changes the file's status.
            return stat.S_ISREG(status.st_mode) and (
                self._is_recent(status) or is_open_for_writing(file)
            )
        except OSError:
            return False

    def files_below(self, folder: str) -> Iterator[str]:
        """Those whose status has changed since the recheck."""
        if folder and not disk.is_folder(self._workspace / folder):
            return
        ahead = [] if disk.is_among(folder, self._recheck.left_out) else [folder]
        while ahead:
            parent = ahead.pop()
            for name, status in self._statuses_in(parent):
                path = os.path.join(parent, name)
                if name == ".git" or path in self._recheck.left_out or disk.is_too_deep(path):
                    continue
                if stat.S_ISDIR(status.st_mode):
                    ahead.append(path)
                elif stat.S_ISREG(status.st_mode) and self._is_recent(status):
                    yield path

    def _statuses_in(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        with contextlib.suppress(OSError), disk.entries(self._workspace / folder) as entries:
            for entry in entries:
                with contextlib.suppress(FileNotFoundError):
                    yield entry.name, entry.stat(follow_symlinks=False)

    def _is_recent(self, status: os.stat_result) -> bool:
        return disk.is_too_fresh(status.st_ctime_ns, self._recheck.at)

    @cached_property
    def _recheck(self) -> Recheck:
        """Read at a command's first write, since most commands make none."""
        try:
            at, left_out = json.loads((self._task_folder / _FILE_NAME).read_bytes())
        except FileNotFoundError:  # the writer has outlived a command that needed no checkpoint
            return Recheck(time.time_ns(), frozenset())
        return Recheck(at, frozenset(left_out))
