"""Serving an editor on standard input and output."""

import asyncio
import logging
from pathlib import Path
from typing import Any, cast

import acp

from lumi_actors.acp.agent import Agent

MAX_MESSAGE_BYTES = 256_000_000  # an editor may send a whole file, or twenty images


def serve_editor(folder: Path, flags: dict[str, Any]) -> None:
    """Until the editor closes its end."""
    logging.basicConfig()
    asyncio.run(_serve(Agent(folder, flags)))


async def _serve(agent: Agent) -> None:
    try:
        await acp.run_agent(cast(acp.Agent, agent), stdio_buffer_limit_bytes=MAX_MESSAGE_BYTES)
    finally:
        await agent.close()
