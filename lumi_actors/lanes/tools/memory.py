"""The tools that keep and find notes, and read Git history."""

from lumi_actors.lanes.tools.tool import Tool

TOOLS: tuple[type[Tool], ...] = ()
