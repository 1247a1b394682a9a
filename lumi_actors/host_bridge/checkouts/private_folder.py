"""A checkout's own version of an ignored folder: a copy, or the upper layer of an overlay."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.files import remove

_OPAQUE = "user.overlay.opaque"  # the kernel's mark on a folder that was removed and made again


@dataclass(frozen=True)
class PrivateFolder:
    own: Path
    lower: Path | None = None  # the person's folder, if it shows through

    @property
    def is_empty(self) -> bool:
        """As commands see it."""
        layers = [layer for layer in (self.own, self.lower) if layer and disk.is_folder(layer)]
        return all(self._is_removed(name) for layer in layers for name in os.listdir(layer))

    def remove(self, path: str) -> None:
        is_below = self.lower and not disk.obstacle(self.lower, path)
        if self.lower and is_below and path and disk.status(self.lower / path):
            if not self._is_removed(path):
                _white_out(self.clear_place(path))
        elif not disk.obstacle(self.own, path):
            remove(self.own / path)

    def clear_place(self, path: str) -> Path:
        """Makes room for a file, through real folders alone, and returns where it goes."""
        if path and not disk.is_folder(self.own):
            remove(self.own)
        (self.own if path else self.own.parent).mkdir(parents=True, exist_ok=True)
        for parent in disk.parents(path):
            if not disk.is_folder(self.own / parent):
                self._make_folder(parent)
        remove(self.own / path)
        return self.own / path

    def hidden_by(self, folder: str) -> Iterator[str]:
        """The person's files that no longer show, because this folder was made anew."""
        if not (self.lower and disk.is_folder(self.lower / folder)):
            return
        if any(_is_opaque(self.own / each) for each in (*disk.parents(folder), folder)):
            missing = set(os.listdir(self.lower / folder)) - set(os.listdir(self.own / folder))
            yield from (f"{folder}/{name}" for name in missing)

    def _make_folder(self, path: str) -> None:
        was_hidden = disk.status(self.own / path) is not None
        remove(self.own / path)
        (self.own / path).mkdir()
        if was_hidden and self.lower and disk.is_folder(self.lower / path):
            for name in os.listdir(self.lower / path):
                _white_out(self.own / path / name)

    def _is_removed(self, path: str) -> bool:
        """Whether it, or a folder above it, is hidden already."""
        status = disk.status(self.own / (disk.obstacle(self.own, path) or path))
        return status is not None and is_whiteout(status)


def is_whiteout(status: os.stat_result) -> bool:
    """An overlay's mark on a path that has been removed."""
    return stat.S_ISCHR(status.st_mode) and status.st_rdev == 0


def _white_out(place: Path) -> None:
    os.mknod(place, stat.S_IFCHR, 0)  # the one device that needs no privilege


def _is_opaque(folder: Path) -> bool:
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return os.getxattr(folder, _OPAQUE) == b"y"
    return False
