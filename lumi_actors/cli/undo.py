"""The commands that list, compare and restore checkpoints."""

import contextlib
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from lumi_actors.cli import restoring, running, stored
from lumi_actors.cli.display import write, write_json, write_line
from lumi_actors.cli.history import when
from lumi_actors.cli.keyboard import drop_type_ahead, find_keyboard
from lumi_actors.cli.options import folder_option, json_option, task_argument
from lumi_actors.host_bridge import recorder
from lumi_actors.messages.errors import BadUsage, Failed, Waiting
from lumi_actors.messages.text import one_line, readable
from lumi_actors.substrate import patches


@click.command()
@task_argument
@folder_option
@json_option
def checkpoints(name: str | None, folder: Path, as_json: bool) -> int:
    """List a task's checkpoints, oldest first."""
    places = stored.places_of(folder)
    task = stored.find_task(places, name)
    with restoring.opened(places) as workspace:
        listed = [each for each in workspace.checkpoints.of(task.id) if each.kind != "restored"]
    for each in listed:
        if as_json:
            fields = {key: getattr(each, key) for key in ("id", "task", "kind", "lane", "label")}
            write_json({**fields, "at": when(each.at)})
        else:
            write_line(f"{each.id:5}  {when(each.at)}  {each.kind:8} {one_line(each.label, 70)}")
    if not (listed or as_json):
        write_line("This task has no checkpoints.")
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
    with restoring.opened(places) as workspace:
        old, *other = (restoring.find(workspace, name) for name in names)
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
    message = None if message is None else running.checked_text(message)
    with restoring.opened(places) as workspace:
        target = restoring.find(workspace, name)
        with stored.claim(places, target.task):
            planned = restoring.Restore(workspace, target, only, all_files)
            if planned.undo.changes:
                _show(patches.diff(workspace.trees, planned.undo.changes))
            write_line("\n".join(planned.notes()))
            if not yes:
                _confirm()
            with _uninterrupted():
                safety = planned.carry_out(drops_message=message is not None)
    write_line(f"Restored checkpoint {target.id}. To undo this: lumi-swarm restore {safety}")
    return running.go_on(places, target.task, message, False, {}) if message else 0


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C must not part the files from the conversation."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _confirm() -> None:
    if (keyboard := find_keyboard(stdin_is_used=False)) is None:
        raise Waiting("nothing was restored; add --yes, or run this on a terminal")
    drop_type_ahead(keyboard)
    if not click.confirm("Restore?", err=True):
        raise Failed("nothing was restored")


def _show(patch: bytes) -> None:
    if sys.stdout.isatty():
        from lumi_actors.cli.styles import coloured, console  # the actors need no rich

        console().print(coloured(readable(patch) or "No changes."))
    else:
        write(patch)
