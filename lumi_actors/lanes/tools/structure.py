"""The tools that read the code graph."""

from lumi_actors.lanes.tools.tool import Tool

TOOLS: tuple[type[Tool], ...] = ()
