"""Copying ignored files and dependency folders into a checkout, by difference."""

import contextlib
import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

from lumi_actors.execution.cloning import copy_file
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.files import remove

_SCRIPT_BYTES = 100_000


class Mirror:
    """It never links: a write through a hard link would reach the person's own file."""

    def __init__(self, workspace: Path, checkout: Path, translate: Callable[[str], str]) -> None:
        self._workspace = workspace
        self._checkout = checkout
        self._translate = translate

    def update(self, path: str) -> None:
        if disk.is_too_deep(path):
            return
        source = self._workspace / path
        target = self._checkout / path
        # What the user cannot read, or removes meanwhile, a command could not have used either.
        with contextlib.suppress(PermissionError, FileNotFoundError):
            new = source.lstat()
            old = disk.status(target)
            if stat.S_ISDIR(new.st_mode):
                self._update_folder(path)
            elif not old or _version(old) != _version(new) or os.path.samestat(old, new):
                remove(target)
                clone(source, target, self._translate)

    def _update_folder(self, path: str) -> None:
        target = self._checkout / path
        if not disk.is_folder(target):
            remove(target)
            target.mkdir()
        names = set(os.listdir(self._workspace / path))
        for name in set(os.listdir(target)) - names:
            remove(target / name)
        for name in names:
            self.update(f"{path}/{name}")


def clone(source: Path, target: Path, translate: Callable[[str], str]) -> None:
    """Copies a file or a link, with any path that it holds translated."""
    status = source.lstat()
    if stat.S_ISLNK(status.st_mode):
        target.symlink_to(translate(os.readlink(source)))
    elif not stat.S_ISREG(status.st_mode):
        return
    elif _may_hold_a_path(source, status):
        target.write_bytes(os.fsencode(translate(os.fsdecode(source.read_bytes()))))
        shutil.copymode(source, target)
    else:
        copy_file(source, target)


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_mode, status.st_size, status.st_mtime_ns


def _may_hold_a_path(path: Path, status: os.stat_result) -> bool:
    """As the scripts and the editable installs of a virtual environment do."""
    is_pointer = path.suffix in (".pth", ".egg-link") or path.name.startswith("__editable__")
    is_likely = (is_pointer or path.parent.name == "bin") and status.st_size < _SCRIPT_BYTES
    return is_likely and b"\0" not in path.read_bytes()
