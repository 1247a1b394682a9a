"""`leases`: who holds what, and the operator's ways to put that right."""

import time
from pathlib import Path

import click
from msgspec.structs import asdict

from lumi_actors.cli.display import write_aside, write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.engine import stored
from lumi_actors.engine.leases import (
    LeaseStatus,
    list_leases,
    override_lease,
    past_overrides,
    reconcile_leases,
)
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import local_time

_ACTIONS = click.Choice(["list", "reconcile", "override", "log"], case_sensitive=False)


@click.command()
@click.argument("action", type=_ACTIONS, default="list")
@click.argument("resource", required=False)
@click.option("--reason", metavar="TEXT", help="Why the override is needed. It is logged.")
@folder_option
@json_option
def leases(
    action: str, resource: str | None, reason: str | None, folder: Path, as_json: bool
) -> int:
    """List the workspace's leases, reconcile them, or override one.

    reconcile removes the leases of dead or lapsed owners, and mends their copies on disk. override
    takes RESOURCE from whoever holds it, and clears its damage. log lists the overrides.
    """
    if action == "override" and not (resource and reason and reason.strip()):
        raise BadUsage("give a resource and a reason: leases override RESOURCE --reason TEXT")
    if action != "override" and (resource or reason):
        raise BadUsage("only `leases override` takes a resource and a reason")
    places = stored.places_of(folder)
    if action == "log":
        return _log(places, as_json)
    if resource and reason:
        overridden = override_lease(places, resource, reason)
        if overridden.lease.state == "live":
            said = "Its lane can write nothing now, but runs on until its next renewal fails."
            write_aside(f"{said} `lumi-swarm stop --lane` ends it at once.")
        return _print([overridden], as_json, "")
    if action == "reconcile":
        return _print(reconcile_leases(places), as_json, "Nothing to reconcile.")
    return _print(list_leases(places), as_json, "No leases.")


def _print(entries: list[LeaseStatus], as_json: bool, if_none: str) -> int:
    """The status is 1 if a reconciliation has had to leave something untouched."""
    for each in entries:
        if as_json:
            write_json(asdict(each.lease) | ({"action": each.action} if each.action else {}))
        else:
            write_line(_described(each))
    if not (entries or as_json):
        write_line(if_none)
    if not as_json and any(e.state == "corrupt" and done != "overridden" for e, done in entries):
        write_line("To clear a corrupt one: lumi-swarm leases override RESOURCE --reason TEXT")
    return 1 if any(each.action == "untouched" for each in entries) else 0


def _described(status: LeaseStatus) -> str:
    entry = status.lease
    done = status.action
    facts = [f"{entry.state:8} {entry.resource}"]
    if entry.owner:
        facts.append(f"held by {entry.owner}, epoch {entry.epoch}, token {entry.token}")
    if entry.state == "live" and entry.expires and not done:
        facts.append(f"{entry.expires - time.time():.0f} s left")
    return "  ".join(filter(None, [*facts, entry.problem, done and f"-> {done}"]))


def _log(places: Places, as_json: bool) -> int:
    entries = past_overrides(places)
    for entry in entries:
        grant = entry.grant
        if as_json:
            write_json({"at": local_time(entry.at), **asdict(grant), "reason": entry.detail})
        else:
            owner = f" from {grant.owner}" if grant.owner else ""
            write_line(f"{local_time(entry.at)}  {grant.resource}{owner}: {entry.detail}")
    if not (entries or as_json):
        write_line("No overrides.")
    return 0
