"""The checkpoints that need a scan: at a message, around a command, and before a restore.

Everything here needs the workspace's lock.
"""

import os
from functools import lru_cache
from pathlib import Path

from lumi_actors.execution.write_log import WriteLog, WriteRecord
from lumi_actors.host_bridge.workspace import ignored_backups
from lumi_actors.host_bridge.workspace.attribution import Attribution
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.jobs import ROOT
from lumi_actors.substrate.db.checkpoints import Cause, Checkpoint
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.survey import is_cache
from lumi_actors.substrate.git.isolated import names
from lumi_actors.substrate.git.trees import Change, Entry, Trees

_PERSONAL_FOLDERS = ("Desktop", "Documents", "Downloads")


def is_too_personal(workspace: Path) -> bool:
    """Such a folder is huge, and holds much that no project needs."""
    home = Path.home().resolve()
    personal = [(home / name).resolve() for name in _PERSONAL_FOLDERS]
    return home.is_relative_to(workspace) or workspace in personal


def mark(workspace: Workspace, cause: Cause, seq: int | None = None) -> int:
    tree, left_out = look(workspace, cause.task)
    return workspace.checkpoints.add(cause, tree, tree, left_out, seq)


def before_command(workspace: Workspace, cause: Cause, is_watched: bool) -> None:
    """A watch keeps a file that may hold an unreported write. Without one, a recheck must."""
    after_command(workspace, cause.task)
    # Not after the command, whose work the findings would seem to be.
    if is_watched:
        workspace.recheck_if_due()
    else:
        workspace.recheck()
    tree, left_out = look(workspace, cause.task)
    ignored_backups.begin(workspace, cause, tree)
    workspace.checkpoints.add(cause, tree, None, left_out)


def after_command(workspace: Workspace, task: str) -> None:
    """Also settles what background jobs have written, and a command that a crash cut off."""
    log = write_log(workspace, task)
    with log.taken() as records:
        if not workspace.checkpoints.unfinished(task):
            records = _begin_for_jobs(workspace, task, records)
        workspace.reread(record.path for record in records if record.copy)
        attribution = Attribution(workspace.trees, records, log.copies)
        ignored_backups.finish(workspace, task, attribution)
        for checkpoint in workspace.checkpoints.unfinished(task):
            if attribution.has_changed_nothing:
                workspace.checkpoints.drop(checkpoint)
            else:
                _finish(workspace, checkpoint, attribution)


def write_log(workspace: Workspace, task: str) -> WriteLog:
    return WriteLog(workspace.root, workspace.places.task(task))


def _begin_for_jobs(
    workspace: Workspace, task: str, records: list[WriteRecord]
) -> list[WriteRecord]:
    """Between commands, only what a job was seen to write is the task's."""
    written = (record.path for record in records if record.kind in ("wrote", "moved"))
    last = workspace.checkpoints.last(task)
    if last and not all(disk.is_among(path, workspace.left_out) for path in written):
        cause = Cause(task, "command", ROOT, "a background job")
        workspace.checkpoints.add(cause, last.tree, None, last.left_out)
    seen = (record for record in records if record.kind not in ("unwatched", "kept"))
    return [WriteRecord("watched"), *seen]


def _finish(workspace: Workspace, checkpoint: Checkpoint, attribution: Attribution) -> None:
    trees = workspace.trees
    after, left_out = look(workspace, checkpoint.task)
    uncovered = left_out_of(trees, checkpoint)
    ignored = uncovered | workspace.left_out

    def covers(path: str) -> bool:
        return bool(trees.file(after, path)) or not disk.is_among(path, ignored)

    before = attribution.with_others_changes(checkpoint.before, after, covers)
    # What another task did meanwhile is not this command's work.
    for other in workspace.checkpoints.of_others_since(checkpoint):
        theirs = trees.changes(other.before, other.tree)
        before = trees.edit(before, {p: n for p, o, n in theirs if trees.file(before, p) == o})
    # Nor is a file that was there all along, and has only now stopped being ignored.
    changes = list(trees.changes(before, after))
    old = {path: new for path, was, new in changes if not was and disk.is_among(path, uncovered)}
    old |= _moved_into_sight(workspace.root, changes, uncovered, checkpoint.at)
    workspace.checkpoints.finish(checkpoint, trees.edit(before, old), after, left_out)


def look(workspace: Workspace, task: str) -> tuple[str, str]:
    """A snapshot, and a blob that names what it leaves out.

    A file that an earlier checkpoint holds stays covered, even if it is ignored.
    """
    trees = workspace.trees
    tree = workspace.snapshot()
    last = workspace.checkpoints.last(task)
    if last:
        missing = [(path, old) for path, old, new in trees.changes(last.tree, tree) if not new]
        tree = trees.edit(tree, {path: workspace.current_or(path, old) for path, old in missing})
    return tree, _listing(trees, workspace.left_out)


@lru_cache(maxsize=1)
def _listing(trees: Trees, paths: frozenset[str]) -> str:
    return trees.objects.write(b"".join(os.fsencode(path) + b"\0" for path in sorted(paths)))


def left_out_of(trees: Trees, checkpoint: Checkpoint) -> set[str]:
    return set(names(trees.objects.read(checkpoint.left_out)))


def _moved_into_sight(
    root: Path, changes: list[Change], uncovered: set[str], began: float
) -> dict[str, Entry | None]:
    """Ignored files that a command renamed. Undoing that by deleting them would lose them."""

    def is_older(path: str) -> bool:
        status = disk.status(root / path)
        return status is not None and status.st_mtime < began

    gone = {was for _, was, _ in changes}
    old = {
        path: new for path, was, new in changes if not was and new not in gone and is_older(path)
    }
    sources = (path for path in uncovered if not is_cache(path))
    return old if old and not all(map(is_older, sources)) else {}
