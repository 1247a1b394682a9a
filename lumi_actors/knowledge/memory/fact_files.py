"""The files that facts rest on, as they are at one moment. A change to one makes a fact stale."""

import os
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from lumi_actors.knowledge.memory.fact import MAX_FILES, Fact
from lumi_actors.knowledge.memory.words import path_words
from lumi_actors.messages.errors import Refused
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.git.objects import blob_id


class FactFiles:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._rules = IgnoreRules(workspace)
        self._version = cache(self._read_version)

    def pinned(self, paths: Iterable[str]) -> dict[str, str | None]:
        inside = (path for path in dict.fromkeys(paths) if self._is_inside(path))
        return {path: self._version(path) for path in islice(inside, MAX_FILES)}

    def named_in(self, text: str) -> list[str]:
        words = path_words(text.replace(f"{self._workspace}/", ""))
        paths = sorted({os.path.normpath(word) for word in words if "\0" not in word})
        return [path for path in paths if self._is_inside(path) and self._version(path)]

    def judged(self, fact: Fact) -> Fact:
        """It is active again once its files are as they were, as after a restore."""
        if fact.lifecycle != "active":
            return fact
        changed = tuple(path for path, was in fact.files.items() if self._version(path) != was)
        return replace(fact, lifecycle="stale", changed=changed) if changed else fact

    def may_show(self, fact: Fact) -> bool:
        """To a model. A file may have come to be ignored since."""
        return fact.lifecycle != "withdrawn" and not any(map(self._rules.hide, fact.files))

    def _is_inside(self, path: str) -> bool:
        return not path.startswith(("/", "../", ".git/"))

    def _read_version(self, path: str) -> str | None:
        try:
            found = disk.load(self._workspace / path)
        except (OSError, Refused):  # unreadable or huge, so it can vouch for nothing
            return None
        return blob_id(found[1]) if found else None
