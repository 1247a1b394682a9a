"""Noticing what a lane's commands install, and giving a checkout what others have installed."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from lumi_actors.host_bridge.checkouts.mirror import clone
from lumi_actors.host_bridge.checkouts.private_folder import PrivateFolder, is_whiteout
from lumi_actors.host_bridge.dependencies.packages import (
    has_installers_records,
    other_versions,
    requested_packages,
    without_the_project,
)
from lumi_actors.host_bridge.dependencies.store import Install, InstallStore
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.survey import is_cache

Translate = Callable[[str], str]

_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".lock")
_PACKAGE_FOLDERS = ("lib*/python*/site-packages", "python*/site-packages")
_CLOCK_TICK = 0.02  # seconds; file times lag the clock by less than this


class InstallTracker:
    """For one checkout. Folders are named by their path in the workspace."""

    def __init__(self, store: InstallStore, workspace: Path) -> None:
        self._store = store
        self._workspace = workspace
        self._since = time.time_ns()
        self._listings: dict[str, set[str]] = {}  # what each folder held at that time

    def mark(self, folders: Mapping[str, PrivateFolder]) -> None:
        """What the folders hold now is not the lane's doing."""
        self._listings = {name: set(_listing(each.own)) for name, each in folders.items()}
        if any(self._listings.values()):
            time.sleep(_CLOCK_TICK)  # so that a later write has a later time
            self._since = time.time_ns() - int(_CLOCK_TICK / 2 * 1e9)
        else:
            self._since = 0

    def capture(self, folders: Mapping[str, PrivateFolder], outward: Translate) -> str | None:
        """Stores what has been installed since the mark, and returns its name."""
        changed: dict[str, Path] = {}
        removed: list[str] = []
        touched = []
        edited_by_hand = None
        for name, folder in folders.items():
            if not self._is_disturbed(name, folder):
                continue
            new, gone = self._differences(name, folder)
            new, gone = without_the_project(folder.own, self._workspace, new, gone)
            # A lane that only clears a folder must not clear it for the others.
            if not new and (not gone or folder.is_empty):
                continue
            changed |= {_joined(name, path): folder.own / path for path in new}
            removed += [_joined(name, path) for path in gone]
            touched.append(name)
            overwritten = self._overwritten(name, folder, new)
            if overwritten:
                edited_by_hand = _joined(name, overwritten[0])
        if not touched:
            return None
        install, files = self._store.begin()
        for path, source in changed.items():
            (files / path).parent.mkdir(parents=True, exist_ok=True)
            clone(source, files / path, outward)
        is_by_installer = has_installers_records(changed)
        by_hand = None if is_by_installer else edited_by_hand
        record = Install(files, touched, removed, by_hand, requested_packages(changed))
        self._store.finish(install, record)
        self.mark(folders)
        return install

    def _overwritten(self, name: str, folder: PrivateFolder, new: Sequence[str]) -> list[str]:
        """Less what tools generate in hidden folders, such as Prisma's client."""
        known = self._listings.get(name, set())
        return [
            path
            for path in new
            if path in known or (folder.lower and disk.status(folder.lower / path))
            if not path.startswith(".") or path.startswith(".bin/")
        ]

    def _is_disturbed(self, name: str, folder: PrivateFolder) -> bool:
        """A quick look, since an installer adds or removes an entry near the top."""
        if name not in self._listings or not disk.is_folder(folder.own):
            return disk.status(folder.own) is not None
        packages = [place for each in _PACKAGE_FOLDERS for place in folder.own.glob(each)]
        near_the_top = [folder.own, *folder.own.iterdir(), *packages]
        return any(place.lstat().st_ctime_ns > self._since for place in near_the_top)

    def _differences(self, name: str, folder: PrivateFolder) -> tuple[list[str], list[str]]:
        """The paths that are new or changed, and those that are gone."""
        known = self._listings.get(name, set())
        listing = _listing(folder.own)
        new = []
        gone = known - listing.keys()
        for path, status in listing.items():
            if path in known and status.st_ctime_ns <= self._since:
                continue
            if is_whiteout(status):
                gone.add(path)
            elif stat.S_ISDIR(status.st_mode):
                gone.update(folder.hidden_by(path))
            else:
                new.append(path)
        return new, sorted(gone)


def apply(
    installs: Sequence[Install], folders: Mapping[str, PrivateFolder], inward: Translate
) -> None:
    for install in installs:
        for name in filter(folders.__contains__, install.folders):
            folder = folders[name]
            for path in _inside(name, install.removed):
                folder.remove(path)
            listing = _listing(install.files / name)
            for path in other_versions(folder.own, listing):
                folder.remove(path)
            for path, status in listing.items():
                if not stat.S_ISDIR(status.st_mode):
                    clone(install.files / name / path, folder.clear_place(path), inward)


def _listing(root: Path) -> dict[str, os.stat_result]:
    """All that lies in a folder, less caches. A lone file is listed under the empty path."""
    status = disk.status(root)
    if status is None:
        return {}
    if not stat.S_ISDIR(status.st_mode):
        return {"": status}
    found = {}
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        with disk.entries(root / prefix) as entries:
            for entry in entries:
                if entry.name in _TOOL_CACHES or is_cache(entry.name) or disk.is_too_deep(prefix):
                    continue
                found[prefix + entry.name] = entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    prefixes.append(f"{prefix}{entry.name}/")
    return found


def _joined(folder: str, path: str) -> str:
    return f"{folder}/{path}" if path else folder


def _inside(folder: str, paths: Iterable[str]) -> Iterator[str]:
    return (path[len(folder) + 1 :] for path in paths if disk.is_among(path, {folder}))
