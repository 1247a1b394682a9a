"""A lane's side of the roadmap: what it is told, what it asks, and what it proposes."""

import asyncio
import contextlib

from lumi_actors.messages.errors import BadUsage, LumiError, Refused
from lumi_actors.messages.events import Informed, RoadmapProposed
from lumi_actors.messages.host import ReadFile
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.knowledge import advised
from lumi_actors.messages.roadmap import MAX_ENTRIES, RoadmapProjection, entry_of
from lumi_actors.messages.roadmap_requests import (
    FillRoadmap,
    GetRoadmapExcerpt,
    GetRoadmapProjection,
    GetRoadmapReport,
    RoadmapSource,
    VetRoadmapEntry,
)
from lumi_actors.messages.text import one_line
from lumi_actors.roadmap.actions import FILL, REPORTS, action_of
from lumi_actors.roadmap.document import existing, load
from lumi_actors.roadmap.file import required_path, source_of
from lumi_actors.roadmap.protocols import CallingLane

OFF = "The user has switched the roadmap off, with the setting roadmap.enabled."
EXCERPT_SECONDS = 5
TOPIC = "roadmap"


async def tell_excerpt(context: CallingLane) -> None:
    """It is background, so the lane goes on without it if need be."""
    lane = context.lane
    workspace = context.spec.places.workspace
    if not context.spec.options.roadmap.enabled or lane.is_probe:
        return
    with contextlib.suppress(LumiError, OSError, TimeoutError):
        path = existing(workspace)
        if path:
            # From the disk, since the host bridge may be busy with the first checkpoint.
            on_disk = RoadmapSource(path, load(workspace / path), context.spec.options.encoding)
            source = _snapshot(await _projection(context)) or on_disk
            asked = context.ask(GetRoadmapExcerpt(source, lane.roadmap_items, lane.is_root))
            text = await asyncio.wait_for(asked, EXCERPT_SECONDS)
            await context.record(Informed(lane.id, TOPIC, text))


async def report(context: CallingLane, key: str, action: str, item: str = "") -> str:
    own = await _projection(context)
    offered = ""
    source = _snapshot(own) or await advised(_current(context))
    if source.data is None and context.lane.is_root and action != "template":
        offered = await context.ask(FillRoadmap(key, is_offer=True))
        source = await advised(_current(context))
    items = (item,) if item else context.lane.roadmap_items
    text = await advised(context.ask(GetRoadmapReport(source, action, items)))
    entries = "".join(f"\n- {entry}: {one_line(entry.text, 200)}" for entry in own.entries)
    return "\n\n".join(filter(None, [offered, text, entries and f"Yours so far:{entries}"]))


async def slash_report(context: CallingLane, key: str, words: str) -> str:
    """Words that name no action are the user's request, and get the status."""
    if not context.spec.options.roadmap.enabled:
        return OFF
    try:
        action = action_of(words.strip().partition(" ")[0], REPORTS | FILL)
    except BadUsage:
        action = "status"
    if action in FILL:
        return "The user asks you to call the roadmap tool with the action fill."
    try:
        return await report(context, key, action)
    except Refused as reason:
        return f"There is no report. {reason}"


async def fill(context: CallingLane, key: str) -> str:
    if not context.lane.is_root:
        raise Refused("A lane cannot write the roadmap. Use the action patch.")
    return await context.ask(FillRoadmap(key))


async def propose(
    context: CallingLane, kinds: tuple[str, ...], kind: str, item: str, fields: dict[str, str]
) -> tuple[str, RoadmapProposed]:
    """A note or a patch. Returns what will become of it, and the event to journal."""
    lane = context.lane
    own = await _projection(context)
    if lane.is_root:
        raise Refused("Notes and patches are for lanes. Edit the file itself.")
    if not own.snapshot:
        raise Refused("There is no roadmap in LUMI's format. Say it in your result instead.")
    if len(own.entries) >= MAX_ENTRIES:
        raise Refused(f"A lane can have {MAX_ENTRIES} notes and patches at most.")
    item = item or next(iter(lane.roadmap_items), "")
    entry = entry_of(kinds, kind, item, fields)
    said = await advised(context.ask(VetRoadmapEntry(own.snapshot, entry)))
    return said, RoadmapProposed(lane.id, entry)


async def _projection(context: CallingLane) -> RoadmapProjection:
    if context.lane.is_root:
        return RoadmapProjection(ROOT, None, ())
    return await context.ask(GetRoadmapProjection(context.lane.id))


def _snapshot(own: RoadmapProjection) -> RoadmapSource | None:
    seen = own.snapshot
    return RoadmapSource(seen.path, seen.text.encode(), "utf-8") if seen else None


async def _current(context: CallingLane) -> RoadmapSource:
    path = required_path(context.spec.places.workspace)
    file = await context.ask(ReadFile(context.lane.id, path))
    return source_of(file, context.spec.options.encoding)
