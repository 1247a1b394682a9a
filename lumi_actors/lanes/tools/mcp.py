"""Tools that use MCP servers."""

from lumi_actors.lanes.desk import Desk
from lumi_actors.lanes.tools.tool import Tool

TOOLS: tuple[type[Tool], ...] = ()


async def prompt_text(desk: "Desk", server: str, prompt: str, words: str) -> str:
    raise NotImplementedError
