"""Tools that reach the web."""

from lumi_actors.lanes.tools.tool import Tool

TOOLS: tuple[type[Tool], ...] = ()
