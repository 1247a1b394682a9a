"""Tools that reach the web."""

from lumi_actors.lanes.desk import Desk
from lumi_actors.lanes.tools.tool import Tool

TOOLS: tuple[type[Tool], ...] = ()


async def fetched(desk: "Desk", key: str, url: str) -> str:
    raise NotImplementedError
