"""Small ignored files, such as `.env`, as they were before a command changed or deleted them.

Only a restore reads these, so no diff, report or commit shows what they hold.
"""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from lumi_actors.host_bridge.dependencies.folders import holds_dependencies
from lumi_actors.host_bridge.workspace.attribution import Attribution
from lumi_actors.host_bridge.workspace.scan import Scanner
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.substrate.db.checkpoints import Cause
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.generated import is_generated, is_generated_folder
from lumi_actors.substrate.git.isolated import names
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.trees import Trees

MAX_FILE_BYTES = 10_000_000
MAX_FILES = 1_000
MAX_BYTES = 100_000_000


def begin(workspace: Workspace, cause: Cause, covered: str) -> None:
    """`covered` is the tree of the command's own checkpoint."""
    paths = {path for path in _small_files(workspace) if not workspace.trees.file(covered, path)}
    tree = _scan(workspace, paths) if paths else EMPTY_TREE
    removed = _removed_by_the_task(workspace, cause.task)
    if tree != EMPTY_TREE or removed:
        # A file that takes the place of one of these must go, before the old one can come back.
        listing = workspace.trees.objects.write(b"".join(os.fsencode(p) + b"\0" for p in removed))
        workspace.checkpoints.add(cause._replace(kind="ignored"), tree, None, listing)


def finish(workspace: Workspace, task: str, attribution: Attribution) -> None:
    trees = workspace.trees
    for backup in workspace.checkpoints.ignored(task):
        if backup.after is None:
            paths = {change.path for change in trees.changes(EMPTY_TREE, backup.before)}
            paths |= _made_again(workspace, names(trees.objects.read(backup.left_out)))
            after = _scan(workspace, paths)
            before = attribution.with_others_changes(backup.before, after, paths.__contains__)
            changes = list(trees.changes(before, after))
            before = trees.edit(EMPTY_TREE, {each.path: each.before for each in changes})
            after = trees.edit(EMPTY_TREE, {each.path: each.after for each in changes})
            workspace.checkpoints.finish(backup, before, after, backup.left_out)


def _removed_by_the_task(workspace: Workspace, task: str) -> list[str]:
    edits = (each for each in workspace.checkpoints.of(task) if each.kind == "edit")
    removed: set[str] = set()
    for checkpoint in [*workspace.checkpoints.ignored(task), *edits]:
        removed.update(_removed(workspace.trees, checkpoint.before, checkpoint.tree))
    return sorted(path for path in removed if not os.path.lexists(workspace.root / path))


@cache  # each command asks about every edit before it
def _removed(trees: Trees, before: str, after: str) -> tuple[str, ...]:
    return tuple(change.path for change in trees.changes(before, after) if not change.after)


def _made_again(workspace: Workspace, removed: Iterable[str]) -> set[str]:
    """Only ignored ones, since the command's own checkpoint has the others."""
    present = {path for path in removed if os.path.lexists(workspace.root / path)}
    covered = workspace.snapshot() if present else EMPTY_TREE
    return {path for path in present if not workspace.trees.file(covered, path)}


def _scan(workspace: Workspace, paths: set[str]) -> str:
    memory = workspace.places.data / "ignored-stamps"
    tree, _ = Scanner(workspace.trees, workspace.root, memory, "ignored").scan(paths)
    return tree


def _small_files(workspace: Workspace) -> Iterator[str]:
    """Nearest to the top first, where settings and secrets lie."""
    found = []
    for top in workspace.extras:
        if not (is_generated(top) or holds_dependencies(workspace.root, top)):
            files = list(islice(_files_in(workspace, top), MAX_FILES + 1))
            found += files if len(files) <= MAX_FILES else []
    room = MAX_BYTES
    found.sort(key=lambda file: (file[0].count("/"), file[1]))
    for path, size in found[:MAX_FILES]:
        if size <= min(room, MAX_FILE_BYTES):
            room -= size
            yield path


def _files_in(workspace: Workspace, top: str) -> Iterator[tuple[str, int]]:
    ahead = [top]
    while ahead:
        path = ahead.pop()
        place = workspace.root / path
        with contextlib.suppress(OSError):
            status = place.lstat()
            if not stat.S_ISDIR(status.st_mode):
                yield path, status.st_size
            elif not (is_generated_folder(place) or disk.is_too_deep(path)):
                ahead += [
                    f"{path}/{name}" for name in disk.children(place) if not is_generated(name)
                ]
