"""`trust`: letting a workspace's hooks, MCP servers and check run."""

import os
from pathlib import Path

import click

from lumi_actors.cli import customization, stored
from lumi_actors.cli.display import write_aside, write_json, write_line
from lumi_actors.cli.keyboard import find_keyboard
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.execution.command import MARK
from lumi_actors.host_bridge.custom.trust import Runnable, grant, granted
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.session import Places
from lumi_actors.messages.text import some


@click.command()
@click.option("--show", is_flag=True, help="Only list it. The status is 1 if any is untrusted.")
@click.option("--revoke", is_flag=True, help="Trust nothing here any more.")
@click.option("--yes", is_flag=True, help="Do not ask, even on a terminal.")
@folder_option
@json_option
def trust(show: bool, revoke: bool, yes: bool, folder: Path, as_json: bool) -> int:
    """Let the workspace's hooks, MCP servers and check run, until any of them changes."""
    places = stored.places_of(folder)
    if revoke:
        save(places, [])
    found = customization.runnables(places)
    needing, known = list(found.needing_trust()), granted(places)
    new = [each for each in needing if each.digest not in known]
    if not as_json:
        _list(needing, new, found.notices)
    if new and not (show or revoke):
        if MARK in os.environ:
            raise BadUsage("an agent's command cannot grant trust; run this yourself")
        if not yes and find_keyboard(False) is not None:
            click.confirm("Let these run, with your permissions?", abort=True, err=True)
        save(places, [each.digest for each in needing])
        new = []
        tell = write_aside if as_json else write_line
        tell("Trusted, until any of it changes.")
    if as_json:
        for each in needing:
            write_json(described(each) | {"trusted": each not in new})
    return int(show and bool(new))


def save(places: Places, digests: list[str]) -> None:
    with stored.prepare(places):
        grant(places, digests)


def described(each: Runnable) -> dict[str, object]:
    fields = {"kind": each.kind, "title": each.title, "lines": each.lines, "digest": each.digest}
    return {**fields, "files": sorted(each.pins)}


def _list(needing: list[Runnable], new: list[Runnable], notices: list[str]) -> None:
    for each in needing:
        write_line(f"The workspace's {each.title} ({'untrusted' if each in new else 'trusted'}):")
        for line in each.lines:
            write_line(f"  {line}")
        if scripts := sorted(set(each.pins) - set(each.lines)):
            write_line(f"  and the scripts {some(scripts)}")
    for notice in notices:
        write_line(notice)
    if not needing:
        write_line("Nothing here needs trust.")
