"""Tools that give the person something to take elsewhere."""

import platform
from typing import Annotated

from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.conversation import complete
from lumi_actors.lanes.tools.tool import Tool, ToolResult, about
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import HandedOff
from lumi_actors.messages.host import ShowChanges
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.options import Mode
from lumi_actors.messages.text import clip
from lumi_actors.messages.version import __version__


async def _end_turn(context: LaneContext, key: str, text: str, *commands: str) -> None:
    """Only on the user's own command may the root agent stop short of the gates."""
    is_asked_for = context.lane.is_root and context.history.command in commands
    if context.history.has_unread_message or not is_asked_for:
        await complete(context, key, text)


class NewTaskTool(Tool, frozen=True):
    """End this task, and offer the user a new one that starts from your hand-off alone."""

    name = "new_task"
    belongs_to = "handoff"

    context: Annotated[str, about("The goal, the state, decisions, files and next steps.")]

    @classmethod
    def why_forbidden(cls, lane: Lane, mode: Mode) -> str | None:
        return None if lane.is_root else "A lane cannot start a task. Attempt completion."

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        hand_off = self.context.strip()
        if not hand_off:
            raise Refused("The hand-off is empty.")
        await _end_turn(context, key, hand_off, "newtask", "deep-planning")
        handed_off = HandedOff(context.lane.id, hand_off)
        return ToolResult("The user has the hand-off.", events=(handed_off,), answer=hand_off)


class ReportBugTool(Tool, frozen=True):
    """Show the user a draft report of a fault in LUMI, and end your turn. Nothing is sent."""

    name = "report_bug"
    belongs_to = "handoff"

    title: str
    what_happened: str
    steps_to_reproduce: str
    api_request_output: Annotated[str, about("Error messages, exactly.")] = ""
    additional_context: str = ""

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        setting = (
            f"LUMI {__version__}, Python {platform.python_version()},"
            f" {platform.system()} {platform.release()}; {context.endpoint.model}"
        )
        parts = {
            "What happened": self.what_happened,
            "Steps to reproduce": self.steps_to_reproduce,
            "Output": self.api_request_output,
            "More": self.additional_context,
            "Setting": setting,
        }
        sections = (f"## {title}\n\n{text.strip()}" for title, text in parts.items() if text)
        draft = "\n\n".join([f"# {self.title}", *sections])
        await _end_turn(context, key, draft, "reportbug")
        return ToolResult("The user has the draft.", answer=draft)


class GenerateExplanationTool(Tool, frozen=True):
    """Get the Git diff between two commits or branches of the user's repository, to explain it."""

    name = "generate_explanation"
    belongs_to = "handoff"
    is_parallel = True

    from_ref: str
    to_ref: Annotated[str | None, about("Default: the files as they are now.")] = None
    title: Annotated[str, about("What the user is told that you are looking at.")] = ""

    @property
    def subject(self) -> str:
        return self.title or f"{self.from_ref}..{self.to_ref or ''}"

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        return ToolResult(
            clip(await context.ask(ShowChanges(self.from_ref, self.to_ref)), context.page)
        )
