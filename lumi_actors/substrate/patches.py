"""Diffs and three-way merges of stored files."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from lumi_actors.messages.host import SYMLINK
from lumi_actors.substrate.git import git, try_git
from lumi_actors.substrate.objects import EMPTY_TREE, Objects
from lumi_actors.substrate.trees import Change, Entry, Trees


class Conflict(Exception):
    pass


def diff(trees: Trees, changes: Sequence[Change], binary: bool = False) -> bytes:
    """A unified diff. With `binary`, `git apply` can take it whatever the files hold."""
    if not changes:
        return b""
    old = trees.edit(EMPTY_TREE, {change.path.lstrip("/"): change.before for change in changes})
    new = trees.edit(EMPTY_TREE, {change.path.lstrip("/"): change.after for change in changes})
    style = "--binary" if binary else "--patch"
    return git("diff-tree", style, "-M", old, new, cwd=trees.objects.folder, GIT_DIR=".")


def merge(objects: Objects, change: Change, current: Entry | None) -> Entry | None:
    """What the file becomes if the change is made to its current version. Raises `Conflict`."""
    base, wanted = change.before, change.after
    if current in (base, wanted):
        return wanted
    if not (base and wanted and current) or SYMLINK in (base.mode, wanted.mode, current.mode):
        raise Conflict
    mode = wanted.mode if current.mode == base.mode else current.mode
    if wanted.id in (base.id, current.id):
        return Entry(mode, current.id)
    if current.id == base.id:
        return Entry(mode, wanted.id)
    with tempfile.TemporaryDirectory(dir=objects.folder, suffix=".tmp") as name:
        versions = {"current": current, "base": base, "wanted": wanted}
        for label, entry in versions.items():
            Path(name, label).write_bytes(objects.read(entry.id))
        merged = try_git("merge-file", "--stdout", *versions, cwd=Path(name), GIT_DIR="..")
    if merged.returncode:  # overlapping changes, or a binary file
        raise Conflict
    return Entry(mode, objects.write(merged.stdout))
