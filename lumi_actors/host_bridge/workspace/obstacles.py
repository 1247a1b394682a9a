"""What stands in the way of new files in the workspace."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from pathlib import Path

from lumi_actors.merge.folders import IN_THE_WAY
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.text import plain
from lumi_actors.substrate.fs import disk, spelling
from lumi_actors.substrate.fs.survey import is_cache
from lumi_actors.substrate.git.sparse import NOT_CHECKED_OUT, not_checked_out
from lumi_actors.substrate.git.trees import Change


class Obstacles:
    def __init__(
        self,
        root: Path,
        changes: Sequence[Change],
        moving: Callable[[], Set[str]],
        files_in: Callable[[str], Set[str]],
    ) -> None:
        """`moving` gives what follows a renamed folder, and `files_in` a folder's unignored
        files. Each may cost a scan."""
        self._root = root
        self._new = new_paths(changes)
        self._going = {change.path for change in changes if not change.after}
        self._moving = moving
        self._files_in = files_in

    def reasons(self) -> dict[str, str]:
        """For each new file that cannot be written."""
        reasons = dict.fromkeys(not_checked_out(self._root, self._new), NOT_CHECKED_OUT)
        paths = sorted({*self._new, *disk.folders_of(self._new)})
        for clashing, other in spelling.clashes(self._root, paths):
            inside = (path for path in self._new if disk.is_among(path, {clashing}))
            reasons |= dict.fromkeys(inside, one_name(clashing, other))
        for path in self._new:
            reason = self._reason(path)
            if reason:
                reasons[path] = reason
        return reasons

    def _reason(self, path: str) -> str | None:
        listed = spelling.listed_path(self._root, path)
        for given, folder in zip(disk.parents(path), disk.parents(listed), strict=True):
            is_respelled = os.path.basename(given) != os.path.basename(folder)
            if is_respelled and not self._can_be_respelled(folder):
                return one_name(given, folder)
        staying = (each for each in self._in_the_place_of(listed) if each not in self._going)
        if any(not disk.is_among(each, self._moving()) for each in staying):
            return IN_THE_WAY if listed == path else one_name(path, listed)
        return None

    def _can_be_respelled(self, folder: str) -> bool:
        """Only if the changes rename all of it."""
        files = self._files_in(folder) or {folder}
        return files <= self._going

    def _in_the_place_of(self, path: str) -> Iterator[str]:
        obstacle = disk.obstacle(self._root, path)
        if obstacle:
            yield obstacle
        elif disk.is_folder(self._root / path):
            yield from (f"{path}/{inner}" for inner in more_than_caches(self._root / path))
        elif disk.status(self._root / path):
            yield path


def refuse_blocked(reasons: Mapping[str, str]) -> None:
    for path, reason in reasons.items():
        raise Refused(f"Nothing was written. {plain(path)} cannot be made: {reason}.")


def new_paths(changes: Sequence[Change]) -> list[str]:
    return [change.path for change in changes if change.after and not change.before]


def more_than_caches(folder: Path) -> Iterator[str]:
    """The files in it that would be a loss, by their paths from there."""
    for file in disk.walk(folder):
        inner = file.relative_to(folder)
        if not any(map(is_cache, inner.parts)):
            yield str(inner)


def one_name(path: str, other: str) -> str:
    return (
        f"the user's disk takes {plain(path)} and {plain(other)} for the same name."
        " Use the existing spelling, or another name"
    )
