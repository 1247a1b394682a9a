"""Requests about the roadmap. The knowledge actor judges, and only the coordinator writes."""

from msgspec import Struct

from lumi_actors.messages.coordinator import ToCoordinator
from lumi_actors.messages.governance import Violation
from lumi_actors.messages.knowledge import ToKnowledge
from lumi_actors.messages.roadmap import Entry, Projection, Ruling, Snapshot


class Source(Struct, frozen=True):
    """The roadmap as its reader sees it, which may be unsaved text or a lane's snapshot."""

    path: str
    data: bytes | None  # None if there is no such file
    encoding: str


class Ruled(Struct, frozen=True):
    rulings: tuple[Ruling, ...]
    data: bytes | None  # the file with the patches that stand, if that differs


class Proposer(Struct, frozen=True):
    lane: str
    snapshot: int | None  # its place in the request's snapshots, which lanes mostly share
    entries: tuple[Entry, ...]
    merged: tuple[str, ...]


class Gated(Struct, frozen=True):
    violation: Violation | None
    mended: bytes | None  # the file with its blanks filled, if it then passes


class Report(ToKnowledge[str], frozen=True):
    source: Source
    action: str
    items: tuple[str, ...] = ()  # to give in full


class Excerpt(ToKnowledge[str], frozen=True):
    """For the start of a task."""

    source: Source
    items: tuple[str, ...]
    is_root: bool


class JudgeRoadmap(ToKnowledge[Gated], frozen=True):
    source: Source


class Fill(ToKnowledge[bytes], frozen=True):
    """A draft or, of a managed file, the same with what it lacks."""

    source: Source


class ClaimOffer(ToKnowledge[bool], frozen=True):
    """True once for each workspace."""


class Vet(ToKnowledge[str], frozen=True):
    """`Refused` says why the entry could never stand; the reply, what will become of it."""

    snapshot: Snapshot
    entry: Entry


class Reconcile(ToKnowledge[Ruled], frozen=True):
    source: Source
    snapshots: tuple[Snapshot, ...]
    proposers: tuple[Proposer, ...]
    needs: dict[str, tuple[str, ...]]  # of every lane of the swarm


class GetProjection(ToCoordinator[Projection], frozen=True):
    lane: str


class FillRoadmap(ToCoordinator[str], frozen=True):
    """An edit of the root agent. An offer is made only where a person will be asked."""

    key: str
    is_offer: bool = False
