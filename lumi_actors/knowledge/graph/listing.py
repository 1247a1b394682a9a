"""The project's files. Git is asked again only when a folder's names or an ignore rule change."""

import os
import stat
import time
from pathlib import Path
from typing import NamedTuple

from lumi_actors.knowledge.graph.cache import Stamp
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.survey import project_survey, user_git

CLOCK_TICK = 20_000_000  # ns; a second write within it could leave a file's times as they were


def stamp_of(path: str, kind: int = stat.S_IFREG) -> Stamp:
    """Empty for anything else, such as a link, which could lead to a hidden file."""
    try:
        found = os.lstat(path)
    except OSError:
        return ()
    is_wanted = stat.S_IFMT(found.st_mode) == kind
    return (found.st_ctime_ns, found.st_size, found.st_ino) if is_wanted else ()


def is_settled(stamp: Stamp, at: int) -> bool:
    """Whether any change after that time is sure to give another stamp."""
    return not stamp or at - stamp[0] > CLOCK_TICK


class _Folder(NamedTuple):
    stamp: Stamp | None  # None if it cannot be relied on
    children: dict[str, bool]


class Listing:
    def __init__(self, workspace: Path, home: Path) -> None:
        self._workspace = workspace
        self._home = home
        self._files: set[str] = set()
        self._folders: dict[str, _Folder] = {}
        self._rules: dict[str, Stamp] = {}  # the files that decide what Git lists
        self._is_sure = False

    def files(self) -> set[str]:
        if not (self._is_sure and self._holds()):
            self._survey()
        return self._files

    def _holds(self) -> bool:
        for path, was in self._folders.items():
            # Saving a file by renaming changes its folder's stamp, and none of the names.
            now = self._look(path)
            self._folders[path] = now
            if now is not was and now.children != was.children:
                return False
        return all(stamp_of(path) == stamp for path, stamp in self._rules.items())

    def _survey(self) -> None:
        self._is_sure = False
        began = time.time_ns()
        root = self._workspace
        found = project_survey(root)
        skipped = {f"{root}/{path}" for path in found.ignored} | {str(self._home)}
        folders = {}
        waiting = [str(root)]
        while waiting:
            path = waiting.pop()
            folders[path] = self._look(path)
            names = (n for n, is_folder in folders[path].children.items() if is_folder)
            waiting += {f"{path}/{name}" for name in names if name != ".git"} - skipped
        asked = ("rev-parse", "--git-path", "index", "--git-path", "info/exclude")
        rules = [str(root / line) for line in os.fsdecode(user_git(root, *asked)).splitlines()]
        holders = (path for path, folder in folders.items() if ".gitignore" in folder.children)
        rules += (f"{folder}/.gitignore" for folder in (*holders, *root.parents))
        self._files = found.files
        self._folders = folders
        self._rules = {path: stamp_of(path) for path in rules}
        # What changed while Git was looking may be missing from its list.
        stamps = (*self._rules.values(), *(folder.stamp for folder in folders.values()))
        self._is_sure = all(stamp is not None and is_settled(stamp, began) for stamp in stamps)

    def _look(self, path: str) -> _Folder:
        stamp = stamp_of(path, stat.S_IFDIR)
        now = time.time_ns()
        known = self._folders.get(path)
        if known and known.stamp == stamp:
            return known
        try:
            children = disk.children(Path(path))
        except OSError:
            children = {}
        return _Folder(stamp if is_settled(stamp, now) else None, children)
