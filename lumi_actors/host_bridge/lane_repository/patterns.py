"""The patterns that keep a lane's Git to what is the lane's. No I/O happens here."""

from collections.abc import Iterable, Set

from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.git.gitignore import literal

_MAX_SINGLE_FILES = 1000  # Git tries every pattern on every path


def excluding(prefix: str, untracked: Set[str], tracked: Iterable[str]) -> list[str]:
    """All outside the workspace, and the user's untracked files.

    So `git add -A` with a later reset, `git stash -u` and `git clean -fd` leave those alone.
    """
    lines = []
    above = ""
    for folder in disk.parents(prefix) if prefix else ():
        lines += [f"{above}/*", f"!{literal(folder)}/"]
        above = literal(folder)
    if len(untracked) > _MAX_SINGLE_FILES:
        untracked = _topmost(untracked, tracked)
    return lines + [literal(prefix + path) for path in sorted(untracked)]


def checking_out(prefix: str, absent: Set[str], tracked: Iterable[str]) -> list[str]:
    """The workspace, less what the user's own sparse checkout leaves out of it."""
    present = {prefix + path for path in tracked} - absent
    inside = {path for path in absent if path.startswith(prefix)}
    left_out = [f"!{literal(path)}" for path in sorted(_topmost(inside, present))]
    return [literal(prefix) if prefix else "/*", *left_out]


def _topmost(paths: Set[str], others: Iterable[str]) -> set[str]:
    """Whole folders in place of their files, wherever a folder holds none of the others."""
    shared = disk.folders_of(others)
    return {
        next((folder for folder in disk.parents(path) if folder not in shared), path)
        for path in paths
    }
