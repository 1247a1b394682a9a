"""The commands that list, compare and restore checkpoints."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from lumi_actors.cli import stored, tasks
from lumi_actors.cli.display import write, write_json
from lumi_actors.cli.history import when
from lumi_actors.cli.keyboard import drop_type_ahead, find_keyboard
from lumi_actors.cli.options import folder_option, json_option, task_argument
from lumi_actors.coordinator.keeper import reopen
from lumi_actors.coordinator.rewind import rewind
from lumi_actors.coordinator.state import TaskState
from lumi_actors.governance.leases import Leases
from lumi_actors.host_bridge import recorder
from lumi_actors.host_bridge.undo import Undo, plan_undo
from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.messages.errors import BadUsage, Failed, Waiting
from lumi_actors.messages.events import UserMessage
from lumi_actors.messages.governance import Claim
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.session import Places
from lumi_actors.messages.text import one_line, plain, printable, readable, some
from lumi_actors.substrate import patches
from lumi_actors.substrate.checkpoints import Cause, Checkpoint
from lumi_actors.substrate.journal import Journal


@click.command()
@task_argument
@folder_option
@json_option
def checkpoints(name: str | None, folder: Path, as_json: bool) -> int:
    """List a task's checkpoints, oldest first."""
    places = stored.places_of(folder)
    task = stored.find_task(places, name)
    with _opened(places) as workspace:
        listed = [each for each in workspace.checkpoints.of(task.id) if each.kind != "restored"]
    for each in listed:
        if as_json:
            fields = {key: getattr(each, key) for key in ("id", "task", "kind", "lane", "label")}
            write_json({**fields, "at": when(each.at)})
        else:
            line = f"{each.id:5}  {when(each.at)}  {each.kind:8} {one_line(each.label, 70)}\n"
            write(printable(line).encode())
    if not (listed or as_json):
        click.echo("This task has no checkpoints.")
    return 0


@click.command()
@click.argument("names", nargs=-1, metavar="CHECKPOINT [CHECKPOINT] | [TASK] --lane ID")
@click.option("--lane", metavar="ID", help="Show this lane's changes, merged or not.")
@click.option("--attempt", type=click.IntRange(1), help="Of the lane, from before a fresh start.")
@folder_option
def diff(names: tuple[str, ...], lane: str | None, attempt: int | None, folder: Path) -> int:
    """Compare a checkpoint with another or with the workspace, or show a lane's changes."""
    places = stored.places_of(folder)
    if len(names) not in ((0, 1) if lane else (1, 2)) or (attempt and not lane):
        raise BadUsage("give one or two checkpoints, or --lane ID")
    if lane:
        task = stored.find_task(places, next(iter(names), None))
        chosen = stored.find_lane(stored.state_of(places, task.id), lane)
        if attempt and attempt > chosen.attempt + 1:
            raise BadUsage(f"the last attempt of lane {lane} is {chosen.attempt + 1}")
        number = attempt - 1 if attempt else chosen.attempt
        _show(stored.lane_diff(places, task.id, chosen.lane.id, number))
        return 0
    with _opened(places) as workspace:
        old, *other = (_find(workspace, name) for name in names)
        with workspace.held():
            new = other[0].tree if other else recorder.look(workspace, old.task)[0]
        changes = list(workspace.trees.changes(old.tree, new))
        _show(patches.diff(workspace.trees, changes, binary=not sys.stdout.isatty()))
    return 0


@click.command()
@click.argument("name", metavar="CHECKPOINT")
@click.option(
    "--only", type=click.Choice(["files", "task"], case_sensitive=False), help="Default: both."
)
@click.option("--all-files", is_flag=True, help="Also undo what others have changed since.")
@click.option("--message", metavar="TEXT", help="Then go on with this, in place of the message.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@folder_option
def restore(
    name: str, only: str | None, all_files: bool, message: str | None, yes: bool, folder: Path
) -> int:
    """Undo what a task did after a checkpoint. A restore can itself be undone."""
    places = stored.places_of(folder)
    if (only == "files" and message is not None) or (only == "task" and all_files):
        raise BadUsage(f"--only {only} rules out {'--all-files' if all_files else '--message'}")
    message = None if message is None else tasks.checked_text(message)
    with _opened(places) as workspace:
        target = _find(workspace, name)
        with stored.claim(places, target.task):
            undo = Undo([], [], []) if only == "task" else _plan(workspace, target, all_files)
            _preview(workspace, undo, target, rewinds=only != "files")
            if not yes:
                _confirm()
            with _uninterrupted():
                safety = _restore_files(workspace, target, undo)
                if only != "files":
                    _rewind(workspace, target, replaces_message=message is not None)
    click.echo(f"Restored checkpoint {target.id}. To undo this: lumi-swarm restore {safety}")
    return tasks.go_on(places, target.task, message, False, {}) if message else 0


@contextlib.contextmanager
def _opened(places: Places) -> Iterator[Workspace]:
    stored.find_task(places, None)
    with stored.prepare(places), contextlib.closing(Workspace(places)) as workspace:
        yield workspace


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C must not part the files from the conversation."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _find(workspace: Workspace, name: str) -> Checkpoint:
    is_number = name.isascii() and name.isdecimal() and len(name) < 18
    if not (found := workspace.checkpoints.find(int(name)) if is_number else None):
        raise BadUsage(f"there is no checkpoint {name!r}; `lumi-swarm checkpoints` lists them")
    return found


def _plan(workspace: Workspace, target: Checkpoint, all_files: bool) -> Undo:
    with workspace.held():
        recorder.after_command(workspace, target.task)
        undo = plan_undo(workspace, target, all_files)
    if undo.conflicts:
        raise Failed(
            "nothing was restored: others have since changed what the task changed in"
            f" {some(undo.conflicts)}; --all-files undoes their changes too"
        )
    return undo


def _preview(workspace: Workspace, undo: Undo, target: Checkpoint, rewinds: bool) -> None:
    if undo.changes:
        _show(patches.diff(workspace.trees, undo.changes))
    history = workspace.checkpoints.of(target.task)
    lines = [f"{len(undo.changes)} of the workspace's files will change."]
    if undo.changes and any(each.kind == "command" and each.id > target.id for each in history):
        lines.append("That includes whatever changed while the task's commands ran.")
    if undo.uncovered:
        lines.append(f"Ignored, too large or unreadable, so not restored: {some(undo.uncovered)}.")
    if rewinds:
        lines.append(f"The conversation will go back to: {target.kind} {one_line(target.label)}")
    write(printable("\n".join(lines) + "\n").encode())


def _confirm() -> None:
    if (keyboard := find_keyboard(stdin_is_used=False)) is None:
        raise Waiting("nothing was restored; add --yes, or run this on a terminal")
    drop_type_ahead(keyboard)
    if not click.confirm("Restore?", err=True):
        raise Failed("nothing was restored")


def _restore_files(workspace: Workspace, target: Checkpoint, undo: Undo) -> int:
    """Returns the checkpoint that undoes it."""
    task, claim = target.task, Claim(paths=tuple(plain(change.path) for change in undo.changes))
    with contextlib.closing(Leases(workspace.places, task)) as leases:
        if (lease := leases.acquire(ROOT, claim)) is None:
            users = some([row.grant.owner for row in leases.blockers({ROOT: claim})[ROOT]])
            raise Failed(f"nothing was restored: {users or 'another task'} is using those files")
        with workspace.held():
            recorder.after_command(workspace, task)
            label = f"before restoring checkpoint {target.id}"
            safety = recorder.mark(workspace, Cause(task, "restore", ROOT, label))
            key, cause = f"restore/{os.urandom(8).hex()}", Cause(task, "restored", ROOT, label)
            if undo.changes and not workspace.writes.apply(cause, key, undo.changes, lease):
                raise Failed("nothing was restored: a file changed after the preview; try again")
    return safety


def _rewind(workspace: Workspace, target: Checkpoint, replaces_message: bool) -> None:
    earlier = [each for each in workspace.checkpoints.of(target.task) if each.id <= target.id]
    with contextlib.closing(Journal(workspace.places.database)) as journal:
        rows = journal.all_rows(target.task)
        is_replaced = replaces_message and isinstance(dict(rows).get(target.seq), UserMessage)
        to = target.seq - (is_replaced and target.kind == "message")
        merges = {each.lane: each.seq for each in earlier if each.kind == "merge"}
        keeps_call = target.kind in ("edit", "command")
        journal.append(target.task, list(rewind(rows, to, merges, keeps_call)))
        if TaskState(journal.events(target.task)).result is None:
            reopen(workspace.places, target.task)


def _show(patch: bytes) -> None:
    if sys.stdout.isatty():
        from lumi_actors.cli.styles import coloured, console  # the actors need no rich

        console().print(coloured(readable(patch) or "No changes."))
    else:
        write(patch)
