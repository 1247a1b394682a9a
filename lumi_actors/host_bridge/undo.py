"""Working out what a restore would change. It needs the workspace's lock, and writes nothing."""

from collections import defaultdict
from typing import NamedTuple

from lumi_actors.host_bridge import recorder
from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.messages.errors import Refused
from lumi_actors.substrate.checkpoints import Checkpoint
from lumi_actors.substrate.patches import Conflict, merge
from lumi_actors.substrate.trees import Change, Entry


class Undo(NamedTuple):
    changes: list[Change]
    conflicts: list[str]  # where others have changed the very lines that the task did
    kept: list[str]  # too large or unreadable, so they could not be saved first


def plan_undo(workspace: Workspace, checkpoint: Checkpoint, all_files: bool) -> Undo:
    own = _own_changes(workspace, checkpoint)
    whole = _differences(workspace, checkpoint) if all_files else {}
    undo = Undo([], [], [])
    for path in sorted(own.keys() | whole.keys()):
        try:
            wanted = current = workspace.writes.current(path)
            if path in whole:
                wanted = whole[path]
            elif all_files:
                wanted = workspace.trees.file(checkpoint.tree, path) or own[path][0].before
            else:
                for _, before, after in reversed(own[path]):
                    wanted = merge(workspace.trees.objects, Change(path, after, before), wanted)
        except Conflict:
            undo.conflicts.append(path)
        except (Refused, PermissionError):
            undo.kept.append(path)
        else:
            undo.changes.extend([Change(path, current, wanted)] if wanted != current else [])
    undo.conflicts.extend(sorted(workspace.blocked(undo.changes)))
    return undo


def _own_changes(workspace: Workspace, checkpoint: Checkpoint) -> dict[str, list[Change]]:
    """For each file, oldest first. Changes with nobody else's between them become one."""
    own = defaultdict[str, list[Change]](list)
    for later in workspace.checkpoints.of(checkpoint.task):
        if later.id > checkpoint.id:
            for path, before, after in workspace.trees.changes(later.before, later.tree):
                if own[path] and own[path][-1].after == before:
                    before = own[path].pop().before
                own[path].append(Change(path, before, after))
    return own


def _differences(workspace: Workspace, checkpoint: Checkpoint) -> dict[str, Entry | None]:
    """A file that the checkpoint did not cover is not one that did not exist."""
    now, _ = recorder.look(workspace, checkpoint.task)
    uncovered = recorder.left_out_of(workspace.trees, checkpoint)
    changes = workspace.trees.changes(now, checkpoint.tree)
    return {path: old for path, _, old in changes if old or not recorder.is_among(path, uncovered)}
