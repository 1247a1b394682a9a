"""Requests to the knowledge actor about the code graph and the architecture rules."""

from typing import Annotated

from msgspec import Meta, Struct

from lumi_actors.messages.architecture import ForbiddenImport
from lumi_actors.messages.events import Sides
from lumi_actors.messages.knowledge import ToKnowledge

VIEWS = ("summary", "importers", "cycles", "hubs", "unreachable", "violations", "mermaid", "split")
# Unless more are asked for.
MAP_TOKENS = 1500
ROWS = 30


class PlannedLane(Struct, frozen=True, forbid_unknown_fields=True):
    paths: Annotated[
        list[str], Meta(description="Files, folders or gitignore-style patterns that it changes.")
    ]
    id: str | int | None = None


class FileDraft(Struct, frozen=True):
    """A file before and after a change. None is no file."""

    path: str
    before: bytes | None
    after: bytes | None


class ArchitectureReview(Struct, frozen=True):
    forbidden_imports: tuple[ForbiddenImport, ...] = ()
    is_news: bool = False  # the lane has not been told of them all


class StartIndexing(ToKnowledge[None], frozen=True):
    pass


class MapProject(ToKnowledge[str], frozen=True):
    query: str
    path: str
    symbol: str
    tokens: int


class InspectGraph(ToKnowledge[str], frozen=True):
    view: str
    path: str
    limit: int


class ForecastCollisions(ToKnowledge[str], frozen=True):
    lanes: list[PlannedLane]


class ReviewEdit(ToKnowledge[list[ForbiddenImport]], frozen=True):
    """The reply has only what the edit adds; as does the next, of the merge."""

    lane: str
    drafts: tuple[FileDraft, ...]
    in_view: tuple[str, ...]  # files that the lane has, and the workspace may not


class ReviewMerge(ToKnowledge[ArchitectureReview], frozen=True):
    lane: str
    files: tuple[Sides, ...]
    snapshots: tuple[str, str] | None  # before and after, if the files are too many to list
