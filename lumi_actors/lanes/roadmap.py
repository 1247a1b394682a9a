"""What a lane is told of the roadmap: at the start of a task, and when it or the user asks."""

import asyncio
import contextlib

from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.messages.errors import LumiError, Refused
from lumi_actors.messages.events import Informed
from lumi_actors.messages.host import ReadFile
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.knowledge import advised
from lumi_actors.messages.roadmap import NAME, Projection
from lumi_actors.messages.roadmap_requests import (
    Excerpt,
    FillRoadmap,
    GetProjection,
    Report,
    Source,
)
from lumi_actors.messages.text import one_line
from lumi_actors.roadmap.document import MAX_BYTES, existing, load, locate

OFF = "The user has switched the roadmap off, with the setting roadmap.enabled."
EXCERPT_SECONDS = 5
_SOURCE = "roadmap"


async def steer(context: LaneContext) -> None:
    """Once, beside a message. It is background, so the lane goes on without it if need be."""
    lane = context.lane
    history = context.history
    workspace = context.spec.places.workspace
    is_due = history.unanswered and _SOURCE not in history.informed and history.command != _SOURCE
    if not (is_due and context.options.roadmap.enabled) or lane.is_probe:
        return
    with contextlib.suppress(LumiError, OSError, TimeoutError):
        path = existing(workspace)
        if path:
            # From the disk, since the host bridge may be busy with the first checkpoint.
            on_disk = Source(path, load(workspace / path), context.options.encoding)
            source = _snapshot(await projection(context)) or on_disk
            asked = context.ask(Excerpt(source, lane.roadmap_items, lane.is_root))
            text = await asyncio.wait_for(asked, EXCERPT_SECONDS)
            await context.record(Informed(lane.id, _SOURCE, text))


async def projection(context: LaneContext) -> Projection:
    if context.lane.is_root:
        return Projection(ROOT, None, ())
    return await context.ask(GetProjection(context.lane.id))


async def report(context: LaneContext, key: str, action: str, item: str = "") -> str:
    own = await projection(context)
    offered = ""
    source = _snapshot(own) or await advised(_current(context))
    if source.data is None and context.lane.is_root and action != "template":
        offered = await context.ask(FillRoadmap(key, is_offer=True))
        source = await advised(_current(context))
    items = (item,) if item else context.lane.roadmap_items
    text = await advised(context.ask(Report(source, action, items)))
    entries = "".join(f"\n- {entry}: {one_line(entry.text, 200)}" for entry in own.entries)
    return "\n\n".join(filter(None, [offered, text, entries and f"Yours so far:{entries}"]))


def _snapshot(own: Projection) -> Source | None:
    seen = own.snapshot
    return Source(seen.path, seen.text.encode(), "utf-8") if seen else None


async def _current(context: LaneContext) -> Source:
    path = locate(context.spec.places.workspace)
    if not path:
        raise Refused(f"{NAME} is ignored, or is no file of the workspace.")
    file = await context.ask(ReadFile(context.lane.id, path))
    return Source(
        path, file.data[: MAX_BYTES + 1] if file.version else None, context.options.encoding
    )
