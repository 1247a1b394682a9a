"""Files that the person's repository has, and that their sparse checkout leaves off the disk."""

from collections.abc import Collection
from pathlib import Path

from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.survey import user_git
from lumi_actors.substrate.git.isolated import names
from lumi_actors.substrate.git.position import git_folder

NOT_CHECKED_OUT = (
    "the repository already has it, outside the user's sparse checkout, so a new file would replace"
    " it unseen. Do without it, or ask the user to run `git sparse-checkout add` for its folder"
)

_SKIPPED = "S "  # Git's mark in a listing


def not_checked_out(workspace: Path, paths: Collection[str]) -> set[str]:
    """Those of these new files that would take the place of such a file, or of its folder."""
    folder = git_folder(workspace) if paths else None
    if not (folder and disk.status(folder / "info/sparse-checkout")):
        return set()
    rows = names(user_git(workspace, "ls-files", "-z", "-t"))
    hidden = {row.removeprefix(_SKIPPED) for row in rows if row.startswith(_SKIPPED)}
    folders = disk.folders_of(hidden)
    return {path for path in paths if path in folders or _replaces_one(workspace, path, hidden)}


def _replaces_one(workspace: Path, path: str, hidden: set[str]) -> bool:
    replaced = hidden.intersection((path, *disk.parents(path)))
    return any(not disk.status(workspace / each) for each in replaced)
