"""Telling the files that a lane meant to delete from those that a command swept away.

`git clean -x` deletes the user's untracked files and leaves no trace, and any script can run it.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.substrate.git.isolated import names
from lumi_actors.substrate.git.trees import Change

_REMOVAL = re.compile(r"\b(?:rm|unlink|mv)\s[^;&|\n]*")


class Deletions:
    def __init__(self, record: Path) -> None:
        self._record = record  # it outlasts the run
        self._removals: list[str] = []  # in the commands since the last look

    def note_command(self, text: str) -> None:
        self._removals += _REMOVAL.findall(text)

    def note_changes(self, changes: Sequence[Change]) -> None:
        moved = {change.after for change in changes if not change.before}
        deleted = (change for change in changes if not change.after and change.before not in moved)
        swept = {change.path for change in deleted if not self._is_named(change.path)}
        if swept:
            paths = sorted(swept | self.swept())
            replace_file(self._record, os.fsencode("".join(f"{path}\0" for path in paths)))
        self._removals = []

    def swept(self) -> set[str]:
        return set(names(self._record.read_bytes())) if self._record.exists() else set()

    def _is_named(self, path: str) -> bool:
        """By its own name, or that of a folder above it."""
        return any(
            re.search(rf"[\s/'\"]{re.escape(name)}/?\*?(['\"\s]|$)", removal)
            for removal in self._removals
            for name in path.split("/")
        )
