"""Tools that use MCP servers."""

from lumi_actors.lanes.tools.tool import Tool

TOOLS: tuple[type[Tool], ...] = ()
