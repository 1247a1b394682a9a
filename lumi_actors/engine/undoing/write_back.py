"""The steps that a restore and the undoing of a lane share."""

import contextlib
import os
from collections.abc import Sequence

from lumi_actors.governance.leases.leases import Leases
from lumi_actors.host_bridge.workspace import recorder
from lumi_actors.host_bridge.workspace.branch_guard import BranchGuard
from lumi_actors.host_bridge.workspace.leftovers import Move
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.governance import Claim
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.text import plain, some
from lumi_actors.messages.wording import worded
from lumi_actors.substrate.db.checkpoints import (
    Cause,
)
from lumi_actors.substrate.db.positions import Positions
from lumi_actors.substrate.git.trees import Change


def require_branch(
    workspace: Workspace, task: str, lane: str, changes: Sequence[Change], refusal: str
) -> None:
    """On another branch, the same files hold other work."""
    guard = BranchGuard(workspace.root, Positions(workspace.database, task), lane)
    objection = guard.objection([change.path for change in changes])
    if objection:
        otherwise = worded(terminal=", or add --here", editor="")
        raise Failed(f"{refusal}: {objection.reason}; go back to where the work is{otherwise}")


def write_back(
    workspace: Workspace, cause: Cause, changes: Sequence[Change] | None, moves: Sequence[Move]
) -> int:
    """Makes the changes of a restore or of a lane's undo, and returns the checkpoint before them.

    With None, only the conversation goes back, and the task's changes to files still stand.
    """
    task = cause.task
    refusal = "nothing was restored" if cause.lane == ROOT else "nothing was undone"
    claim = Claim(paths=tuple(plain(change.path) for change in changes or ()))
    with contextlib.closing(Leases(workspace.places, task)) as leases:
        lease = leases.acquire(ROOT, claim)
        if lease is None:
            users = some([row.grant.owner for row in leases.blockers({ROOT: claim})[ROOT]])
            raise Failed(f"{refusal}: {users or 'another task'} is using those files")
        with workspace.held():
            recorder.after_command(workspace, task)
            safety = recorder.mark(workspace, Cause(task, "restore", ROOT, cause.label))
            key = f"restore/{os.urandom(8).hex()}"
            if changes:
                if not workspace.writes.apply(cause, key, changes, lease, moves):
                    raise Failed(f"{refusal}: a file changed after the preview; try again")
            elif changes is not None:
                recorder.mark(workspace, cause)  # `commit` must still pass over what is undone
    return safety
