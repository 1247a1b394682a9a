"""Requests about the roadmap. The knowledge actor judges, and only the coordinator writes."""

from msgspec import Struct

from lumi_actors.messages.coordinator import ToCoordinator
from lumi_actors.messages.governance import Violation
from lumi_actors.messages.knowledge import ToKnowledge
from lumi_actors.messages.roadmap import (
    PatchRuling,
    RoadmapEntry,
    RoadmapProjection,
    RoadmapSnapshot,
)


class RoadmapSource(Struct, frozen=True):
    """The roadmap as its reader sees it, which may be unsaved text or a lane's snapshot."""

    path: str
    data: bytes | None  # None if there is no such file
    encoding: str


class Reconciliation(Struct, frozen=True):
    rulings: tuple[PatchRuling, ...]
    data: bytes | None  # the file with the patches that stand, if that differs


class Proposer(Struct, frozen=True):
    lane: str
    snapshot: int | None  # its place in the request's snapshots, which lanes mostly share
    entries: tuple[RoadmapEntry, ...]
    merged: tuple[str, ...]


class RoadmapVerdict(Struct, frozen=True):
    violation: Violation | None
    mended: bytes | None  # the file with its blanks filled, if it then passes


class GetRoadmapReport(ToKnowledge[str], frozen=True):
    source: RoadmapSource
    action: str
    items: tuple[str, ...] = ()  # to give in full


class GetRoadmapExcerpt(ToKnowledge[str], frozen=True):
    """For the start of a task."""

    source: RoadmapSource
    items: tuple[str, ...]
    is_root: bool


class JudgeRoadmap(ToKnowledge[RoadmapVerdict], frozen=True):
    source: RoadmapSource


class DraftRoadmap(ToKnowledge[bytes], frozen=True):
    """A draft or, of a managed file, the same with what it lacks."""

    source: RoadmapSource


class ClaimRoadmapOffer(ToKnowledge[bool], frozen=True):
    """True once for each workspace."""


class VetRoadmapEntry(ToKnowledge[str], frozen=True):
    """`Refused` says why the entry could never stand; the reply, what will become of it."""

    snapshot: RoadmapSnapshot
    entry: RoadmapEntry


class ReconcilePatches(ToKnowledge[Reconciliation], frozen=True):
    source: RoadmapSource
    snapshots: tuple[RoadmapSnapshot, ...]
    proposers: tuple[Proposer, ...]
    needs: dict[str, tuple[str, ...]]  # of every lane of the swarm


class GetRoadmapProjection(ToCoordinator[RoadmapProjection], frozen=True):
    lane: str


class FillRoadmap(ToCoordinator[str], frozen=True):
    """An edit of the root agent. An offer is made only where a person will be asked."""

    key: str
    is_offer: bool = False
