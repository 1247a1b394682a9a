"""`serve`: the command that an editor starts."""

import asyncio
import logging
import os
import stat
from pathlib import Path
from typing import Any, cast

import click

from lumi_actors.cli.options import shared_options
from lumi_actors.engine.options import overlaid
from lumi_actors.engine.stored import places_of
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.options import Options

MAX_MESSAGE_BYTES = 256_000_000  # an editor may send a whole file, or twenty images


@click.command()
@shared_options
def serve(folder: Path, as_json: bool, **given: Any) -> int:
    """Serve an editor, in the Agent Client Protocol on standard input and output."""
    import acp  # it takes a second, which no other command should pay

    from lumi_actors.acp.agent import Agent

    if as_json:
        raise BadUsage("serve speaks only its protocol; leave --json out")
    kinds = [os.fstat(number).st_mode for number in (0, 1)]
    if not all(stat.S_ISFIFO(kind) or stat.S_ISSOCK(kind) for kind in kinds):
        raise BadUsage("serve is for an editor to start, with pipes; on a terminal, use `chat`")
    logging.basicConfig()
    overlaid(Options(), given, places_of(folder))  # contradictions are refused now
    agent = Agent(folder, given)
    asyncio.run(acp.run_agent(cast(acp.Agent, agent), stdio_buffer_limit_bytes=MAX_MESSAGE_BYTES))
    return 0
