"""The options that `run`, `resume` and `retry` share."""

import contextlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import webencodings
from msgspec.structs import replace

from lumi_actors.messages.conversation import Price
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.options import APPROVABLE, Options

Command = Callable[..., Any]


def _kinds(
    _: click.Context, __: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...] | None:
    kinds = tuple(filter(None, (kind.strip().lower() for kind in ",".join(values).split(","))))
    if unknown := [kind for kind in kinds if kind not in APPROVABLE]:
        raise click.BadParameter(f"{unknown[0]!r} is not one of {', '.join(APPROVABLE)}")
    return kinds if values else None


def _encoding(_: click.Context, __: click.Parameter, label: str | None) -> str | None:
    if label is None:
        return None
    spellings = (label, label.replace("-", ""), label.replace("_", "-"))
    found = next(filter(None, map(webencodings.lookup, spellings)), None)
    if found is None or found.name == "replacement":
        raise click.BadParameter(f"{label!r} is not an encoding, such as utf-8 or windows-1252")
    return found.name


def _seconds(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and 0 < value < 1e8):
        raise click.BadParameter(f"{value} is not a positive number of seconds")
    return value


def _dollars(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is not None and not (amount := _amount(text)):
        raise click.BadParameter("it must be more than 0")
    return None if text is None else amount


def _prices(
    _: click.Context, __: click.Parameter, values: tuple[str, ...]
) -> dict[str, Price] | None:
    prices = {}
    for value in values:
        model, _sign, amounts = value.rpartition("=")
        if amounts.count(",") != 1:
            raise click.BadParameter(f"{value!r} is not like 3,15 or some-model=3,15")
        prices[model.strip()] = Price(*map(_amount, amounts.split(",")))
    return prices or None


def _amount(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (amount := float(text.strip().removeprefix("$"))) < 1e9:
            return amount
    raise click.BadParameter(f"{text!r} is not an amount of US dollars, such as 2.50")


def _number(name: str, least: int, text: str, most: int = 10**15) -> Callable[[Command], Command]:
    default = getattr(Options(), name.removeprefix("--").replace("-", "_"))
    text += f" Default {default}." if default else ""
    return click.option(name, type=_Count(least, most), metavar="N", help=text)


def _duration(name: str, text: str) -> Callable[[Command], Command]:
    default = getattr(Options(), name.removeprefix("--").replace("-", "_"))
    text += f" Default {default:g}." if default else ""
    return click.option(name, type=float, callback=_seconds, metavar="SECONDS", help=text)


class _Count(click.types.IntParamType):
    """Like `IntRange`, without the range in the help text."""

    def __init__(self, least: int, most: int) -> None:
        self._least, self._most = least, most

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number: int = super().convert(value, param, ctx)
        if not self._least <= number <= self._most:
            bound = f"least is {self._least}" if number < self._least else f"most is {self._most}"
            self.fail(f"{number} is out of range; the {bound}", param, ctx)
        return number


folder_option = click.option(
    "-C",
    "folder",
    default=".",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The workspace. Default: the current folder.",
)
task_argument = click.argument("name", metavar="[TASK]", required=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")

_SHARED = (
    folder_option,
    click.option("--provider", metavar="ID", help="openrouter. Default: the one whose key is set."),
    click.option("--model", metavar="ID", help="The model. Default: the provider's own."),
    click.option("--base-url", metavar="URL", help="Any Chat Completions server (LUMI_API_KEY)."),
    click.option(
        "--mode",
        type=click.Choice(["plan", "act"], case_sensitive=False),
        help="plan changes nothing. Default act.",
    ),
    click.option(
        "--approve",
        multiple=True,
        callback=_kinds,
        metavar="KINDS",
        help=f"Pre-approve any of {','.join(APPROVABLE)}.",
    ),
    click.option(
        "--allow-command", multiple=True, metavar="GLOB", help="Pre-approve matching commands."
    ),
    click.option("--yes", is_flag=True, help="Pre-approve everything but outside."),
    click.option("--verify", metavar="COMMAND", help="A check that must pass."),
    click.option(
        "--sandbox",
        type=click.Choice(["auto", "require", "off"], case_sensitive=False),
        help="auto confines lanes where it can; require confines the root agent too.",
    ),
    click.option(
        "--network/--no-network",
        default=None,
        help="--no-network confines every command, and cuts it off from the network.",
    ),
    _number("--max-lanes", 1, "Lanes running at once.", most=256),
    _number("--max-turns", 1, "Model replies for each lane."),
    _number("--max-repairs", 0, "Times that the gate may send a lane back."),
    _number("--max-attempts", 1, "Tries at a lane that meets transient errors.", most=100),
    _number("--max-probes", 0, "Read-only lanes that test a swarm's critical claims.", most=2),
    _number("--max-tokens", 1, "Input and output tokens for the whole task."),
    click.option("--max-cost", callback=_dollars, metavar="USD", help="For the whole task."),
    click.option(
        "--price",
        "prices",
        multiple=True,
        callback=_prices,
        metavar="[MODEL=]IN,OUT",
        help="US dollars for a million tokens, where the provider gives no cost.",
    ),
    _number("--context-window", 4000, "The model's window, in tokens."),
    _duration("--timeout", "Time for the whole task, over all its runs."),
    _duration("--lane-timeout", "Time for one lane, in each run."),
    _duration("--lease-seconds", "Time after which a lease that is not renewed lapses."),
    _duration("--check-timeout", "Time for one check or set-up."),
    _duration("--stall-timeout", "Silence after which a request is made anew."),
    click.option(
        "--encoding",
        callback=_encoding,
        metavar="NAME",
        help="Of files with no BOM. Default utf-8.",
    ),
    click.option("--checkpoints/--no-checkpoints", default=None, help="Default: on."),
    json_option,
)


def shared_options(command: Command) -> Command:
    for option in reversed(_SHARED):
        command = option(command)
    return command


def overlaid(saved: Options, given: dict[str, Any]) -> Options:
    """The options given now win over those that a task was saved with."""
    changes = {name: value for name, value in given.items() if value is not None}
    if not changes.get("allow_command"):
        changes.pop("allow_command", None)
    if changes.pop("yes", False):
        changes["approve"] = (*changes.get("approve", ()), "edit", "command", "web", "mcp")
    # A key must never follow a task to a server that it was not meant for.
    if "provider" in changes and changes["provider"] != saved.provider:
        changes = {"base_url": None, "model": None} | changes
    elif "base_url" in changes:
        changes = {"provider": None} | changes
    options = replace(saved, **changes | {"prices": saved.prices | changes.get("prices", {})})
    if options.sandbox == "off" and not options.network:
        raise BadUsage("--no-network needs the sandbox, so it cannot go with --sandbox off")
    if options.lease_seconds < 1:
        raise BadUsage("--lease-seconds must be at least 1")
    return options
