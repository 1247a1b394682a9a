"""Telling a lane's `chmod` from a rewrite of a file, which must not open up a private one.

Git, and any program that renames a new file over an old one, leaves the usual permissions.
"""

import contextlib
import os
import stat
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from lumi_actors.host_bridge.commands.scripts import script_lines, words_of
from lumi_actors.messages.host import SYMLINK
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.folder_identity import birth_time
from lumi_actors.substrate.git.trees import Change


class PermissionKeeper:
    """For one checkout, from one look at it to the next."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._began: int | None = None  # the first command since the last look
        self._chmods: list[str] = []
        self._scripted_chmods: list[str] = []  # lines of the scripts that those commands name

    def note_command(self, text: str) -> None:
        self._began = self._began or time.time_ns()
        if "chmod" in text:
            self._chmods.append(text)
        self._scripted_chmods += [
            line for line in script_lines(self._folder, text) if "chmod" in line
        ]

    def put_back(self, changes: Sequence[Change]) -> bool:
        """Gives files the permissions that they lost by the way. Returns whether there were any."""
        reset = [change for change in changes if _has_turned_usual(change)]
        lost = [change for change in reset if not self._is_meant(change.path)]
        for path, before, _ in lost:
            assert before
            with contextlib.suppress(OSError):  # a background job may have replaced it again
                _set_permissions(self._folder / path, disk.permissions(before.mode))
        self._began = None
        self._chmods = []
        self._scripted_chmods = []
        return bool(lost)

    def _is_meant(self, path: str) -> bool:
        status = disk.status(self._folder / path)
        if status is None:
            return False
        born = birth_time(self._folder / path, status)
        if born and self._began and born * 1e9 < self._began:
            return True  # it is the same file as before, so only a chmod can have done it
        if any(_names(line, path) for line in self._scripted_chmods):
            return True
        # A change of permissions moves the first of these times, and a write moves both.
        is_changed_after_writing = status.st_ctime_ns > status.st_mtime_ns
        is_unwritten = self._began is not None and status.st_mtime_ns < self._began
        is_named = any(os.path.basename(path) in command for command in self._chmods)
        return is_named or (is_changed_after_writing and (is_unwritten or bool(self._chmods)))


def _names(line: str, path: str) -> bool:
    patterns = (os.path.normpath(word) for word in words_of(line) if word.strip("*?"))
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def _has_turned_usual(change: Change) -> bool:
    _, before, after = change
    if not (before and after) or before.mode in (SYMLINK, after.mode):
        return False
    is_program = disk.permissions(before.mode) & stat.S_IXUSR
    return after.mode == (disk.NEW_PROGRAM if is_program else disk.NEW_FILE)


def _set_permissions(file: Path, permissions: int) -> None:
    descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        os.fchmod(descriptor, permissions)
    finally:
        os.close(descriptor)
