"""`recover`: the exact source of a block that was shortened for the model."""

import sys
from pathlib import Path

import click

from lumi_actors.cli.display import write, write_aside
from lumi_actors.cli.options import folder_option
from lumi_actors.engine import stored
from lumi_actors.engine.history.tasks import recover_block
from lumi_actors.messages.text import printable


@click.command()
@click.argument("ref")
@folder_option
def recover(ref: str, folder: Path) -> int:
    """Write the exact source of a compacted block. REF is its marker's ref."""
    found = recover_block(stored.places_of(folder), ref)
    if found.was_damaged:
        write_aside("Its blob was damaged or missing, and has been rebuilt from the journal.")
    write((printable(found.text) if sys.stdout.isatty() else found.text).encode())
    return 0
