"""The `[architecture]` settings: what a workspace may add to the user's, and what makes sense."""

import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from lumi_actors.messages.architecture import Architecture
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.patterns import rooted
from lumi_actors.messages.text import some
from lumi_actors.substrate.fs.user_text import folded, read_text

_MODES = {"auto": True, "joy_zoning": True, "workspace_native": False}


class _Global(Struct, rename="camel"):
    architecture_mode: str = "auto"


class _Stability(Struct):
    overall: _Global = field(name="global", default_factory=_Global)


def of_workspace(user: dict[str, Any], given: dict[str, Any], workspace: Path) -> dict[str, Any]:
    """The workspace's table as it counts. If the user blocks, it can only add rules."""
    table = dict(given)
    if "joy_zoning" not in user | given and _asks_for_joy_zoning(workspace):
        table["joy_zoning"] = True
    if user.get("mode") != "block":
        return table
    table.pop("mode", None)
    if user.get("joy_zoning"):
        table.pop("joy_zoning", None)
    for name in table.keys() & {"layers", "forbid", "forbid_modules"}:
        table[name] = dict(table[name])
        for layer in table[name].keys() & user.get(name, {}).keys():
            added = (item for item in table[name][layer] if not item.startswith("!"))
            table[name][layer] = [*user[name][layer], *added]
    return table


def check_patterns(rules: Architecture) -> None:
    for layer, patterns in rules.layers.items():
        for pattern in patterns:
            try:
                if "\\" in pattern.replace("\\[", "").replace("\\]", ""):
                    raise BadUsage(f"put / between the folders of {pattern!r}")
                rooted(pattern)
            except BadUsage as error:
                raise BadUsage(f"architecture.layers.{layer}: {error}") from None


def check_names(rules: Architecture) -> None:
    """Of both files together. A misspelt layer would switch its rule off unseen."""
    targets = (name for names in rules.forbid.values() for name in names)
    for name in (*rules.forbid, *rules.forbid_modules, *targets):
        if name not in rules.names:
            raise BadUsage(
                f"the [architecture] settings name a layer {name!r}, and the layers are:"
                f" {some(rules.names) or 'none'}. Modules from outside go under forbid_modules"
            )


def _asks_for_joy_zoning(workspace: Path) -> bool:
    path = workspace / "stability.config.json"
    if not path.is_file():
        return False
    try:
        mode = msgspec.convert(json.loads(read_text(path)), _Stability).overall.architecture_mode
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadUsage(f"{path}: {error}") from None
    name = folded(mode.strip())
    if name not in _MODES:
        raise BadUsage(f"{path}: architectureMode is auto, joy-zoning or workspace-native")
    return _MODES[name]
