"""The command that shows what a task, or one of its lanes, has changed."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from lumi_actors.cli.display import write_aside
from lumi_actors.cli.options import folder_option
from lumi_actors.cli.previews import show_patch
from lumi_actors.engine import landed, restoring, stored
from lumi_actors.host_bridge import recorder
from lumi_actors.host_bridge.workspace import Workspace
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


@click.command()
@click.argument("names", nargs=-1, metavar="[TASK] | CHECKPOINT [CHECKPOINT]")
@click.option("--lane", metavar="ID", help="Show this lane's changes, merged or not.")
@click.option("--attempt", type=click.IntRange(1), help="Of the lane, from before a fresh start.")
@folder_option
def diff(names: tuple[str, ...], lane: str | None, attempt: int | None, folder: Path) -> int:
    """Show all that a task or a lane changed, or what has changed since a checkpoint."""
    places = stored.places_of(folder)
    if attempt and lane is None:
        raise BadUsage("--attempt needs --lane ID")
    if len(names) > 2 or (lane is not None and len(names) > 1):
        raise BadUsage("give a task, with or without --lane ID, or one or two checkpoints")
    name = names[0] if names else None
    if lane is not None:
        show_patch(_lane_patch(places, stored.find_task(places, name), lane, attempt))
        return 0
    with restoring.opened(places) as workspace:
        if len(names) == 2 or (name and name.isdecimal()):
            changes = _between_checkpoints(workspace, names)
        else:
            changes = _task_changes(workspace, stored.find_task(places, name))
        show_patch(patches.diff(workspace.trees, changes, binary=not sys.stdout.isatty()))
    return 0


def _lane_patch(places: Places, task: Task, lane: str, attempt: int | None) -> bytes:
    chosen = stored.find_lane(stored.state_of(places, task.id), lane)
    if attempt and attempt > chosen.attempt + 1:
        raise BadUsage(f"the last attempt of lane {lane} is {chosen.attempt + 1}")
    number = attempt - 1 if attempt else chosen.attempt
    return stored.lane_diff(places, task.id, chosen.lane.id, number)


def _between_checkpoints(workspace: Workspace, names: Sequence[str]) -> list[Change]:
    old, *other = (restoring.find(workspace, name) for name in names)
    with workspace.held():
        new = other[0].tree if other else recorder.look(workspace, old.task)[0]
    return list(workspace.trees.changes(old.tree, new))


def _task_changes(workspace: Workspace, task: Task) -> list[Change]:
    if task.options.branch:
        changes = _on_branch(workspace, task, task.options.branch)
    else:
        checkpoints = without_repeats(not_restored_away(landed.checkpoints_of(workspace, task)))
        changes = changes_of(workspace.trees, checkpoints)
    chains = by_file(changes)
    net = [_net_change(workspace.trees.objects, chains[path]) for path in sorted(chains)]
    return [change for change in net if change.before != change.after]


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
    path, before, after = chain[0]
    for change in chain[1:]:
        try:
            after = carry(objects, change, after)
        except patches.Conflict:
            write_aside(f"The task built on someone else's edit of {path}, which is shown too.")
            return Change(path, before, chain[-1].after)
    return Change(path, before, after)
