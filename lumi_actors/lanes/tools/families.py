"""The tool that brings more tools. Each costs tokens on every turn, so few are offered at first."""

import contextlib

from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.tool import Tool, ToolResult
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import ToolsLoaded
from lumi_actors.messages.structure import StartIndexing

FAMILIES = ("web", "browser", "memory", "structure", "roadmap", "handoff")


class LoadToolsTool(Tool, frozen=True):
    """Get more tools, from your next reply on. The families: web (fetch a page, search), browser
    (drive Chromium), memory (notes across tasks, a file's Git history, leases), structure (a ranked
    map of the code, importers, which lanes would collide), roadmap (ROADMAP.md), handoff (a new
    task, a bug report, a Git diff to explain)."""

    name = "load_tools"

    family: str

    @property
    def subject(self) -> str:
        return self.family

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        family = self.family.strip().lower()
        if family not in FAMILIES:
            raise Refused(f"The families are: {', '.join(FAMILIES)}.")
        if family == "structure":  # the index is made while the model thinks
            with contextlib.suppress(OSError):
                await context.mailbox.tell(StartIndexing())
        return ToolResult("Loaded.", events=(ToolsLoaded(context.lane.id, family),))
