"""Small ignored files, such as `.env`, as they were before a command changed or deleted them.

Only a restore reads these, so no diff, report or commit shows what they hold.
"""

import contextlib
import stat
from collections.abc import Iterator
from itertools import islice

from lumi_actors.host_bridge.attribution import Attribution
from lumi_actors.host_bridge.dependencies.folders import holds_dependencies
from lumi_actors.host_bridge.scan import Scanner
from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.substrate import disk
from lumi_actors.substrate.checkpoints import Cause
from lumi_actors.substrate.generated import is_generated, is_generated_folder
from lumi_actors.substrate.objects import EMPTY_TREE

MAX_FILE_BYTES = 10_000_000
MAX_FILES = 1_000
MAX_BYTES = 100_000_000


def begin(workspace: Workspace, cause: Cause, covered: str, left_out: str) -> None:
    """`covered` is the tree of the command's own checkpoint."""
    paths = {path for path in _small_files(workspace) if not workspace.trees.file(covered, path)}
    tree = _scan(workspace, paths) if paths else EMPTY_TREE
    if tree != EMPTY_TREE:
        workspace.checkpoints.add(cause._replace(kind="ignored"), tree, None, left_out)


def finish(workspace: Workspace, task: str, attribution: Attribution) -> None:
    trees = workspace.trees
    for backup in workspace.checkpoints.ignored(task):
        if backup.after is None:
            old = {change.path: change.after for change in trees.changes(EMPTY_TREE, backup.before)}
            after = _scan(workspace, set(old))
            before = attribution.with_others_changes(backup.before, after, old.__contains__)
            changes = [change for change in trees.changes(before, after) if change.before]
            before = trees.edit(EMPTY_TREE, {each.path: each.before for each in changes})
            after = trees.edit(EMPTY_TREE, {each.path: each.after for each in changes})
            workspace.checkpoints.finish(backup, before, after, backup.left_out)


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
