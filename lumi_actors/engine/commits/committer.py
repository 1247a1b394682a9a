"""Committing what a task changed, one commit for each lane."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from lumi_actors.engine import landed, stored
from lumi_actors.engine.commits.plan import Step, plan_steps
from lumi_actors.engine.commits.replay import Replay
from lumi_actors.engine.history.checkpoints import open_workspace
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.merge.carrying import carry
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.places import Places
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.text import one_line, some
from lumi_actors.messages.wording import worded
from lumi_actors.substrate.db.checkpoints import Checkpoint, standing, undone_merges
from lumi_actors.substrate.git import index, refs
from lumi_actors.substrate.git.branch import Branch, check_usable
from lumi_actors.substrate.git.commit_log import CommitLog, CommitRecord, IndexUpdate
from lumi_actors.substrate.git.commits import check_identity
from lumi_actors.substrate.git.repository import Repository


@contextlib.contextmanager
def planned_commits(places: Places, task: Task, branch: str | None) -> Iterator["Committer"]:
    """Holds the task's lock. With no branch, they are for the one that is checked out."""
    if task.options.branch:
        raise BadUsage(
            f"task {task.id} ran on a branch, so its commits are on {task.options.branch} already"
        )
    with open_workspace(places) as workspace, stored.claim(places, task.id):
        checkpoints = landed.checkpoints_of(workspace, task)
        target = Branch(workspace.root, _usable_branch(workspace.root, branch), workspace.trees)
        yield Committer(workspace, task, target, checkpoints, is_checked_out=branch is None)


def _usable_branch(workspace: Path, name: str | None) -> str:
    if name is not None:
        check_usable(workspace, name)
        return name
    repository = Repository(workspace)
    repository.head()
    check_identity(repository)
    return refs.current_branch(repository)


class Committer:
    """Making one makes the commits, and `publish` moves the branch. So it gets all or none."""

    def __init__(
        self,
        workspace: Workspace,
        task: Task,
        branch: Branch,
        checkpoints: Sequence[Checkpoint],
        is_checked_out: bool,
    ) -> None:
        self._workspace = workspace
        self._task = task
        self._branch = branch
        self._checkpoints = checkpoints
        self._is_checked_out = is_checked_out
        self._log = CommitLog(branch.repository, workspace.places.task(task.id))
        if is_checked_out:
            self._log.update_index(branch.name)
        self._old_tip = branch.tip()
        self._records: list[CommitRecord] = []
        self.branch_name = branch.name
        self.commits: list[tuple[str, Step]] = []  # each with its id
        self._replay = self._make_commits()

    def notes(self) -> list[str]:
        """What the commits lack, and why."""
        checkpoints = self._checkpoints
        undone = {each.lane for each in undone_merges(checkpoints)}
        undone -= {each.lane for each in standing(checkpoints)}
        cut_off = [one_line(each.label) for each in checkpoints if each.after is None]
        reasons: dict[str, Collection[str]] = {
            "Git ignores them": self._replay.ignored,
            "they belong to another repository": self._replay.foreign,
            "they were undone": [f"lane {lane}" for lane in undone],
            "a crash cut them off": [f"the changes of `{text}`" for text in cut_off],
        }
        return [
            f"Left out, since {reason}: {some(sorted(names))}."
            for reason, names in reasons.items()
            if names
        ]

    def publish(self) -> None:
        if not self.commits:
            return
        if self._is_checked_out:
            has_moved = self._advance_checkout(self._old_tip, self._replay.tip)
        else:
            self._log.add(self._records, index_update=None)
            has_moved = self._branch.advance(self._old_tip, self._replay.tip)
        if not has_moved:
            raise Failed(f"nothing was committed: {self._branch.name} moved meanwhile; try again")

    def _make_commits(self) -> Replay:
        rows = landed.all_rows(self._workspace.places, self._task)
        committed = self._log.committed(self._old_tip, self._task.began)
        steps = plan_steps(self._checkpoints, committed, rows)
        undone = undone_merges(self._checkpoints)
        replay = Replay(self._branch, self._workspace.trees, self._old_tip, steps, undone)
        for step in steps:
            if replay.commit(step):
                self.commits.append((replay.tip, step))
            numbers = [each.id for each in step.checkpoints]
            self._records.append(self._log.record_of(replay.tip, numbers, step.reverts))
        return replay

    def _advance_checkout(self, old: str, new: str) -> bool:
        repository = self._branch.repository
        objects = self._workspace.trees.objects
        name = self._branch.name
        changes = index.plan_update(repository, objects, old, new, carry)
        if refs.current_branch(repository) != name:
            return False
        self._log.add(self._records, IndexUpdate(name, new, changes))
        has_moved = refs.swap(repository, refs.BRANCHES + name, old, new, objects.folder)
        try:
            self._log.update_index(name)
        except Failed as error:
            again = worded(
                terminal=f"run `lumi-swarm commit {self._task.id}` again", editor="try again"
            )
            raise Failed(
                f"the commits are on {name}, but the index has not followed them;"
                f" {again} to finish. {error}"
            ) from None
        return has_moved
