"""The command that takes back one landed lane, from the workspace or from the task's branch."""

from collections.abc import Sequence
from pathlib import Path

import click

from lumi_actors.cli.display import write_line
from lumi_actors.cli.options import folder_option, here_option, task_argument
from lumi_actors.cli.previews import confirm, show_patch, uninterrupted
from lumi_actors.engine import landed, stored
from lumi_actors.engine.history.checkpoints import open_workspace
from lumi_actors.engine.undoing.write_back import require_branch, write_back
from lumi_actors.host_bridge import recorder
from lumi_actors.host_bridge.lane_undo import plan_lane_undo
from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.merge.carrying import take_back
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.text import counted, some
from lumi_actors.substrate.db.checkpoints import Cause, by_file, changes_of, standing, undone_merges
from lumi_actors.substrate.git import patches, refs, reverts
from lumi_actors.substrate.git.branch import Branch
from lumi_actors.substrate.git.commits import check_identity
from lumi_actors.substrate.git.trees import Change

_REFUSAL = "nothing was undone"


@click.command()
@task_argument
@click.option("--lane", metavar="ID", required=True, help="The lane to take back.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@here_option
@folder_option
def undo(name: str | None, lane: str, yes: bool, here: bool, folder: Path) -> int:
    """Take back one lane that has landed, and keep the rest. This can itself be undone."""
    places = stored.places_of(folder)
    task = stored.find_task(places, name)
    with open_workspace(places) as workspace, stored.claim(places, task.id):
        lane_undo = _LaneUndo(workspace, task, lane, asks=not yes)
        if task.options.branch:
            lane_undo.on_branch(task.options.branch)
        else:
            lane_undo.in_workspace(here)
    return 0


class _LaneUndo:
    def __init__(self, workspace: Workspace, task: Task, lane: str, asks: bool) -> None:
        self._workspace = workspace
        self._task = task
        self._state = stored.state_of(workspace.places, task.id)
        self._lane = stored.find_lane(self._state, lane).lane.id
        self._asks = asks

    def in_workspace(self, on_any_branch: bool) -> None:
        workspace = self._workspace
        checkpoints = landed.checkpoints_of(workspace, self._task)
        if not any(each.lane == self._lane for each in checkpoints):
            raise self._never_landed()
        kept = standing(checkpoints)
        merges = [each for each in kept if each.lane == self._lane]
        if not merges:
            write_line(f"Lane {self._lane} is already undone.")
            return
        if not on_any_branch:
            own = changes_of(workspace.trees, merges)
            require_branch(workspace, self._task.id, self._lane, own, _REFUSAL)
        with workspace.held():
            recorder.after_command(workspace, self._task.id)
            planned = plan_lane_undo(workspace, merges, undone_merges(checkpoints))
            leftovers = workspace.leftovers(planned.changes, merges[0].before)
        if planned.uncovered:
            raise Failed(f"{_REFUSAL}: too large or unreadable: {some(planned.uncovered)}")
        if planned.conflicts:
            raise self._conflict(planned.conflicts)
        self._preview(planned.changes, "the workspace", [each.lane for each in kept])
        cause = Cause(self._task.id, "restored", self._lane, f"before undoing lane {self._lane}")
        with uninterrupted():
            safety = write_back(workspace, cause, planned.changes, leftovers.moves)
        for note in leftovers.notes():
            write_line(note)
        write_line(f"Undid lane {self._lane}. To bring it back: lumi-swarm restore {safety}")

    def on_branch(self, name: str) -> None:
        commits = landed.commits_of(self._workspace.places, self._task)
        if not any(each.lane == self._lane for each in commits):
            raise self._never_landed()
        branch = Branch(self._workspace.root, name, self._workspace.trees)
        if not branch.exists():
            raise BadUsage(f"the task's branch {name} no longer exists")
        use = refs.use_of(branch.repository, name)
        if use:
            raise BadUsage(f"the task's branch {name} is {use}; switch to another branch first")
        check_identity(branch.repository)
        tip = branch.tip()
        reverted = reverts.reverts_in(branch.repository, tip)
        kept = [each for each in commits if each.commit not in reverted]
        own = [each.commit for each in kept if each.lane == self._lane]
        undone = [each.commit for each in commits if each.commit in reverted]
        changes = self._reversed_on(branch, tip, own, undone)
        if not changes:
            write_line(f"Lane {self._lane} is already undone on {name}.")
            return
        self._preview(changes, f"the branch {name}", [each.lane for each in kept])
        message = reverts.revert_message(branch.repository.subject(own[0]), reverts.naming(own))
        revert = branch.commit(tip, changes, message)
        if not branch.advance(tip, revert):
            raise Failed(f"{_REFUSAL}: {name} moved after the preview; try again")
        write_line(
            f"Undid lane {self._lane} with a new commit on {name}, which no check has run on."
        )
        write_line(f"To bring it back, on that branch: git revert {revert[:12]}")

    def _reversed_on(
        self, branch: Branch, tip: str, commits: Sequence[str], undone: Sequence[str]
    ) -> list[Change]:
        gone = [change for commit in undone for change in branch.changes(commit)]
        chains = by_file(change for commit in commits for change in branch.changes(commit))
        changes = []
        conflicts = []
        for path, current in branch.some_files(tip, chains).items():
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

    def _preview(self, changes: Sequence[Change], place: str, remaining: Sequence[str]) -> None:
        if changes:
            show_patch(patches.diff(self._workspace.trees, changes))
        write_line(f"{counted(len(changes), 'file')} will change in {place}.")
        dependents = [lane for lane in _dependents(self._state, self._lane) if lane in remaining]
        if dependents:
            write_line(
                f"Warning: these lanes depended on {self._lane}, and their work stays:"
                f" {some(dependents)}."
            )
        if self._asks:
            confirm("Undo?", _REFUSAL)

    def _never_landed(self) -> BadUsage:
        return BadUsage(f"lane {self._lane} has landed nothing, so there is nothing to undo")

    def _conflict(self, paths: Sequence[str]) -> Failed:
        return Failed(
            f"{_REFUSAL}: others have since changed what lane {self._lane} changed in {some(paths)}"
        )


def _dependents(state: TaskState, name: str) -> list[str]:
    """The lanes that depend on this one, directly or through others."""
    found = [name]
    for needed in found:  # which grows on the way
        for other, lane_state in state.lanes.items():
            if needed in lane_state.lane.depends_on and other not in found:
                found.append(other)
    return found[1:]
