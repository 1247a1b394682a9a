"""Taking back one landed lane, from the workspace or from the task's branch."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from lumi_actors.engine import landed, stored
from lumi_actors.engine.history.checkpoints import open_workspace
from lumi_actors.engine.project.memory import reconsider_facts
from lumi_actors.engine.undoing import notices
from lumi_actors.engine.undoing.write_back import require_branch, write_back
from lumi_actors.host_bridge.workspace import recorder
from lumi_actors.host_bridge.workspace.lane_undo import plan_lane_undo
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.merge.carrying import take_back
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.places import Places
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.text import counted, some
from lumi_actors.messages.wording import worded
from lumi_actors.substrate.db.checkpoints import Cause, by_file, changes_of, standing, undone_merges
from lumi_actors.substrate.git import patches, refs, reverts
from lumi_actors.substrate.git.branch import Branch
from lumi_actors.substrate.git.commits import check_identity
from lumi_actors.substrate.git.trees import Change

REFUSAL = "nothing was undone"


@contextlib.contextmanager
def planned_lane_undo(places: Places, task: Task, lane: str, here: bool) -> Iterator["LaneUndo"]:
    """Holds the task's lock, and changes nothing until `carry_out`."""
    with open_workspace(places) as workspace, stored.claim(places, task.id):
        if task.options.branch:
            yield _BranchUndo(workspace, task, lane, task.options.branch)
        else:
            yield _WorkspaceUndo(workspace, task, lane, here)


class LaneUndo(ABC):
    def __init__(self, workspace: Workspace, task: Task, lane: str, place: str) -> None:
        self._workspace = workspace
        self._task = task
        self._state = stored.state_of(workspace.places, task.id)
        self._place = place
        self.changes: Sequence[Change] = ()
        self._standing_lanes: Sequence[str] = ()
        self.lane = stored.find_lane(self._state, lane).lane.id
        self.is_already_undone = False
        self.safety_checkpoint: int | None = None  # from just before it, in the workspace

    def patch(self) -> bytes:
        """What will change. Empty if no file will."""
        return patches.diff(self._workspace.trees, self.changes) if self.changes else b""

    def notes(self) -> Iterator[str]:
        yield f"{counted(len(self.changes), 'file')} will change in {self._place}."
        dependents = _dependents(self._state, self.lane)
        staying = [lane for lane in dependents if lane in self._standing_lanes]
        if staying:
            yield (
                f"Warning: these lanes depended on {self.lane}, and their work stays:"
                f" {some(staying)}."
            )

    def carry_out(self) -> list[str]:
        """Returns lines for the person. The last says how to bring the lane back."""
        done = self._write()
        places = self._workspace.places
        paths = [change.path for change in self.changes]
        notices.tell_model(places, self._task.id, notices.lane_undone(self.lane), paths)
        reconsider_facts(places, self._task.id)
        return done

    @abstractmethod
    def _write(self) -> list[str]: ...

    def _never_landed(self) -> BadUsage:
        return BadUsage(f"lane {self.lane} has landed nothing, so there is nothing to undo")

    def _conflict(self, paths: Sequence[str]) -> Failed:
        return Failed(
            f"{REFUSAL}: others have since changed what lane {self.lane} changed in {some(paths)}"
        )


class _WorkspaceUndo(LaneUndo):
    def __init__(self, workspace: Workspace, task: Task, lane: str, on_any_branch: bool) -> None:
        super().__init__(workspace, task, lane, "the workspace")
        checkpoints = landed.checkpoints_of(workspace, task)
        if not any(each.lane == self.lane for each in checkpoints):
            raise self._never_landed()
        kept = standing(checkpoints)
        self._standing_lanes = [each.lane for each in kept]
        merges = [each for each in kept if each.lane == self.lane]
        if not merges:
            self.is_already_undone = True
            return
        if not on_any_branch:
            own = changes_of(workspace.trees, merges)
            require_branch(workspace, task.id, self.lane, own, REFUSAL)
        with workspace.held():
            recorder.after_command(workspace, task.id)
            planned = plan_lane_undo(workspace, merges, undone_merges(checkpoints))
            self._leftovers = workspace.leftovers(planned.changes, merges[0].before)
        if planned.uncovered:
            raise Failed(f"{REFUSAL}: too large or unreadable: {some(planned.uncovered)}")
        if planned.conflicts:
            raise self._conflict(planned.conflicts)
        self.changes = planned.changes

    def _write(self) -> list[str]:
        cause = Cause(self._task.id, "restored", self.lane, f"before undoing lane {self.lane}")
        safety = write_back(self._workspace, cause, self.changes, self._leftovers.moves)
        self.safety_checkpoint = safety
        advice = worded(terminal=f" To bring it back: lumi-swarm restore {safety}", editor="")
        done = f"Undid lane {self.lane}.{advice}"
        return [*self._leftovers.notes(), done]


class _BranchUndo(LaneUndo):
    def __init__(self, workspace: Workspace, task: Task, lane: str, name: str) -> None:
        super().__init__(workspace, task, lane, f"the branch {name}")
        commits = landed.commits_of(workspace.places, task)
        if not any(each.lane == self.lane for each in commits):
            raise self._never_landed()
        self._branch = _writable_branch(workspace, name)
        self._tip = self._branch.tip()
        reverted = reverts.reverts_in(self._branch.repository, self._tip)
        kept = [each for each in commits if each.commit not in reverted]
        self._standing_lanes = [each.lane for each in kept]
        self._commits = [each.commit for each in kept if each.lane == self.lane]
        undone = [each.commit for each in commits if each.commit in reverted]
        self.changes = self._reversed_changes(undone)
        self.is_already_undone = not self.changes

    def _write(self) -> list[str]:
        branch = self._branch
        subject = branch.repository.subject(self._commits[0])
        message = reverts.revert_message(subject, reverts.naming(self._commits))
        revert = branch.commit(self._tip, self.changes, message)
        if not branch.advance(self._tip, revert):
            raise Failed(f"{REFUSAL}: {branch.name} moved after the preview; try again")
        return [
            f"Undid lane {self.lane} with a new commit on {branch.name},"
            " which no check has run on.",
            f"To bring it back, on that branch: git revert {revert[:12]}",
        ]

    def _reversed_changes(self, undone: Sequence[str]) -> list[Change]:
        branch = self._branch
        gone = [change for commit in undone for change in branch.changes(commit)]
        chains = by_file(change for commit in self._commits for change in branch.changes(commit))
        changes = []
        conflicts = []
        for path, current in branch.some_files(self._tip, chains).items():
            wanted = current
            try:
                for change in reversed(chains[path]):
                    wanted = take_back(self._workspace.trees.objects, change, wanted, gone)
            except patches.Conflict:
                conflicts.append(path)
            if wanted != current:
                changes.append(Change(path, current, wanted))
        if conflicts:
            raise self._conflict(conflicts)
        return changes


def _writable_branch(workspace: Workspace, name: str) -> Branch:
    branch = Branch(workspace.root, name, workspace.trees)
    if not branch.exists():
        raise BadUsage(f"the task's branch {name} no longer exists")
    use = refs.use_of(branch.repository, name)
    if use:
        raise BadUsage(f"the task's branch {name} is {use}; switch to another branch first")
    check_identity(branch.repository)
    return branch


def _dependents(state: TaskState, name: str) -> list[str]:
    """The lanes that depend on this one, directly or through others."""
    found = [name]
    for needed in found:  # which grows on the way
        for other, lane_state in state.lanes.items():
            if needed in lane_state.lane.depends_on and other not in found:
                found.append(other)
    return found[1:]
