"""The steps that every edit tool shares: plan, review, permit, lease, plan again, write."""

from msgspec.structs import replace

from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.edit_errors import with_new_errors
from lumi_actors.lanes.tools.edit_plan import EditPlan
from lumi_actors.lanes.tools.edit_review import review
from lumi_actors.lanes.tools.tool import Tool, ToolResult
from lumi_actors.messages import host
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import FilesChanged, Notice
from lumi_actors.messages.governance import (
    Acquire,
    Claim,
    Lease,
    LeaseIfPermitted,
    PermitEdit,
    Release,
)
from lumi_actors.messages.text import clip
from lumi_actors.roadmap.gates import refuse_lane_edit

MAX_ATTEMPTS = 50
_INTERRUPTED = "LUMI was interrupted during this edit. Read the file before you go on."
_OVERTAKEN = (
    "The user amended your change, and also changed the same lines in the file, so nothing was"
    " written. Keep all that is in the file now. Read it again, and add the change as they amended"
    " it, which is this, against the file as it was:"
)


class EditTool(Tool, frozen=True):
    effect = "edit"

    async def draft(self, plan: EditPlan) -> None:
        """Puts this tool's changes in the plan. Nothing is written yet."""
        raise NotImplementedError

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        lane = context.lane
        if context.history.is_replay:  # a crash may have come after the write, or during it
            if await context.ask(host.TookEffect(lane.id, key)):
                return ToolResult("The edit was made.")
            if await context.ask(host.TookEffect(lane.id, host.begun(key))):
                raise Refused(_INTERRUPTED)
        plan = await self._plan(context)
        attempt = self._try_workspace if lane.is_root else self._try_view
        for _ in range(MAX_ATTEMPTS):
            if not plan.writes:
                return plan.outcome()
            warning = await review(context, plan.drafts())
            outcome = await attempt(context, key, plan)
            if outcome:
                return _warned(outcome, *warning) if warning else outcome
            plan = await self._plan(context)
        raise Refused("Something else keeps changing the file, so nothing was written.")

    async def _plan(self, context: LaneContext) -> EditPlan:
        plan = EditPlan(context)
        await self.draft(plan)
        return plan

    async def _try_view(self, context: LaneContext, key: str, plan: EditPlan) -> ToolResult | None:
        """A view is private, so there is nobody to ask. The gate judges it again at the merge."""
        paths = plan.newly_touched()
        context.lane.refuse_forbidden_edit(paths, context.options.mode)
        refuse_lane_edit(context.spec.places.workspace, context.options, context.lane, paths)
        is_written = await context.ask(host.WriteFiles(context.lane.id, key, plan.writes))
        return await with_new_errors(context, plan.outcome(), plan.drafts()) if is_written else None

    async def _try_workspace(
        self, context: LaneContext, key: str, plan: EditPlan
    ) -> ToolResult | None:
        """No lease is held while a person thinks, so the plan may need making again under it."""
        lane = context.lane.id
        paths = tuple(write.path for write in plan.writes)
        lease = None
        amended: dict[str, bytes] = {}
        try:
            async with context.mailbox.asking(host.Preview(plan.writes)) as previewed:
                lease = await context.ask(LeaseIfPermitted(context.lane, paths))
                shown = await previewed()
            approved = shown
            if lease is None:
                permit = PermitEdit(context.lane, key, paths, shown.diff, shown.files)
                amended = await context.ask(permit)
                lease = await context.ask(Acquire(lane, Claim(paths=paths)))
            if amended:
                plan.amend(amended)
                shown = await _write_amended(context, key, plan, lease)
            elif not await context.ask(host.WriteFiles(lane, key, plan.writes, lease)):
                plan = await self._plan(context)
                shown = await context.ask(host.Preview(plan.writes))
                is_approved = host.same_patch(shown.diff, approved.diff)
                write = host.WriteFiles(lane, key, plan.writes, lease)
                if not (is_approved and await context.ask(write)):
                    return None
        finally:
            if lease:
                await context.mailbox.tell(Release(lease))
        outcome = plan.outcome()
        notes = []
        if amended:
            notes.append(f"The user amended your change. What was made is:\n{shown.diff}")
        if context.spec.front.writes:
            notes += await context.ask(host.EditorRemarks(paths))
        text = clip("\n".join([outcome.text, *notes]), context.page)
        outcome = replace(outcome, text=text, events=(FilesChanged(lane, paths, shown.diff),))
        return await with_new_errors(context, outcome, plan.drafts())


async def _write_amended(
    context: LaneContext, key: str, plan: EditPlan, lease: Lease
) -> host.Previewed:
    """The model's call cannot give this plan again, so it is merged with what has changed."""
    as_amended = plan.diff()
    for _ in range(MAX_ATTEMPTS):
        if not await plan.follow_the_files():
            break
        shown = await context.ask(host.Preview(plan.writes))
        write = host.WriteFiles(context.lane.id, key, plan.writes, lease)
        if not plan.writes or await context.ask(write):
            return shown
    raise Refused(f"{_OVERTAKEN}\n{as_amended}")


def _warned(outcome: ToolResult, warning: str, notice: Notice) -> ToolResult:
    return replace(outcome, text=f"{outcome.text}\n{warning}", events=(*outcome.events, notice))
