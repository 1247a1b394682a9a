"""Whether a managed roadmap is valid and fresh. No I/O happens here."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Literal

from msgspec import Struct

from lumi_actors.messages.text import one_line, some
from lumi_actors.roadmap.document import (
    AUDIT,
    CHECKPOINT,
    GRAVITY,
    HEALTH,
    NOW,
    SECTIONS,
    Document,
    Field,
    slug,
)
from lumi_actors.roadmap.evidence import ProjectEvidence

STATUSES = (
    *("Coherent", "Accelerating", "Drifting", "Fragmenting", "Blocked", "Overloaded"),
    "Recovering",
)
RISKS = ("Low", "Medium", "High")
BLANK = "To be written"
MAX_NOW = 5
MAX_DAYS = 14
MAX_BUSY_DAYS = 7
BUSY_COMMITS = 3
_BLANK = re.compile(rf"[\W_]*(?:{BLANK}:.*|(?:TODO|TBD|YYYY-MM-DD)[\W_]*)", re.IGNORECASE)
_DATE = re.compile(r"[\W_]*(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)")


class Problem(Struct, frozen=True):
    severity: Literal["error", "stale", "warning"]
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.severity}{f', line {self.line}' if self.line else ''}: {self.message}"


def heading(number: int) -> str:
    return f"## {number}. {SECTIONS[number]}"


def is_blank(value: str) -> bool:
    return not value or bool(_BLANK.fullmatch(value[:300]))


def stated(document: Document, section: int, name: str) -> Field | None:
    field = document.field(document.sections.get(section), name)
    return None if field is None or is_blank(field.value) else field


def choice(field: Field | None, choices: tuple[str, ...]) -> str | None:
    word = slug(field.value).partition("-")[0] if field else ""
    return next((each for each in choices if each.lower() == word), None)


def checkpoint(document: Document) -> Field | None:
    """The latest date, since some keep a log of checkpoints."""
    fields = document.fields(document.sections.get(CHECKPOINT), "Date")
    given = (field for field in fields if not is_blank(field.value))
    return max(given, key=lambda field: _date_in(field) or date.min, default=None)


def checkpoint_date(document: Document) -> date | None:
    return _date_in(checkpoint(document))


def _date_in(field: Field | None) -> date | None:
    try:
        found = _DATE.match(field.value) if field else None
        return date(int(found[1]), int(found[3]), int(found[4])) if found else None
    except ValueError:
        return None


def review(document: Document, evidence: ProjectEvidence, today: date) -> list[Problem]:
    """What holds up a task comes first. A roadmap in a format of its own has no problems."""
    if document.is_empty:
        return [Problem("error", None, "The file is empty.")]
    if not document.is_managed:
        return []
    return [*errors(document), *_staleness(document, evidence, today), *_warnings(document)]


def errors(document: Document) -> Iterator[Problem]:
    sections = document.sections
    for number in (number for number in SECTIONS if number not in sections):
        later = [part.start + 1 for part in sections.values() if part.section > number]
        yield Problem("error", min(later, default=None), f"Add the section `{heading(number)}`.")
    part = sections.get(GRAVITY)
    if part and "must-not-become" not in slug(document.text(part)):
        said = "Say what the project must not become, in those words."
        yield Problem("error", part.start + 1, said)
    status = stated(document, HEALTH, "Status")
    if status and not choice(status, STATUSES):
        said = f"The status is {one_line(status.value, 40)!r}. Use one of {', '.join(STATUSES)}."
        yield Problem("error", status.at + 1, said)
    part = sections.get(AUDIT)
    if part and not slug(document.text(part).partition("\n")[2]):
        said = "The audit is empty. Give at least `**Overall Code Soup Risk:**` and a level."
        yield Problem("error", part.start + 1, said)


def _staleness(document: Document, evidence: ProjectEvidence, today: date) -> Iterator[Problem]:
    part = document.sections.get(CHECKPOINT)
    if not part:
        return
    field = checkpoint(document)
    written = checkpoint_date(document)
    line = (field.at if field else part.start) + 1
    days = (today - (written or today)).days
    if not field:
        yield Problem("stale", line, "The checkpoint has no `**Date:** YYYY-MM-DD`.")
    elif not written:
        yield Problem("stale", line, f"The date {one_line(field.value, 40)!r} is not YYYY-MM-DD.")
    elif days < -1:  # tomorrow is today somewhere
        yield Problem("stale", line, f"The checkpoint's date, {written}, is in the future.")
    elif days > MAX_DAYS:
        yield Problem("stale", line, f"The checkpoint is {days} days old.")
    elif days > MAX_BUSY_DAYS and len(evidence.commits) >= BUSY_COMMITS:
        said = f"The checkpoint is {days} days old, with {BUSY_COMMITS} or more commits since."
        yield Problem("stale", line, said)
    # A wrong clock can date a change after today, which no checkpoint could make good.
    if days > 0 and evidence.changed_manifests:
        said = f"{some(evidence.changed_manifests)} changed after the checkpoint of {written}."
        yield Problem("stale", line, said)


def _warnings(document: Document) -> Iterator[Problem]:
    sections = document.sections
    part = sections.get(HEALTH)
    if part and not stated(document, HEALTH, "Status"):
        yield Problem("warning", part.start + 1, "There is no `**Status:**`.")
    risk = stated(document, AUDIT, "Overall Code Soup Risk")
    part = sections.get(AUDIT)
    if part and not choice(risk, RISKS):
        said = "There is no `**Overall Code Soup Risk:**` of Low, Medium or High."
        yield Problem("warning", (risk.at if risk else part.start) + 1, said)
    now = [item for item in document.items if item.section == NOW]
    if len(now) > MAX_NOW:
        said = f"Now has {len(now)} items. Keep to {MAX_NOW}."
        yield Problem("warning", now[MAX_NOW].start + 1, said)
    values = (line.partition(":**")[2] or line for line in document.prose)
    left = [str(at) for at, value in enumerate(values, 1) if value and is_blank(value)]
    if left:
        yield Problem("warning", int(left[0]), f"Template text is left. Lines: {some(left)}.")
