"""`receipts`: the record of each attempt at a swarm, and whether it is intact."""

from collections import defaultdict
from pathlib import Path

import click

from lumi_actors.cli import stored
from lumi_actors.cli.display import write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.governance.archive import Archive, Damaged, file_name, load, swarms_on_disk
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.events import ReceiptWritten
from lumi_actors.messages.session import Places
from lumi_actors.messages.verdicts import Verdict

_ACTIONS = ("list", "show", "verify")
Recorded = dict[str, list[Verdict]]  # by swarm, oldest first


@click.command()
@click.argument("words", nargs=-1, metavar="[list|show|verify] [TASK]")
@folder_option
@json_option
def receipts(words: tuple[str, ...], folder: Path, as_json: bool) -> int:
    """List a task's receipts, show each swarm's authoritative one, or verify them all.

    The status of verify is 0 if every receipt and transcript is intact, and 1 if not.
    """
    has_action = bool(words) and words[0].lower() in _ACTIONS
    action, *names = (words[0].lower(), *words[1:]) if has_action else ("list", *words)
    if len(names) > 1:
        raise BadUsage(f"give one of {', '.join(_ACTIONS)}, and then one task at most")
    places = stored.places_of(folder)
    task = stored.find_task(places, names[0] if names else None).id
    recorded: Recorded = defaultdict(list)
    for event in stored.events_of(places, task, rewound_too=True):
        if isinstance(event, ReceiptWritten):
            recorded[file_name(event.swarm)].append(event.verdict)
    swarms = [*recorded, *sorted(swarms_on_disk(places, task) - recorded.keys())]
    if not swarms:
        if not as_json:
            write_line(f"Task {task} has no receipts: no lanes of it have ended.")
        return 0
    if action == "verify":
        return max(_verify(Archive(places, task, name), recorded[name], as_json) for name in swarms)
    for name in swarms:
        (_show if action == "show" else _list)(places, task, name, recorded[name], as_json)
    return 0


def _verify(archive: Archive, verdicts: list[Verdict], as_json: bool) -> int:
    sums = {verdict.attempt: verdict.checksum for verdict in verdicts}
    damage, attempts = list(archive.damage(sums)), archive.attempts()
    unrecorded = [attempt for attempt in attempts if attempt not in sums]
    if as_json:
        row = {"swarm": archive.name, "intact": not damage, "attempts": attempts}
        write_json(row | {"unrecorded": unrecorded, "violations": damage})
        return int(bool(damage))
    for breach in damage:
        write_line(f"{breach.name}: {breach.detail}")
    count = f"{len(attempts)} receipt{'s' * (len(attempts) != 1)}"
    write_line(f"Swarm {archive.name}: {'DAMAGED' if damage else f'{count}, intact'}.")
    if unrecorded:
        write_line(f"Not in the journal, as after a crash: {', '.join(unrecorded)}.")
    return int(bool(damage))


def _show(places: Places, task: str, swarm: str, verdicts: list[Verdict], as_json: bool) -> None:
    archive, sums = Archive(places, task, swarm), {v.attempt: v.checksum for v in verdicts}
    try:
        attempt = load(archive.latest)["attemptId"]
        receipt = archive.checked(attempt, sums.get(attempt))
    except Damaged as damaged:
        raise Failed(f"{damaged.breach.name}: {damaged}") from None
    write_json(receipt, indent=None if as_json else 2)


def _list(places: Places, task: str, swarm: str, verdicts: list[Verdict], as_json: bool) -> None:
    for verdict in verdicts:
        names = list(dict.fromkeys(v.name for v in verdict.violations if v.severity != "advisory"))
        file = str(Archive(places, task, swarm).attempt(verdict.attempt))
        if as_json:
            row = {"swarm": swarm, "attempt": verdict.attempt, "sealed": verdict.sealed}
            write_json(row | {"decision": verdict.continuation, "violations": names, "file": file})
        else:
            facts = f"{swarm}  {verdict.attempt}  {'sealed' if verdict.sealed else 'unsealed':8}"
            write_line(f"{facts}  {verdict.continuation}  {', '.join(names)}".rstrip())
