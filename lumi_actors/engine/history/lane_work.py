"""What the journal does not say of lanes: their unmerged files, and whether they were undone."""

import contextlib
from collections.abc import Mapping

from lumi_actors.engine import landed, stored
from lumi_actors.engine.history.checkpoints import open_workspace
from lumi_actors.host_bridge.merging.repairs import all_work
from lumi_actors.messages.places import Places
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.text import plain
from lumi_actors.substrate.db.checkpoints import checkpoints_after, standing, undone_merges
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.db.views import ViewKey, load_view
from lumi_actors.substrate.git.branch import Branch
from lumi_actors.substrate.git.reverts import reverts_in
from lumi_actors.substrate.git.trees import Trees


def changed_paths(places: Places, task: str, attempts: Mapping[str, int]) -> dict[str, list[str]]:
    """What each of these lanes has changed in its view, in that attempt."""
    with contextlib.closing(connect(places.database)) as database:
        views = {
            lane: load_view(database, ViewKey(task, lane, attempt))
            for lane, attempt in attempts.items()
        }
    trees = Trees(places.shadow)
    with contextlib.closing(trees.objects):
        return {
            lane: [plain(change.path) for change in all_work(trees, view)] if view else []
            for lane, view in views.items()
        }


def undone_lanes(places: Places, task_id: str) -> set[str]:
    """Those that have landed, and whose work an undo or a restore has taken back."""
    task = stored.find_task(places, task_id)
    if task.options.branch:
        return _reverted_lanes(places, task, task.options.branch)
    with contextlib.closing(connect(places.database)) as database:
        checkpoints = checkpoints_after(database, task.id, 0)
    undone = {each.lane for each in undone_merges(checkpoints)}
    return undone - {each.lane for each in standing(checkpoints)}


def _reverted_lanes(places: Places, task: Task, name: str) -> set[str]:
    with open_workspace(places) as workspace:
        branch = Branch(workspace.root, name, workspace.trees)
        if not branch.exists():
            return set()
        reverted = reverts_in(branch.repository, branch.tip())
    commits = landed.commits_of(places, task)
    kept = {each.lane for each in commits if each.commit not in reverted}
    return {each.lane for each in commits} - kept
