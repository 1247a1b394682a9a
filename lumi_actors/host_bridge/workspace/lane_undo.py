"""Working out what undoing one lane would change. It needs the workspace's lock."""

from collections.abc import Sequence

from lumi_actors.host_bridge.workspace.undo import Undo
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.merge.carrying import take_back
from lumi_actors.messages.errors import Refused
from lumi_actors.substrate.db.checkpoints import Checkpoint, by_file, changes_of
from lumi_actors.substrate.git.patches import Conflict
from lumi_actors.substrate.git.trees import Change


def plan_lane_undo(
    workspace: Workspace, merges: Sequence[Checkpoint], undone: Sequence[Checkpoint]
) -> Undo:
    """Takes back these merges, from between whatever has been done since."""
    undo = Undo([], [], [])
    gone = changes_of(workspace.trees, undone)
    for path, chain in sorted(by_file(changes_of(workspace.trees, merges)).items()):
        try:
            current = workspace.writes.current(path)
            wanted = current
            for change in reversed(chain):
                wanted = take_back(workspace.trees.objects, change, wanted, gone)
        except Conflict:
            undo.conflicts.append(path)
        except (Refused, PermissionError):
            undo.uncovered.append(path)
        else:
            if wanted != current:
                undo.changes.append(Change(path, current, wanted))
    undo.conflicts.extend(sorted(workspace.blocked(undo.changes)))
    return undo
