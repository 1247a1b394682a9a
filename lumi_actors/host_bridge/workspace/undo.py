"""Working out what a restore would change. It needs the workspace's lock, and writes nothing."""

import os
from typing import NamedTuple

from lumi_actors.host_bridge.workspace import recorder
from lumi_actors.host_bridge.workspace.leftovers import Leftovers
from lumi_actors.host_bridge.workspace.obstacles import new_paths
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.text import some
from lumi_actors.substrate.db.checkpoints import Checkpoint, by_file, changes_of, without_repeats
from lumi_actors.substrate.fs import disk, spelling
from lumi_actors.substrate.fs.survey import is_cache
from lumi_actors.substrate.git.patches import Conflict, merge
from lumi_actors.substrate.git.sparse import not_checked_out
from lumi_actors.substrate.git.trees import Change


class Undo(NamedTuple):
    changes: list[Change]
    conflicts: list[str]  # where others have changed the very lines that the task did
    uncovered: list[str]  # ignored and now gone; or too large or unreadable to save first


def plan_undo(workspace: Workspace, checkpoint: Checkpoint, all_files: bool) -> Undo:
    trees = workspace.trees
    own = _own_changes(workspace, checkpoint)
    now, _ = recorder.look(workspace, checkpoint.task)
    left_out = recorder.left_out_of(trees, checkpoint)
    # A file that the checkpoint did not cover is not one that did not exist.
    differences = trees.changes(now, checkpoint.tree) if all_files else ()
    whole = {path: old for path, _, old in differences if old or not disk.is_among(path, left_out)}
    gone = (path for path in left_out if not (is_cache(path) or disk.status(workspace.root / path)))
    covered_then = (path for path in workspace.left_out if trees.file(checkpoint.tree, path))
    saved = own.keys() | disk.folders_of(own)
    lost = (path for path in gone if not (path in saved or trees.find(checkpoint.tree, path)))
    undo = Undo([], [], sorted(lost))
    for path in sorted({*own, *whole, *covered_then}):
        try:
            current = workspace.writes.current(path)
            wanted = current
            if path in whole:
                wanted = whole[path]
            elif all_files and path in own:
                wanted = workspace.trees.file(checkpoint.tree, path) or own[path][0].before
            else:
                for _, before, after in reversed(own.get(path, [])):
                    wanted = merge(workspace.trees.objects, Change(path, after, before), wanted)
        except Conflict:
            # Such as a database that has been used since. It must not hold up all the rest.
            is_ignored = disk.is_among(path, left_out) and not trees.file(now, path)
            (undo.uncovered if is_ignored else undo.conflicts).append(path)
        except (Refused, PermissionError):
            undo.uncovered.append(path)
        else:
            undo.changes.extend([Change(path, current, wanted)] if wanted != current else [])
    unwanted = _not_to_bring_back(workspace, undo, left_out)
    undo.changes[:] = [change for change in undo.changes if change.path not in unwanted]
    _spare_open_databases(workspace, undo)
    blocked = workspace.blocked(undo.changes)
    if blocked:
        raise Failed(f"nothing was restored: other files stand in the way of {some(blocked)}")
    return undo


def plan_leftovers(workspace: Workspace, checkpoint: Checkpoint, undo: Undo) -> Leftovers:
    """An ignored file that moved with its folder moves back, and then needs no saved copy."""
    left_out = recorder.left_out_of(workspace.trees, checkpoint)
    missing = (change for change in undo.changes if not change.before)
    copies = {change for change in missing if disk.is_among(change.path, left_out)}
    others = [change for change in undo.changes if change not in copies]
    leftovers = workspace.leftovers(others, checkpoint.tree)
    returning = {move.new for move in leftovers.moves}
    needless = {copy for copy in copies if disk.is_among(copy.path, returning)}
    undo.changes[:] = [change for change in undo.changes if change not in needless]
    return leftovers


def _own_changes(workspace: Workspace, checkpoint: Checkpoint) -> dict[str, list[Change]]:
    task = checkpoint.task
    taken = sorted([*workspace.checkpoints.of(task), *workspace.checkpoints.ignored(task)])
    later = [each for each in taken if each.id > checkpoint.id]
    return by_file(changes_of(workspace.trees, without_repeats(later)))


def _not_to_bring_back(workspace: Workspace, undo: Undo, left_out: set[str]) -> set[str]:
    """What a sparse checkout now leaves out, and ignored files that only changed spelling."""
    root = workspace.root
    new = new_paths(undo.changes)
    going = {change.path for change in undo.changes if not change.after}
    ignored = (path for path in new if disk.is_among(path, left_out) and disk.status(root / path))
    respelled = {path for path in ignored if spelling.listed_path(root, path) not in going | {path}}
    return respelled | not_checked_out(root, new)


def _spare_open_databases(workspace: Workspace, undo: Undo) -> None:
    """An old SQLite file beside a newer write-ahead log would be corrupt."""
    paths = {change.path for change in undo.changes}
    for change in list(undo.changes):
        log = f"{change.path}-wal"
        if change.after and log not in paths and os.path.isfile(workspace.root / log):
            undo.changes.remove(change)
            undo.uncovered.append(change.path)
