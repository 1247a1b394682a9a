"""`receipts`: the record of each attempt at a swarm, and whether it is intact."""

import contextlib
from pathlib import Path

import click

from lumi_actors.cli.display import write_aside, write_json, write_line
from lumi_actors.cli.options import folder_option, json_option
from lumi_actors.engine import stored
from lumi_actors.governance.receipts.archive import Archive, Damaged, file_name, swarms_on_disk
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.text import counted
from lumi_actors.substrate.db.journal import Journal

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
    with contextlib.closing(Journal(places.database)) as journal:
        is_cut_off = journal.is_cut_off(task)
        recorded = journal.verdicts(task)
    strays = swarms_on_disk(places, task) - set(map(file_name, recorded))
    archives = [Archive(places, task, s, recorded.get(s, [])) for s in (*recorded, *sorted(strays))]
    if not (archives or as_json):
        write_line(f"Task {task} has no receipts: no lanes of it have ended.")
    if action == "verify":
        return max((_verify(archive, is_cut_off, as_json) for archive in archives), default=0)
    for archive in archives:
        (_show if action == "show" else _list)(archive, as_json)
    return 0


def _verify(archive: Archive, is_cut_off: bool, as_json: bool) -> int:
    damage = list(archive.damage(is_cut_off))
    unrecorded = archive.unrecorded()
    if as_json:
        row = {"swarm": archive.name, "intact": not damage, "attempts": list(archive.recorded)}
        write_json(row | {"unrecorded": unrecorded, "violations": damage})
        return int(bool(damage))
    for breach in damage:
        write_line(f"{breach.name}: {breach.detail}")
    count = counted(len(archive.recorded), "receipt")
    write_line(f"Swarm {archive.name}: {'DAMAGED' if damage else f'{count}, intact'}.")
    if unrecorded and is_cut_off:
        write_line(f"Its run has not ended, so these count for nothing: {', '.join(unrecorded)}.")
    return int(bool(damage))


def _show(archive: Archive, as_json: bool) -> None:
    verdict = archive.authoritative
    if not verdict:
        return
    try:
        write_json(archive.checked(verdict.attempt), indent=None if as_json else 2)
    except Damaged as damaged:
        raise Failed(f"{damaged.breach.name}: {damaged}") from None
    if verdict.attempt != (last := list(archive.recorded)[-1]):
        write_aside(f"A later attempt, {last}, was not sealed; see `receipts list`.")


def _list(archive: Archive, as_json: bool) -> None:
    for attempt, verdict in archive.recorded.items():
        names = list(dict.fromkeys(v.name for v in verdict.violations if v.severity != "advisory"))
        if as_json:
            row = {"swarm": archive.name, "attempt": attempt, "sealed": verdict.sealed}
            file = str(archive.attempt(attempt))
            write_json(row | {"decision": verdict.continuation, "violations": names, "file": file})
        else:
            facts = f"{archive.name}  {attempt}  {'sealed' if verdict.sealed else 'unsealed':8}"
            write_line(f"{facts}  {verdict.continuation}  {', '.join(names)}".rstrip())
