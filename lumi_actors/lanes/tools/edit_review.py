"""Holding an edit to the project's architecture rules, before it is made."""

import asyncio
from collections.abc import Iterable

from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.messages.architecture import ADVICE, CHECK_SECONDS, listed, unchecked
from lumi_actors.messages.errors import LumiError, Refused
from lumi_actors.messages.events import Notice
from lumi_actors.messages.structure import FileDraft, ReviewEdit
from lumi_actors.substrate.syntax import bears_on_imports


async def review(context: LaneContext, changes: Iterable[FileDraft]) -> tuple[str, Notice] | None:
    """A warning, for the model and for the user. If the rules block, raises `Refused` instead."""
    rules = context.options.architecture
    lane = context.lane
    if not rules.has_rules:
        return None
    drafts = [draft for draft in changes if bears_on_imports(draft.path)]
    if not drafts:
        return None
    in_view = () if lane.is_root else tuple(path for path, v in context.history.seen.items() if v)
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            found = await context.ask(ReviewEdit(lane.id, tuple(drafts), in_view))
    except (LumiError, OSError) as cause:
        said = unchecked(cause)
        advice = "If you cannot put that right, tell the user."
    else:
        if not found:
            return None
        said = f"Against the architecture rules: {listed(found)}."
        advice = ADVICE
    if rules.blocks:
        raise Refused(f"Nothing was written. {said}\n{advice}")
    return f"Warning: {said}\n{advice}", Notice(said, lane.id)
