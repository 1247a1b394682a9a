"""Changing a settings file, with its comments and spellings kept."""

import contextlib
import tomllib
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from msgspec import inspect

from lumi_actors.config import settings
from lumi_actors.config.settings import Key, Settings
from lumi_actors.messages.conversation import Price
from lumi_actors.messages.errors import BadUsage
from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.substrate.fs.user_text import folded, read_text


def key_of(given: str) -> tuple[Key, inspect.Type]:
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
    key, kind = key_of(given)
    place = _holder(document, key, make=True)
    if place:
        table, name = place
        table[name] = _value(text, kind)
    return bool(place)


def _unset(document: MutableMapping[str, Any], given: str) -> bool:
    """It is first looked for as it is given, so that a misspelt key can be unset too."""
    place = _holder(document, tuple(given.split(".")), make=False)
    place = place or _holder(document, key_of(given)[0], make=False)
    if place:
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
