"""What a task or a lane has changed, or what has changed since a checkpoint, as a patch."""

from collections.abc import Sequence
from typing import NamedTuple

from lumi_actors.engine import landed, stored
from lumi_actors.engine.history.checkpoints import find_checkpoint, open_workspace
from lumi_actors.host_bridge.workspace import recorder
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.merge.carrying import carry
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.messages.tasks import Task
from lumi_actors.substrate.db.checkpoints import (
    by_file,
    changes_of,
    not_restored_away,
    without_repeats,
)
from lumi_actors.substrate.git import patches
from lumi_actors.substrate.git.branch import Branch
from lumi_actors.substrate.git.objects import Objects
from lumi_actors.substrate.git.reverts import reverts_in
from lumi_actors.substrate.git.trees import Change


class TaskDiff(NamedTuple):
    patch: bytes
    notes: list[str]  # for the person, beside the patch


def task_diff(places: Places, task: Task, binary: bool = False) -> TaskDiff:
    """All that the task changed. With `binary`, `git apply` can take binary files from it."""
    with open_workspace(places) as workspace:
        changes, notes = net_changes(workspace, task)
        return TaskDiff(patches.diff(workspace.trees, changes, binary), notes)


def net_changes(workspace: Workspace, task: Task) -> tuple[list[Change], list[str]]:
    """One for each file that the task changed, and notes for the person."""
    chains = by_file(_changes_of_task(workspace, task))
    changes = []
    notes = []
    for path, chain in sorted(chains.items()):
        try:
            change = _net_change(workspace.trees.objects, chain)
        except patches.Conflict:
            notes.append(f"The task built on someone else's edit of {path}, which is shown too.")
            change = Change(path, chain[0].before, chain[-1].after)
        if change.before != change.after:
            changes.append(change)
    return changes, notes


def lane_attempt_diff(places: Places, task: Task, lane: str, attempt: int | None) -> bytes:
    """Attempts count from 1. The default is the last."""
    chosen = stored.find_lane(stored.state_of(places, task.id), lane)
    if attempt and attempt > chosen.attempt + 1:
        raise BadUsage(f"the last attempt of lane {lane} is {chosen.attempt + 1}")
    number = attempt - 1 if attempt else chosen.attempt
    return stored.lane_diff(places, task.id, chosen.lane.id, number)


def checkpoint_diff(places: Places, old: str, new: str | None, binary: bool = False) -> bytes:
    """With no `new`, up to the workspace as it is now."""
    with open_workspace(places) as workspace:
        start = find_checkpoint(workspace, old)
        if new is None:
            with workspace.held():
                end, _ = recorder.look(workspace, start.task)
        else:
            end = find_checkpoint(workspace, new).tree
        changes = list(workspace.trees.changes(start.tree, end))
        return patches.diff(workspace.trees, changes, binary)


def _changes_of_task(workspace: Workspace, task: Task) -> list[Change]:
    if task.options.branch:
        return _on_branch(workspace, task, task.options.branch)
    checkpoints = without_repeats(not_restored_away(landed.checkpoints_of(workspace, task)))
    return changes_of(workspace.trees, checkpoints)


def _on_branch(workspace: Workspace, task: Task, name: str) -> list[Change]:
    branch = Branch(workspace.root, name, workspace.trees)
    commits = [each.commit for each in landed.commits_of(workspace.places, task)]
    for commit in commits:
        if not branch.repository.resolve(commit):
            raise BadUsage(f"the repository no longer has the task's commit {commit[:12]}")
    reverts = reverts_in(branch.repository, branch.tip())
    commits += dict.fromkeys(revert for commit, revert in reverts.items() if commit in commits)
    return [change for commit in commits for change in branch.changes(commit)]


def _net_change(objects: Objects, chain: Sequence[Change]) -> Change:
    """One file's changes as one, without what others did between them."""
    first = chain[0]
    after = first.after
    for change in chain[1:]:
        after = carry(objects, change, after)
    return Change(first.path, first.before, after)
