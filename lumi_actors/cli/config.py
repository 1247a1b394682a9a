"""`config`: reading and changing the settings."""

import json
from pathlib import Path
from typing import Any

import click
import msgspec

from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.config import settings
from lumi_actors.config.settings import Key, Settings
from lumi_actors.config.settings_edits import change, key_of
from lumi_actors.engine import stored
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.providers.catalog import named

_WORDS = {"list": 0, "path": 0, "get": 1, "unset": 1, "set": 2}  # that follow each action


@click.command()
@click.argument("action", type=click.Choice(list(_WORDS), case_sensitive=False), default="list")
@click.argument("words", nargs=-1, metavar="[KEY [VALUE]]")
@click.option("--workspace", is_flag=True, help="Use the workspace's file, not your own.")
@click.option("--all", "defaults", is_flag=True, help="List the defaults too.")
@folder_option
@json_option
def config(
    action: str,
    words: tuple[str, ...],
    workspace: bool,
    defaults: bool,
    folder: Path,
    as_json: bool,
) -> int:
    """List the settings, get, set or unset one, or print the file's path.

    For example: config set plan.model some-model
    """
    if len(words) != _WORDS[action]:
        raise BadUsage(f"use: config {' '.join((action, 'KEY', 'VALUE')[: _WORDS[action] + 1])}")
    places = stored.places_of(folder)
    level = "workspace" if workspace else "user"
    if action == "path":
        write_line(str(settings.files(places)[level]))
    elif action == "list":
        _list(places, defaults, as_json)
    elif action == "get":
        key = key_of(words[0])[0]
        value = msgspec.to_builtins(_resolved(settings.load(places)))
        for name in key:
            value = value.get(name) if value else None
        write_line(value if isinstance(value, str) and not as_json else json.dumps(value))
    else:
        path = settings.files(places)[level]
        text = words[1] if action == "set" else None
        dropped = _of_the_old_provider(path, level, words[0], text) if text else []
        if not change(path, level, {words[0]: text, **dict.fromkeys(dropped)}):
            raise BadUsage(f"{words[0]} is not set in {path}")
        if dropped:
            write_line(f"Unset {' and '.join(dropped)}, which went with the provider before.")
    return 0


def _resolved(loaded: Settings) -> Settings:
    return msgspec.structs.replace(
        loaded, plan=loaded.under(loaded.plan), act=loaded.under(loaded.act)
    )


def _of_the_old_provider(path: Path, level: str, given: str, name: str) -> list[str]:
    """A URL that stayed would be sent the new provider's key."""
    *above, last = key_of(given)[0]
    table = settings.read(path, level) if last == "provider" else {}
    old = table.get(above[0], {}) if above else table
    if old.get("provider", "").lower() == name.strip().lower():
        return []
    if not (old.get("provider") or (old.get("base_url") and named(name).needs_key)):
        return []
    return [
        ".".join((*above, key)) for key in ("base_url", "model", "context_window") if key in old
    ]


def _in_force(places: Places) -> dict[Key, tuple[Any, str]]:
    """Each value, and the level that it comes from."""
    levels = {"default": settings.defaults(), **settings.levels(places)}
    return {
        key: (value, level) for level in levels for key, value in settings.leaves(levels[level])
    }


def _list(places: Places, defaults: bool, as_json: bool) -> None:
    rows = [
        (key, value, level)
        for key, (value, level) in _in_force(places).items()
        if defaults or level != "default"
    ]
    for key, value, level in rows:
        if as_json:
            write_json({"key": ".".join(key), "value": value, "level": level})
        else:
            shown = "(not set)" if value is None else json.dumps(value, ensure_ascii=False)
            write_line(f"{'.'.join(key)} = {shown}  # {level}")
    if not (rows or as_json):
        write_line("Nothing is set. --all lists the defaults.")
