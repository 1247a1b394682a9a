"""`config`: reading and changing the settings."""

import contextlib
import json
import tomllib
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec import inspect

from lumi_actors.cli import settings, stored
from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.cli.settings import Key, Settings
from lumi_actors.messages.conversation import Price
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.session import Places
from lumi_actors.providers.catalog import named
from lumi_actors.substrate.files import replace_file
from lumi_actors.substrate.written import folded, read_text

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
        key = _key(words[0])[0]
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
    *above, last = _key(given)[0]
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
    levels = {"default": msgspec.to_builtins(Settings())}
    levels |= settings.levels(places)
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


def _key(given: str) -> tuple[Key, inspect.Type]:
    names = given.strip().split(".")
    if folded(names[0]) == "prices" and len(names) > 2:  # a model's name may hold dots
        end = -1 if names[-1] in Price.__struct_fields__ else None
        names[1:end] = [".".join(names[1:end])]
    key: Key = ()
    kind: inspect.Type = inspect.type_info(Settings)
    for part in names:
        name, kind = settings.member(kind, key, part)
        key += (name,)
    return key, kind


def _value(text: str, kind: inspect.Type) -> Any:
    """As it would be in the file, except that text needs no quotes and a list no brackets."""
    kinds = kind.types if isinstance(kind, inspect.UnionType) else (kind,)
    if any(isinstance(each, inspect.StrType) for each in kinds):
        return text
    for spelling in (text, text.lower()):
        with contextlib.suppress(tomllib.TOMLDecodeError, RecursionError):
            return tomllib.loads(f"value = {spelling}")["value"]
    is_list = isinstance(kind, inspect.VarTupleType)
    return list(filter(None, map(str.strip, text.split(",")))) if is_list else text


def change(path: Path, level: str, texts: dict[str, str | None]) -> bool:
    """All or none. None unsets a key. Returns False if there was nothing to do."""
    import tomlkit  # it keeps the user's comments, and no other command needs it

    try:
        document = tomlkit.parse(read_text(path) if path.exists() else "")
    except tomlkit.exceptions.TOMLKitError as error:
        raise BadUsage(f"{path}: {error}") from None
    done = [
        _unset(document, given) if text is None else _set(document, given, text)
        for given, text in texts.items()
    ]
    if not any(done):
        return False
    if any(text is not None for text in texts.values()):
        settings.checked(tomlkit.dumps(document), path, level)
    mode = path.stat().st_mode if path.exists() else 0o666
    replace_file(path.resolve(), tomlkit.dumps(document).encode(), mode, durable=True)
    return True


def _set(document: MutableMapping[str, Any], given: str, text: str) -> bool:
    key, kind = _key(given)
    if place := _holder(document, key, make=True):
        table, name = place
        table[name] = _value(text, kind)
    return bool(place)


def _unset(document: MutableMapping[str, Any], given: str) -> bool:
    """It is first looked for as it is given, so that a misspelt key can be unset too."""
    place = _holder(document, tuple(given.split(".")), make=False)
    if place := place or _holder(document, _key(given)[0], make=False):
        table, name = place
        del table[name]
    return bool(place)


def _holder(
    table: MutableMapping[str, Any], key: Key, make: bool
) -> tuple[MutableMapping[str, Any], str] | None:
    """The table that has the key, and how it is spelt there."""
    name = next((name for name in table if folded(name) == folded(key[0])), key[0])
    if name not in table and not make:
        return None
    if len(key) == 1:
        return table, name
    if not isinstance(table.get(name), MutableMapping):
        if not make:
            return None
        table[name] = {}
    return _holder(table[name], key[1:], make)
