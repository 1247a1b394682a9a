"""Serving an editor on standard input and output."""

import asyncio
import logging
import signal
from pathlib import Path
from typing import Any, cast

import acp

from lumi_actors.acp.agent import Agent

MAX_MESSAGE_BYTES = 256_000_000  # an editor may send a whole file, or twenty images


def serve_editor(folder: Path, flags: dict[str, Any]) -> None:
    """Until the editor closes its end, or a signal says to stop."""
    logging.basicConfig()
    asyncio.run(_serve(Agent(folder, flags)))


async def _serve(agent: Agent) -> None:
    serving = acp.run_agent(cast(acp.Agent, agent), stdio_buffer_limit_bytes=MAX_MESSAGE_BYTES)
    connected = asyncio.create_task(serving)
    told_to_stop = asyncio.create_task(_until_signalled())
    try:
        await asyncio.wait([connected, told_to_stop], return_when=asyncio.FIRST_COMPLETED)
    finally:
        await agent.close()  # after a signal, the editor is still there to end its terminals
    if connected.done():
        connected.result()


async def _until_signalled() -> None:
    signalled = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    await signalled.wait()
