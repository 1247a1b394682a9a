"""Taking a task back to a checkpoint, for the command line and the editor alike."""

import contextlib
import os
from collections.abc import Iterator, Sequence

from lumi_actors.coordinator.lifecycle_manager import reopen
from lumi_actors.coordinator.rewind import rewind
from lumi_actors.engine import stored
from lumi_actors.governance.leases.leases import Leases
from lumi_actors.host_bridge import recorder
from lumi_actors.host_bridge.branch_guard import BranchGuard
from lumi_actors.host_bridge.leftovers import Move
from lumi_actors.host_bridge.undo import Undo, plan_leftovers, plan_undo
from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.events import UserMessage
from lumi_actors.messages.governance import Claim
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.places import Places
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.text import one_line, plain, some
from lumi_actors.substrate.db.checkpoints import (
    Cause,
    Checkpoint,
    changes_of,
    checkpoints_after,
    restore_label,
)
from lumi_actors.substrate.db.journal import Journal
from lumi_actors.substrate.db.positions import Positions
from lumi_actors.substrate.git.trees import Change


@contextlib.contextmanager
def opened(places: Places) -> Iterator[Workspace]:
    stored.find_task(places, None)
    with stored.prepare(places), contextlib.closing(Workspace(places)) as workspace:
        yield workspace


def find(workspace: Workspace, name: str) -> Checkpoint:
    is_number = name.isascii() and name.isdecimal() and len(name) < 18
    found = workspace.checkpoints.find(int(name)) if is_number else None
    if not found:
        raise BadUsage(f"there is no checkpoint {name!r}; `lumi-swarm checkpoints` lists them")
    return found


def require_branch(
    workspace: Workspace, task: str, lane: str, changes: Sequence[Change], refusal: str
) -> None:
    """On another branch, the same files hold other work."""
    guard = BranchGuard(workspace.root, Positions(workspace.database, task), lane)
    objection = guard.objection([change.path for change in changes])
    if objection:
        raise Failed(f"{refusal}: {objection.reason}; go back to where the work is, or add --here")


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


class Restore:
    """Making one changes nothing. The caller holds the task's lock."""

    def __init__(
        self,
        workspace: Workspace,
        target: Checkpoint,
        only: str | None,
        all_files: bool = False,
        here: bool = False,
    ) -> None:
        self._workspace = workspace
        self._target = target
        self._rewinds = only != "files"
        self._restores_files = only != "task"
        self._is_any_branch_fine = here or not self._restores_files
        self._require_branch()
        self.undo = self._plan(all_files) if self._restores_files else Undo([], [], [])
        with workspace.held():
            self._leftovers = plan_leftovers(workspace, target, self.undo)

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(plain(change.path) for change in self.undo.changes)

    def notes(self) -> Iterator[str]:
        target = self._target
        undo = self.undo
        yield f"{len(undo.changes)} of the workspace's files will change."
        yield from self._leftovers.notes()
        returning = {move.new for move in self._leftovers.moves}
        uncovered = [path for path in undo.uncovered if path not in returning]
        if uncovered:
            yield f"Not restored, being ignored, too large or unreadable: {some(uncovered)}."
        if self._rewinds:
            yield f"The conversation will go back to: {target.kind} {one_line(target.label)}"

    def carry_out(self, drops_message: bool) -> int:
        """Returns the checkpoint that undoes it."""
        self._require_branch()  # the person may have switched since the preview
        cause = Cause(self._target.task, "restored", ROOT, restore_label(self._target))
        changes = self.undo.changes if self._restores_files else None
        safety = write_back(self._workspace, cause, changes, self._leftovers.moves)
        if self._rewinds:
            self._rewind(drops_message)
        return safety

    def _require_branch(self) -> None:
        if not self._is_any_branch_fine:
            task = self._target.task
            later = checkpoints_after(self._workspace.database, task, self._target.id)
            changes = changes_of(self._workspace.trees, later)
            require_branch(self._workspace, task, ROOT, changes, "nothing was restored")

    def _plan(self, all_files: bool) -> Undo:
        with self._workspace.held():
            recorder.after_command(self._workspace, self._target.task)
            undo = plan_undo(self._workspace, self._target, all_files)
        if undo.conflicts:
            raise Failed(
                "nothing was restored: others have since changed what the task changed in"
                f" {some(undo.conflicts)}; `lumi-swarm restore {self._target.id} --all-files`"
                " undoes their changes too"
            )
        return undo

    def _rewind(self, drops_message: bool) -> None:
        target = self._target
        places = self._workspace.places
        earlier = [c for c in self._workspace.checkpoints.of(target.task) if c.id <= target.id]
        with contextlib.closing(Journal(places.database)) as journal:
            rows = journal.all_rows(target.task)
            is_dropped = drops_message and isinstance(dict(rows).get(target.seq), UserMessage)
            to = target.seq - 1 if is_dropped and target.kind == "message" else target.seq
            merges = {each.lane: each.seq for each in earlier if each.kind == "merge"}
            keeps_call = target.kind in ("edit", "command")
            journal.append(target.task, list(rewind(rows, to, merges, keeps_call)))
            if TaskState(journal.events(target.task)).result is None:
                reopen(places, target.task)
