"""The roadmap's tool."""

from typing import Annotated

from msgspec import field

from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.tool import Tool, ToolResult, about
from lumi_actors.messages.errors import BadUsage, Refused
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.options import Mode
from lumi_actors.messages.roadmap import NOTES, PATCHES
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import clip
from lumi_actors.roadmap import for_lanes
from lumi_actors.roadmap.actions import FILL, PROPOSALS, REPORTS, action_of

_TYPES = (
    f"For action note, which stays private, one of: {', '.join(NOTES)}. For action patch, which"
    f" proposes a change and is the only way for a lane to make one: {', '.join(PATCHES)}."
)
_TO = (
    "For move_lane: Now, Next, Later or Discovery. For update_dependency and update_ownership: the"
    " new value. For suggest_follow_up: the new item's title."
)


class RoadmapTool(Tool, frozen=True, forbid_unknown_fields=False):
    """Consult the project's ROADMAP.md. The actions: status (its health, problems and items, with
    their ids), validate (just the problems, by line; errors and staleness hold up completion),
    evidence (README, manifests and commits since its checkpoint, to update it from), template (a
    draft, not saved), fill (save that draft if there is no file, else add missing sections and a
    missing date; only when the user wants a roadmap, or you were told to repair it). The main agent
    makes any other change with the edit tools, keeping the user's text. A lane cannot: it uses the
    actions note and patch."""

    name = "roadmap"
    belongs_to = "roadmap"
    for_lanes = ("type", "text", "evidence", "confidence", "to", "from", "policy")

    action: Annotated[str, about("Default: status.")] = "status"
    item: Annotated[str, about("An item's id or title. With status, shows it in full.")] = ""
    type: Annotated[str, about(_TYPES)] = ""
    text: Annotated[str, about("The note, or why the patch is right, in one sentence.")] = ""
    evidence: Annotated[
        str, about("Files, or checks that passed. Needed to attach, complete or reopen.")
    ] = ""
    confidence: Annotated[float | str, about("From 0 to 1. A patch needs 0.5.")] = ""
    to: Annotated[str, about(_TO)] = ""
    origin: Annotated[str, about("For move_lane: where the item is.")] = field(
        default="", name="from"
    )
    policy: Annotated[str, about("Seldom needed: fail_on_conflict, require_explicit_reopen.")] = ""

    @classmethod
    def is_set_up(cls, spec: RunSpec) -> bool:
        return spec.options.roadmap.enabled

    @classmethod
    def why_forbidden(cls, lane: Lane, mode: Mode) -> str | None:
        return "A probe only tests its claim." if lane.is_probe else None

    @property
    def subject(self) -> str:
        return " ".join(filter(None, (self.action, self.type, self.item)))

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        if not context.options.roadmap.enabled:
            raise Refused(for_lanes.OFF)
        try:
            action = action_of(self.action, REPORTS | FILL | PROPOSALS)
            if action in PROPOSALS:
                return await self._propose(context, NOTES if action == "note" else PATCHES)
        except BadUsage as error:
            raise Refused(str(error)) from None
        if action in FILL:
            return ToolResult(await for_lanes.fill(context, key))
        report = await for_lanes.report(context, key, action, self.item)
        return ToolResult(clip(report, context.page))

    async def _propose(self, context: LaneContext, kinds: tuple[str, ...]) -> ToolResult:
        fields = {
            "rationale": self.text,
            "evidence": self.evidence,
            "policy": self.policy,
            "confidence": str(self.confidence),
            "from": self.origin,
            "to": self.to,
        }
        said, proposed = await for_lanes.propose(context, kinds, self.type, self.item, fields)
        return ToolResult(said, events=(proposed,))


class RoadmapCheckpointTool(RoadmapTool, frozen=True):
    """What the name roadmap_checkpoint calls."""

    action: str = "evidence"


TOOLS: tuple[type[Tool], ...] = (RoadmapTool,)
