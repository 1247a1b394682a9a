"""The commands that run a task or go on with one."""

import os
import sys
import time
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from lumi_actors.cli import jobs, settings, stored, written
from lumi_actors.cli.attachments import attached, image_option
from lumi_actors.cli.keyboard import find_keyboard
from lumi_actors.cli.launch import launch, make_display
from lumi_actors.cli.options import (
    folder_option,
    json_option,
    overlaid,
    shared_options,
    task_argument,
)
from lumi_actors.coordinator.state import TaskState
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.jobs import ROOT, Job, Lane
from lumi_actors.messages.session import Apply, Places, Resume, Retry, Start
from lumi_actors.providers.catalog import pinned
from lumi_actors.substrate.journal import Task

EXIT = {"completed": 0, "failed": 1, "waiting": 3, "interrupted": 130}

_lane_option = click.option("--lane", required=True, metavar="ID", help="The lane.")
_message_option = click.option("--message", metavar="TEXT", help="An answer, or more to do.")


@click.command()
@click.argument("prompt", required=False)
@click.option("--lane", "prompts", multiple=True, metavar="TEXT", help="A lane. Repeatable.")
@click.option("--each", metavar="GLOB", help="A lane for each file; {} is its path.")
@click.option("--job", type=click.Path(path_type=Path), metavar="FILE", help="Lanes, in TOML.")
@image_option
@shared_options
def run(
    prompt: str | None,
    prompts: tuple[str, ...],
    each: str | None,
    job: Path | None,
    pictures: tuple[Path, ...],
    folder: Path,
    as_json: bool,
    **given: Any,
) -> int:
    """Run one agent on PROMPT (- reads standard input), or many lanes."""
    places = stored.places_of(folder)
    options = pinned(overlaid(settings.load(places).options, given), places.home)
    if [prompt is not None, bool(prompts), job is not None].count(True) != 1 or (
        each and not prompt
    ):
        raise BadUsage("give one of: PROMPT, --each GLOB PROMPT, --lane TEXT, or --job FILE")
    work: str | Job
    if job:
        work = jobs.from_file(job)
    elif prompt is None:
        work = jobs.from_prompts(prompts)
    elif each is None:
        work = checked_text(prompt)
    else:
        own_check = options.verify if "{}" in (options.verify or "") else None
        options = replace(options, verify=None) if own_check else options
        work = jobs.for_each(folder, each, checked_text(prompt), own_check)
    task = Task(f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}", time.time(), options)
    lanes = list(work.lanes) if isinstance(work, Job) else [Lane(id=ROOT)]
    keyboard = find_keyboard(stdin_is_used=prompt == "-")
    if pictures and isinstance(work, Job):
        raise BadUsage("--image goes with one PROMPT; a lane can read an image in the workspace")
    order = Start(work, attached(places, task, pictures))
    return EXIT[launch(places, task, order, lanes, keyboard, as_json).status]


@click.command()
@task_argument
@_message_option
@image_option
@shared_options
def resume(
    name: str | None,
    message: str | None,
    pictures: tuple[Path, ...],
    folder: Path,
    as_json: bool,
    **given: Any,
) -> int:
    """Go on with a task (default: the latest). Options given now win over its saved ones."""
    if pictures and message is None:
        raise BadUsage("--image needs a --message to go with")
    return go_on(stored.places_of(folder), name, message, as_json, given, pictures)


def go_on(
    places: Places,
    name: str | None,
    message: str | None,
    as_json: bool,
    given: dict[str, Any],
    pictures: tuple[Path, ...] = (),
) -> int:
    task = stored.find_task(places, name)
    state = stored.state_of(places, task.id)
    if message is None and state.result and state.result.status == "completed":
        display = make_display(as_json)
        display.start(state, can_ask=False)
        display.finish(state.result)
        return 0
    task = _with(places, task, state, given)
    text = None if message is None else checked_text(message)
    order = Resume(text, attached(places, task, pictures))
    lanes = [lane.lane for lane in state.lanes.values() if lane.status != "completed"]
    lanes = lanes or [Lane(id=ROOT)] * bool(message)
    keyboard = find_keyboard(stdin_is_used=message == "-")
    return EXIT[launch(places, task, order, lanes, keyboard, as_json).status]


@click.command()
@task_argument
@_lane_option
@click.option("--fresh", is_flag=True, help="Start over, from the workspace as it is now.")
@_message_option
@shared_options
def retry(
    name: str | None,
    lane: str,
    fresh: bool,
    message: str | None,
    folder: Path,
    as_json: bool,
    **given: Any,
) -> int:
    """Run a lane again, from its kept work, and then the lanes that it held back."""
    places = stored.places_of(folder)
    task = stored.find_task(places, name)
    state = stored.state_of(places, task.id)
    chosen = stored.find_lane(state, lane).lane
    model, provider = given["model"], given["provider"]
    order = Retry(
        chosen.id, fresh, None if message is None else checked_text(message), model, provider
    )
    lanes, keyboard = [chosen.rerouted(model, provider)], find_keyboard(message == "-")
    return EXIT[
        launch(places, _with(places, task, state, given), order, lanes, keyboard, as_json).status
    ]


@click.command()
@task_argument
@_lane_option
@folder_option
@json_option
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)  # it never asks
def apply(name: str | None, lane: str, folder: Path, as_json: bool) -> int:
    """Merge a lane's kept work now, whatever its write set and checks say."""
    places = stored.places_of(folder)
    task = stored.find_task(places, name)
    chosen = stored.find_lane(stored.state_of(places, task.id), lane)
    lane = chosen.lane.id
    if chosen.status == "completed":
        raise BadUsage(f"lane {lane} has completed, so its work is merged already")
    if not (chosen.lane.writes and stored.lane_diff(places, task.id, lane, chosen.attempt)):
        raise BadUsage(f"lane {lane} has no changes to apply")
    result = launch(places, task, Apply(lane), [], None, as_json)
    is_merged = any(each.id == lane and each.status == "completed" for each in result.lanes)
    return 0 if is_merged else EXIT[result.status]


def checked_text(given: str) -> str:
    try:
        data = sys.stdin.buffer.read(written.MAX_TEXT_BYTES + 1) if given == "-" else given.encode()
        text = written.text_from(data).strip()
    except BadUsage as error:
        raise BadUsage(f"standard input: {error}") from None
    if not text:
        raise BadUsage("the prompt or message is empty")
    return text


def _with(places: Places, task: Task, state: TaskState, given: dict[str, Any]) -> Task:
    if "{}" in (given.get("verify") or "") and any(lane.lane.file for lane in state.lanes.values()):
        raise BadUsage("a check with {} is fixed when its job starts; leave --verify out")
    saved = replace(task.options, providers=settings.load(places).providers)
    return replace(task, options=overlaid(saved, given))
