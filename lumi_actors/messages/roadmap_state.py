"""Where a task stands with the roadmap, as a function of its journal. No I/O happens here."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from lumi_actors.messages import events
from lumi_actors.messages.jobs import ROOT, Lane
from lumi_actors.messages.roadmap import (
    PatchRuling,
    RoadmapEntry,
    RoadmapLinkage,
    RoadmapProjection,
    RoadmapSnapshot,
)


class RoadmapState:
    def __init__(self) -> None:
        self.snapshots: dict[str, RoadmapSnapshot] = {}  # by lane, as are the next two
        self.settled: set[str] = set()
        self._entries = defaultdict[str, list[RoadmapEntry]](list)
        self._rulings: dict[str, tuple[PatchRuling, ...]] = {}  # by swarm, as is the next
        self._news: dict[str, tuple[PatchRuling, ...]] = {}
        self.draft: events.RoadmapDrafted | None = None  # that may or may not have been written
        # Since the root agent last completed.
        self.has_edits = False
        self.has_commands = False

    def add(self, event: events.Event) -> None:
        match event:
            case events.RoadmapProjected():
                self.snapshots |= dict.fromkeys(event.lanes, event.snapshot)
            case events.RoadmapProposed():
                self._entries[event.lane].append(event.entry)
            case events.LaneRetried(fresh=True):
                self.snapshots.pop(event.lane, None)
                self._entries.pop(event.lane, None)
                self.settled.discard(event.lane)
            case events.RoadmapDrafted():
                self.draft = event
            case events.RoadmapSettled():
                earlier = self._rulings.get(event.swarm, ())
                kept = (ruling for ruling in earlier if ruling.lane not in event.lanes)
                self._rulings[event.swarm] = (*kept, *event.rulings)
                self._news[event.swarm] = event.rulings
                self.settled.update(event.lanes)
            case events.ReceiptWritten():
                self._news.pop(event.swarm, None)
            case events.FilesChanged():
                self.has_edits = True
                if self.draft and self.draft.path in event.paths:
                    self.draft = None
            case events.ToolFinished(effect="command" | "mcp") if event.lane == ROOT:
                self.has_commands = True
            case events.Concluded() if event.lane == ROOT:
                self.has_edits = False
                self.has_commands = False
            case events.Result(status="completed"):  # of a job, which has no root agent
                self.has_edits = False
                self.has_commands = False

    def projection(self, lane: Lane) -> RoadmapProjection:
        entries = (*lane.roadmap_entries, *self._entries.get(lane.id, ()))
        return RoadmapProjection(lane.id, self.snapshots.get(lane.id), entries)

    def unsettled(self, lanes: Sequence[Lane]) -> list[RoadmapProjection]:
        projections = (self.projection(lane) for lane in lanes if lane.id not in self.settled)
        return [projection for projection in projections if projection.entries]

    def linkage(
        self, swarm: str, lanes: Sequence[Lane], held: Sequence[PatchRuling]
    ) -> RoadmapLinkage | None:
        projections = tuple(
            replace(each, snapshot=each.snapshot and replace(each.snapshot, text=""))
            for each in map(self.projection, lanes)
            if each.snapshot or each.entries
        )
        rulings = self._rulings.get(swarm, ())
        news = self._news.get(swarm, ())
        return (
            RoadmapLinkage(projections, (*rulings, *held), (*news, *held)) if projections else None
        )
