"""`receipts`: the record of each attempt at a swarm, and whether it is intact."""

from pathlib import Path

import click

from lumi_actors.cli.display import write_aside, write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.engine import stored
from lumi_actors.engine.history.receipts import SwarmReceipts, receipts_of
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import counted

_ACTIONS = ("list", "show", "verify")


@click.command()
@click.argument("words", nargs=-1, metavar="[list|show|verify] [TASK]")
@folder_option
@json_option
def receipts(words: tuple[str, ...], folder: Path, as_json: bool) -> int:
    """List a task's receipts, show each swarm's authoritative one, or verify them all.

    The status of verify is 0 if every receipt and transcript is intact, and 1 if not.
    """
    action = "list"
    names = words
    if words and words[0].lower() in _ACTIONS:
        action = words[0].lower()
        names = words[1:]
    if len(names) > 1:
        raise BadUsage(f"give one of {', '.join(_ACTIONS)}, and then one task at most")
    places = stored.places_of(folder)
    task = stored.find_task(places, names[0] if names else None).id
    swarms = receipts_of(places, task)
    if not (swarms or as_json):
        write_line(f"Task {task} has no receipts: no lanes of it have ended.")
    if action == "verify":
        intact = [_verify(each, as_json) for each in swarms]
        return 0 if all(intact) else 1
    for each in swarms:
        if action == "show":
            _show(each, as_json)
        else:
            _list(each, as_json)
    return 0


def _verify(receipts: SwarmReceipts, as_json: bool) -> bool:
    found = receipts.verify()
    is_intact = not found.damage
    if as_json:
        row = {"swarm": receipts.swarm, "intact": is_intact, "attempts": list(receipts.attempts)}
        write_json(row | {"unrecorded": found.unrecorded, "violations": found.damage})
        return is_intact
    for breach in found.damage:
        write_line(f"{breach.name}: {breach.detail}")
    state = f"{counted(len(receipts.attempts), 'receipt')}, intact" if is_intact else "DAMAGED"
    write_line(f"Swarm {receipts.swarm}: {state}.")
    if found.unrecorded and found.is_cut_off:
        names = ", ".join(found.unrecorded)
        write_line(f"Its run has not ended, so these count for nothing: {names}.")
    return is_intact


def _show(receipts: SwarmReceipts, as_json: bool) -> None:
    found = receipts.authoritative()
    if not found:
        return
    attempt, receipt = found
    write_json(receipt, indent=None if as_json else 2)
    last = list(receipts.attempts)[-1]
    if attempt != last:
        write_aside(f"A later attempt, {last}, was not sealed; see `receipts list`.")


def _list(receipts: SwarmReceipts, as_json: bool) -> None:
    for attempt, (verdict, path) in receipts.attempts.items():
        names = list(dict.fromkeys(v.name for v in verdict.violations if v.severity != "advisory"))
        if as_json:
            row = {"swarm": receipts.swarm, "attempt": attempt, "sealed": verdict.sealed}
            file = str(path)
            write_json(row | {"decision": verdict.continuation, "violations": names, "file": file})
        else:
            facts = f"{receipts.swarm}  {attempt}  {'sealed' if verdict.sealed else 'unsealed':8}"
            write_line(f"{facts}  {verdict.continuation}  {', '.join(names)}".rstrip())
