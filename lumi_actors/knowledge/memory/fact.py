"""One thing that is known, with where it came from and the files that it rests on."""

from typing import Literal

from msgspec import Struct

from lumi_actors.messages.text import one_line, some

Kind = Literal["handoff_fact", "risk_area", "general", "note"]
Confidence = Literal["confirmed", "inferred", "needs_verification"]
Lifecycle = Literal["active", "stale", "superseded", "disputed", "archived", "withdrawn"]

MAX_CHARACTERS = 4000
MAX_FILES = 20


class Provenance(Struct, frozen=True, rename="camel", omit_defaults=True):
    type: Literal["finalization_evidence", "test_run", "file_change", "note"]
    description: str
    timestamp: str
    ref: str  # the task
    run_id: str
    lane: str | None = None  # if one lane alone said it


class Fact(Struct, frozen=True, kw_only=True):
    id: int = 0
    type: Kind
    subject: str  # a later fact on the same one supersedes it
    text: str
    confidence: Confidence
    provenance: tuple[Provenance, ...]
    files: dict[str, str | None] = {}  # the version of each; None if there was no such file
    lifecycle: Lifecycle = "active"
    changed: tuple[str, ...] = ()  # the files that make it stale

    @property
    def updated(self) -> str:
        return self.provenance[-1].timestamp

    def line(self, limit: int = MAX_CHARACTERS) -> str:
        marks = [self.updated[:10], "note" if self.type == "note" else self.confidence]
        if self.lifecycle != "active":
            marks.append(self.lifecycle + f": {some(self.changed, 3)} changed" * bool(self.changed))
        files = f" ({some(self.files, 3)})" * bool(self.files)
        return f"#{self.id} [{', '.join(marks)}] {one_line(self.text, limit)}{files}"


class Link(Struct, frozen=True):
    source: int
    relation: str
    target: int

    def __str__(self) -> str:
        return f"#{self.source} {self.relation} #{self.target}"
