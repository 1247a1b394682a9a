"""The `chat` command, apart from the conversation so that `--help` need not import that."""

from pathlib import Path
from typing import Any

import click

from lumi_actors.cli.options import shared_options, task_argument
from lumi_actors.engine import stored
from lumi_actors.engine.options import new_options, resumed, with_trust_pinned
from lumi_actors.messages.errors import BadUsage


@click.command()
@task_argument
@click.option("--continue", "latest", is_flag=True, help="Go on with the latest task.")
@shared_options
def chat(name: str | None, latest: bool, folder: Path, as_json: bool, **given: Any) -> int:
    """Talk with the agent, in a new task or in TASK. This is the default command."""
    from lumi_actors.cli.chat.main_loop import hold_chat  # no other command needs a line editor

    if as_json:
        raise BadUsage("chat is for people; `run --json` and `serve` are for programs")
    places = stored.places_of(folder)
    given = with_trust_pinned(given, places)  # /new uses them again
    if name or latest:
        task = resumed(places, stored.find_task(places, name), given)
    else:
        task = stored.new_task(new_options(places, given))
    return hold_chat(places, given, task)
