"""A roadmap from evidence. What no evidence gives is left to be written. No I/O happens here."""

from datetime import date

from lumi_actors.roadmap import edits
from lumi_actors.roadmap.document import AUDIT, CHECKPOINT, GRAVITY, HEALTH, SECTIONS, Document
from lumi_actors.roadmap.evidence import ProjectEvidence
from lumi_actors.roadmap.review import BLANK, STATUSES, checkpoint, heading, is_blank

_COMMITS = 10


def drafted(evidence: ProjectEvidence, today: date) -> str:
    sections = (_section(number, evidence, today) for number in SECTIONS)
    return "\n\n".join(["# Roadmap", *sections]) + "\n"


def mended(document: Document, evidence: ProjectEvidence, today: date) -> Document:
    """Fills the blanks that evidence can, and gives a checkpoint with no date today's."""
    for (number, name), value in _known(evidence).items():
        part = document.sections.get(number)
        field = document.field(part, name) if part else None
        if part and field and field.value and is_blank(field.value):
            document = edits.with_field(document, part, name, value)
    part = document.sections.get(CHECKPOINT)
    if part and not checkpoint(document):
        document = edits.with_field(document, part, "Date", str(today))
    return document


def completed(document: Document, evidence: ProjectEvidence, today: date) -> Document:
    """Also adds the sections that are missing, each before the next that is there."""
    for number in [number for number in SECTIONS if number not in document.sections]:
        later = [part.start for part in document.sections.values() if part.section > number]
        at = min(later, default=len(document.lines))
        document = edits.inserted(document, at, _section(number, evidence, today))
    return mended(document, evidence, today)


def _known(evidence: ProjectEvidence) -> dict[tuple[int, str], str]:
    known = {"Core Purpose": evidence.purpose, "Manifests": ", ".join(evidence.manifests)}
    return {(GRAVITY, name): value for name, value in known.items() if value}


def _section(number: int, evidence: ProjectEvidence, today: date) -> str:
    def field(name: str, hint: str) -> str:
        return f"**{name}:** {_known(evidence).get((number, name)) or f'_{BLANK}: {hint}._'}"

    commits = "\n".join(f"- {commit}" for commit in evidence.commits[:_COMMITS])
    bodies = {
        GRAVITY: [
            field("Core Purpose", "what the project is for"),
            *([field("Manifests", "")] if evidence.manifests else []),
            field("What This Project Must Not Become", "what to keep out of it"),
        ],
        HEALTH: [field("Status", f"one of {', '.join(STATUSES)}")],
        AUDIT: [field("Overall Code Soup Risk", "Low, Medium or High, and why")],
        CHECKPOINT: [f"**Date:** {today}", *(["**Latest commits:**", commits] if commits else [])],
    }
    return "\n\n".join([heading(number), *bodies.get(number, ())])
