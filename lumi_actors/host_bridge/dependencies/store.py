"""A task's installs on disk. Each is what some commands changed in dependency folders, for good."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lumi_actors.substrate.fs.files import replace_file


class Install(NamedTuple):
    files: Path  # holds the new and changed files, each under its own path
    folders: list[str]  # the dependency folders that it touches
    removed: list[str]
    edited_by_hand: str | None  # a file that was overwritten, and by no package manager
    packages: list[str]  # those that were asked for, and not just needed by another


class InstallStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._landed = folder / "landed"

    def begin(self) -> tuple[str, Path]:
        """A new install's name, and the folder to put its files in."""
        name = os.urandom(8).hex()
        files = self._folder / name / "files"
        files.mkdir(parents=True)
        return name, files

    def finish(self, name: str, install: Install) -> None:
        record = json.dumps(install[1:])
        replace_file(self._folder / name / "install.json", record.encode())

    def load(self, name: str) -> Install:
        record = json.loads((self._folder / name / "install.json").read_bytes())
        return Install(self._folder / name / "files", *record)

    def landed(self) -> tuple[str, ...]:
        """Those of the lanes that have landed, in order."""
        try:
            return tuple(self._landed.read_text().split())
        except FileNotFoundError:
            return ()

    def land(self, names: Sequence[str]) -> None:
        if names:
            everything = dict.fromkeys((*self.landed(), *names))
            replace_file(self._landed, "\n".join(everything).encode())
