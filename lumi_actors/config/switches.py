"""The rules, workflows, skills and hooks that the user has switched off in one workspace."""

from pathlib import Path

from msgspec import DecodeError, Struct, json

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs.files import replace_file


class _StoredSwitches(Struct):
    off: list[str]
    version: int = 1


def off(places: Places) -> set[str]:
    try:
        return set(json.decode(_file(places).read_bytes(), type=_StoredSwitches).off)
    except (FileNotFoundError, NotADirectoryError):
        return set()
    except DecodeError as error:
        raise BadUsage(f"{_file(places)}: {error}; delete it to switch all on") from None


def switch(places: Places, name: str, is_on: bool) -> None:
    names = off(places) - {name} if is_on else off(places) | {name}
    replace_file(_file(places), json.encode(_StoredSwitches(sorted(names))))


def _file(places: Places) -> Path:
    return places.data / "switches.json"
