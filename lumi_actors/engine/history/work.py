"""What each lane of a task, and its root agent, has landed."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass, field

from lumi_actors.engine import landed, stored
from lumi_actors.engine.history.checkpoints import open_workspace
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.messages.tasks import Task
from lumi_actors.substrate.db.checkpoints import by_file, changes_of, standing
from lumi_actors.substrate.git import refs
from lumi_actors.substrate.git.repository import Repository
from lumi_actors.substrate.git.reverts import reverts_in


@dataclass
class Work:
    """What one lane, or the root agent, has landed."""

    files: list[str] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)
    is_undone: bool = False


def work_by_lane(places: Places, task: Task) -> dict[str, Work]:
    with open_workspace(places) as workspace:
        if task.options.branch:
            return _on_branch(workspace, task, task.options.branch)
        return _in_workspace(workspace, task)


def _in_workspace(workspace: Workspace, task: Task) -> dict[str, Work]:
    """Checkpoints also know what commands changed, and what has been undone."""
    checkpoints = workspace.checkpoints.of(task.id)
    if not checkpoints:
        lanes = stored.state_of(workspace.places, task.id).lanes.items()
        return {name: Work(files=sorted(lane.changed)) for name, lane in lanes if lane.changed}
    kept = standing(checkpoints)
    work = {each.lane: Work(is_undone=True) for each in checkpoints if each.kind == "merge"}
    for lane in dict.fromkeys(each.lane for each in kept):
        own = [each for each in kept if each.lane == lane]
        chains = by_file(changes_of(workspace.trees, own))
        files = [path for path, chain in chains.items() if chain[0].before != chain[-1].after]
        work[lane] = Work(files=sorted(files))
    return work


def _on_branch(workspace: Workspace, task: Task, branch: str) -> dict[str, Work]:
    reverted: dict[str, str] = {}
    with contextlib.suppress(BadUsage):  # a report needs no repository
        repository = Repository(workspace.root)
        tip = repository.resolve(refs.BRANCHES + branch)
        reverted = reverts_in(repository, tip) if tip else {}
    work = defaultdict[str, Work](Work)
    for lane, commit, paths in landed.commits_of(workspace.places, task):
        work[lane].commits.append(commit)
        work[lane].files = sorted({*work[lane].files, *paths})
    for each in work.values():
        each.is_undone = all(commit in reverted for commit in each.commits)
    return dict(work)
