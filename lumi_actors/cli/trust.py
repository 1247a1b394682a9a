"""`trust`: letting a workspace's hooks, MCP servers and check run."""

import os
from pathlib import Path

import click

from lumi_actors.cli.display import write_aside, write_json, write_line
from lumi_actors.cli.keyboard import find_keyboard
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.config import customization, guards
from lumi_actors.config.trust import Runnable, grant, granted
from lumi_actors.engine import stored
from lumi_actors.execution.command import MARK
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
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
        refuse_to_agents("revoke trust")
        save(places, [])
        guards.release_all(places)
    found = customization.runnables(places)
    needing = list(found.needing_trust())
    known = granted(places)
    new = [each for each in needing if each.digest not in known]
    gone = customization.missing_guard(places, found)
    if not as_json:
        lost = [f"{gone.file} is gone or off, and holds as you trusted it."] if gone else []
        _list(needing, new, found.notices + lost)
    if (new or gone) and not (show or revoke):
        refuse_to_agents("grant trust")
        if not yes and find_keyboard(False) is not None:
            asked = ["Let these run, with your permissions?"] if new else []
            asked += [f"Go on without {gone.file}?"] if gone else []
            click.confirm(" ".join(asked), abort=True, err=True)
        guards.release_all(places)
        save(places, [each.digest for each in needing])
        tell = write_aside if as_json else write_line
        if gone:
            tell(f"{gone.file} no longer holds.")
        if new:
            tell("Trusted, until any of it changes.")
        new = []
    if as_json:
        for each in needing:
            write_json(described(each) | {"trusted": each not in new})
    return int(show and bool(new))


def save(places: Places, digests: list[str]) -> None:
    """A kept guard ends only with a decision about the hooks, and not with one about the rest."""
    found = customization.runnables(places)
    hooks = found.hooks_digest()
    with stored.prepare(places):
        if (hooks in digests) != (hooks in granted(places)):
            guards.release_all(places)
        grant(places, digests)
        if hooks in digests:
            customization.keep_guard(places, found)


def refuse_to_agents(what: str) -> None:
    if MARK in os.environ:
        raise BadUsage(f"an agent's command cannot {what}; run this yourself")


def described(each: Runnable) -> dict[str, object]:
    fields = {"kind": each.kind, "title": each.title, "lines": each.lines, "digest": each.digest}
    return {**fields, "files": sorted(each.pins)}


def _list(needing: list[Runnable], new: list[Runnable], notices: list[str]) -> None:
    for each in needing:
        write_line(f"The workspace's {each.title} ({'untrusted' if each in new else 'trusted'}):")
        for line in each.lines:
            write_line(f"  {line}")
        scripts = sorted(set(each.pins) - set(each.lines))
        if scripts:
            write_line(f"  and the scripts {some(scripts)}")
    for notice in notices:
        write_line(notice)
    if not needing:
        write_line("Nothing here needs trust.")
