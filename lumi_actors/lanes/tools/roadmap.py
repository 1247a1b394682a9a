"""The roadmap's tool."""

from lumi_actors.lanes.tools.tool import Tool

TOOLS: tuple[type[Tool], ...] = ()
