"""Cloning ignored files and dependency folders into a checkout, by difference."""

import contextlib
import os
import shutil
import stat
from pathlib import Path

from lumi_actors.host_bridge.site import repoint
from lumi_actors.substrate import disk
from lumi_actors.substrate.files import remove

_SCRIPT_BYTES = 100_000


class Mirror:
    def __init__(self, workspace: Path, checkout: Path, copy_bytes: float, repoints: bool) -> None:
        """Past `copy_bytes`, files are hard-linked. With `repoints`, paths lead to the checkout."""
        self._workspace, self._checkout = workspace, checkout
        self._copy_bytes, self._repoints = copy_bytes, repoints

    def update(self, path: str) -> None:
        source, target = self._workspace / path, self._checkout / path
        # What the user cannot read, or removes meanwhile, a command could not have used either.
        with contextlib.suppress(PermissionError, FileNotFoundError):
            new, old = source.lstat(), disk.status(target)
            if stat.S_ISDIR(new.st_mode):
                self._update_folder(path)
            elif not old or _version(old) != _version(new):
                remove(target)
                self._clone(source, target, new)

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

    def _clone(self, source: Path, target: Path, status: os.stat_result) -> None:
        if stat.S_ISLNK(status.st_mode):
            target.symlink_to(self._repointed(os.readlink(source)))
        elif not stat.S_ISREG(status.st_mode):
            return
        elif _may_hold_a_path(source, status):
            target.write_bytes(os.fsencode(self._repointed(os.fsdecode(source.read_bytes()))))
            shutil.copymode(source, target)
        elif status.st_size <= self._copy_bytes:
            self._copy_bytes -= status.st_size
            shutil.copy2(source, target)
        else:
            try:
                target.hardlink_to(source)
            except OSError:  # another disk
                shutil.copy2(source, target)

    def _repointed(self, text: str) -> str:
        return repoint(text, [str(self._workspace)], self._checkout) if self._repoints else text


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_mode, status.st_size, status.st_mtime_ns


def _may_hold_a_path(path: Path, status: os.stat_result) -> bool:
    """As the scripts and the editable installs of a virtual environment do."""
    is_pointer = path.suffix in (".pth", ".egg-link") or path.name.startswith("__editable__")
    is_likely = (is_pointer or path.parent.name == "bin") and status.st_size < _SCRIPT_BYTES
    return is_likely and b"\0" not in path.read_bytes()
