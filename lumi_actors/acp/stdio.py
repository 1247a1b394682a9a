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
    agent = Agent(folder, flags)
    asyncio.run(acp.run_agent(cast(acp.Agent, agent), stdio_buffer_limit_bytes=MAX_MESSAGE_BYTES))
