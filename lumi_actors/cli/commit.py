"""The command that turns what a task has landed in the workspace into commits."""

from collections.abc import Collection, Sequence
from pathlib import Path

import click

from lumi_actors.cli.display import write_line
from lumi_actors.cli.options import folder_option, task_argument
from lumi_actors.cli.previews import uninterrupted
from lumi_actors.engine import landed, stored
from lumi_actors.engine.commit_plan import plan_steps
from lumi_actors.engine.committing import Replay
from lumi_actors.engine.history.checkpoints import open_workspace
from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.merge.carrying import carry
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.text import counted, one_line, some
from lumi_actors.substrate.db.checkpoints import Checkpoint, standing, undone_merges
from lumi_actors.substrate.git import index, refs
from lumi_actors.substrate.git.branch import Branch, check_usable
from lumi_actors.substrate.git.commit_log import CommitLog, IndexUpdate, Record
from lumi_actors.substrate.git.commits import check_identity
from lumi_actors.substrate.git.repository import Repository


@click.command()
@task_argument
@click.option("--branch", metavar="NAME", help="Commit there, and leave the checkout as it is.")
@folder_option
def commit(name: str | None, branch: str | None, folder: Path) -> int:
    """Commit what a task changed, one commit for each lane. Your own changes stay out."""
    places = stored.places_of(folder)
    task = stored.find_task(places, name)
    if task.options.branch:
        raise BadUsage(
            f"task {task.id} ran with --branch, so its commits are on {task.options.branch} already"
        )
    with open_workspace(places) as workspace, stored.claim(places, task.id):
        checkpoints = landed.checkpoints_of(workspace, task)
        target = Branch(workspace.root, _usable_branch(workspace.root, branch), workspace.trees)
        _Committer(workspace, task, target, is_checked_out=branch is None).commit(checkpoints)
    return 0


def _usable_branch(workspace: Path, name: str | None) -> str:
    if name is not None:
        check_usable(workspace, name)
        return name
    repository = Repository(workspace)
    repository.head()
    check_identity(repository)
    return refs.current_branch(repository)


class _Committer:
    """The branch moves once, when every commit has been made, so it gets all of them or none."""

    def __init__(
        self, workspace: Workspace, task: Task, branch: Branch, is_checked_out: bool
    ) -> None:
        self._workspace = workspace
        self._task = task
        self._branch = branch
        self._is_checked_out = is_checked_out
        self._log = CommitLog(branch.repository, workspace.places.task(task.id))

    def commit(self, checkpoints: Sequence[Checkpoint]) -> None:
        if self._is_checked_out:
            self._log.update_index(self._branch.name)
        old = self._branch.tip()
        rows = landed.all_rows(self._workspace.places, self._task)
        steps = plan_steps(checkpoints, self._log.committed(old, self._task.began), rows)
        undone = undone_merges(checkpoints)
        replay = Replay(self._branch, self._workspace.trees, old, steps, undone)
        records = []
        made = []
        for step in steps:
            if replay.commit(step):
                made.append(f"{replay.tip[:12]}  {step.subject} ({step.author})")
            numbers = [each.id for each in step.checkpoints]
            records.append(self._log.record_of(replay.tip, numbers, step.reverts))
        if made:
            self._publish(old, replay.tip, records)
            write_line("\n".join(made))
            write_line(f"Made {counted(len(made), 'commit')} on {self._branch.name}.")
        else:
            write_line(f"Nothing to commit: {self._branch.name} lacks none of the task's work.")
        _say_left_out("Git ignores them", replay.ignored)
        _say_left_out("they belong to another repository", replay.foreign)
        _say_left_out("they were undone", _undone_lanes(undone, standing(checkpoints)))
        cut_off = [one_line(each.label) for each in checkpoints if each.after is None]
        _say_left_out("a crash cut them off", [f"the changes of `{text}`" for text in cut_off])

    def _publish(self, old: str, new: str, records: Sequence[Record]) -> None:
        if self._is_checked_out:
            has_moved = self._advance_checkout(old, new, records)
        else:
            self._log.add(records, index_update=None)
            has_moved = self._branch.advance(old, new)
        if not has_moved:
            raise Failed(f"nothing was committed: {self._branch.name} moved meanwhile; try again")

    def _advance_checkout(self, old: str, new: str, records: Sequence[Record]) -> bool:
        repository = self._branch.repository
        objects = self._workspace.trees.objects
        name = self._branch.name
        changes = index.plan_update(repository, objects, old, new, carry)
        if refs.current_branch(repository) != name:
            return False
        self._log.add(records, IndexUpdate(name, new, changes))
        with uninterrupted():
            has_moved = refs.swap(repository, refs.BRANCHES + name, old, new, objects.folder)
            try:
                self._log.update_index(name)
            except Failed as error:
                raise Failed(
                    f"the commits are on {name}, but the index has not followed them; run"
                    f" `lumi-swarm commit {self._task.id}` again to finish. {error}"
                ) from None
        return has_moved


def _undone_lanes(undone: Sequence[Checkpoint], kept: Collection[Checkpoint]) -> set[str]:
    lanes = {each.lane for each in undone} - {each.lane for each in kept}
    return {f"lane {lane}" for lane in lanes}


def _say_left_out(reason: str, names: Collection[str]) -> None:
    if names:
        write_line(f"Left out, since {reason}: {some(sorted(names))}.")
