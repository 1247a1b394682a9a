"""A roadmap as it stands against its project: what it says, and what is wrong with it."""

from datetime import date
from pathlib import Path
from typing import Any, Literal

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.governance import Violation
from lumi_actors.messages.roadmap_requests import RoadmapSource, RoadmapVerdict
from lumi_actors.roadmap import draft, review
from lumi_actors.roadmap.document import HEALTH, SECTIONS, Document
from lumi_actors.roadmap.evidence import gather

_TOOL = 'the roadmap tool (load_tools, family "roadmap")'


class RoadmapSurvey:
    def __init__(self, workspace: Path, source: RoadmapSource) -> None:
        self.path = source.path
        self.today = date.today()
        document = Document(source.data or b"", source.encoding)
        self.document = document
        self._exists = source.data is not None
        self._encoding = source.encoding
        self.since = review.checkpoint_date(document) if document.is_managed else None
        self.evidence = gather(workspace, source.encoding, self.since)
        self.problems = review.review(document, self.evidence, self.today) if self._exists else []

    @property
    def format(self) -> Literal["missing", "managed", "own"]:
        if not self._exists:
            return "missing"
        return "managed" if self.document.is_managed or self.document.is_empty else "own"

    @property
    def health(self) -> str | None:
        return review.choice(review.stated(self.document, HEALTH, "Status"), review.STATUSES)

    def has(self, severity: str) -> bool:
        return any(problem.severity == severity for problem in self.problems)

    def summary(self) -> dict[str, Any]:
        items = self.document.items if self.format == "managed" else []
        return {
            "path": self.path,
            "format": self.format,
            "valid": not self.has("error"),
            "stale": self.has("stale"),
            "health": self.health,
            "checkpoint": self.since,
            "problems": self.problems,
            "items": [
                {"id": i.id, "title": i.title, "section": SECTIONS[i.section], "line": i.start + 1}
                for i in items
            ],
        }

    def filled(self) -> bytes:
        if self.format == "own":
            raise Refused(f"{self.path} is in the user's own format, which LUMI never rewrites.")
        if not self.document.is_empty:
            return draft.completed(self.document, self.evidence, self.today).data
        text = draft.drafted(self.evidence, self.today)
        return Document(b"", self._encoding).encoding.codec_info.encode(text, "replace")[0]

    def gated(self) -> RoadmapVerdict:
        """A mend is proposed only if the file then passes, so none ever needs undoing."""
        if not self.document.is_managed:
            return RoadmapVerdict(self.violation(), None)
        mended = draft.mended(self.document, self.evidence, self.today)
        left = review.review(mended, self.evidence, self.today)
        is_enough = all(problem.severity == "warning" for problem in left)
        is_useful = is_enough and mended.data != self.document.data
        return RoadmapVerdict(self.violation(), mended.data if is_useful else None)

    def violation(self) -> Violation | None:
        found = [problem for problem in self.problems if problem.severity != "warning"]
        if not found:
            return None
        steps = [f"- {problem}" for problem in found]
        if self.has("error"):
            steps.append(
                f"Edit {self.path} to put that right. Action fill of {_TOOL} adds missing"
                " sections, and drafts an empty file."
            )
        if self.has("stale"):
            steps.append(
                f"In section 11 of {self.path}, set `**Date:** {self.today}` and say briefly what"
                f" has changed; correct any item that this has overtaken. Action evidence of"
                f" {_TOOL} lists the commits since."
            )
        steps.append("Keep the user's own text, and invent nothing. Then attempt completion again.")
        states = {"invalid" if p.severity == "error" else "stale": None for p in found}
        return Violation("roadmap", f"{self.path} is {' and '.join(states)}.", "\n".join(steps))
