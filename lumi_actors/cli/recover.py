"""`recover`: the exact source of a block that was shortened for the model."""

import contextlib
import sys
from pathlib import Path

import click

from lumi_actors.cli.display import write, write_aside
from lumi_actors.cli.options import folder_option
from lumi_actors.engine import stored
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import one_line, printable
from lumi_actors.substrate.db.compactions import Compactions


@click.command()
@click.argument("ref")
@folder_option
def recover(ref: str, folder: Path) -> int:
    """Write the exact source of a compacted block. REF is its marker's ref."""
    places = stored.places_of(folder)
    found = None
    if stored.all_tasks(places):
        with contextlib.closing(Compactions(places)) as ledger:
            found = ledger.recover(ref.strip().removeprefix("ref=").strip('"').lower())
    if not found:
        raise BadUsage(
            f"no block of this workspace has the ref {one_line(ref)}; a ref looks like"
            " ctx_msg_ID:ctx_blk_ID, and goes when its task is deleted"
        )
    if found.was_damaged:
        write_aside("Its blob was damaged or missing, and has been rebuilt from the journal.")
    write((printable(found.text) if sys.stdout.isatty() else found.text).encode())
    return 0
