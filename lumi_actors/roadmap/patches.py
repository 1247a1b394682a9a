"""One patch: what it needs, and what it does to the file. No I/O happens here."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from msgspec.structs import replace

from lumi_actors.messages.errors import BadUsage, Refused
from lumi_actors.messages.roadmap import LEAST_CONFIDENCE, PATCHES, RoadmapEntry, confidence_of
from lumi_actors.messages.text import one_line, some
from lumi_actors.roadmap import edits
from lumi_actors.roadmap.document import (
    ARCHIVE,
    DISCOVERY,
    NOW,
    SECTIONS,
    STAGES,
    Document,
    Part,
    slug,
)

LEAST_RATIONALE = 8
SURE = 0.9
TARGETLESS = ("advisory_only", "suggest_follow_up")  # they change no item
_FIELDS = {"update_dependency": "dependency", "update_ownership": "owner"}
_OPEN = {slug(SECTIONS[number]): number for number in STAGES if number != ARCHIVE}
_CHANGE = re.compile(
    r"\bmark[ _](?:\S+ ){0,2}(?:complete|done)\b|\breopen[ _](?:it|this|item)\b"
    r"|\bmove_lane\b|\bmove (?:\S+ ){0,2}to (?:now|next|later|discovery|archive)(?! \w)",
    re.IGNORECASE,
)
_DEPENDS = re.compile(r"(?<!not )(?<!longer )\b(?:depends on|blocked by) +(\S.*)", re.IGNORECASE)


def smuggles(note: RoadmapEntry) -> bool:
    """Whether a private list asks for a change to what is shared."""
    return note.kind in ("todo_state", "evidence_checklist") and bool(_CHANGE.search(note.text))


def implied(entries: Sequence[RoadmapEntry], merged: Sequence[str]) -> Iterator[RoadmapEntry]:
    """The patches that a lane's last notes of each kind amount to, unless it made them itself."""
    last = {(entry.kind, slug(entry.item)): entry for entry in entries}
    for (kind, item), note in last.items():
        patch = None
        if kind == "dependency_observation":
            found = _DEPENDS.search(note.text)
            if found:
                patch = replace(note, kind="update_dependency", to=found[1])
        elif kind == "completion_confidence" and _confidence(note) >= SURE:
            listed = last.get(("evidence_checklist", item))
            evidence = note.evidence or (listed.text if listed else some(merged, 10))
            why = f"Its lane is sure: {note.text}"
            patch = RoadmapEntry(
                "mark_complete", note.item, why, one_line(evidence, 1000), _confidence(note)
            )
        if patch and (patch.kind, item) not in last:
            yield patch


def vet(document: Document, entry: RoadmapEntry) -> None:
    """Raises `Refused` if it could not stand, whatever other lanes do."""
    if entry.kind not in TARGETLESS:
        item_of(document, entry)
    if entry.kind == "advisory_only" or entry.kind not in PATCHES:
        return
    if len(entry.text) < LEAST_RATIONALE:
        raise Refused(f"It needs a rationale of {LEAST_RATIONALE} characters or more.")
    if entry.confidence < LEAST_CONFIDENCE:
        raise Refused(f"It needs a confidence of {LEAST_CONFIDENCE} or more.")
    if entry.kind in ("mark_complete", "reopen_item", "attach_evidence") and not entry.evidence:
        raise Refused("It needs evidence.")
    if entry.kind in _FIELDS and not entry.to:
        raise Refused(f"It needs `to`: the new {_FIELDS[entry.kind]}.")
    is_moving = entry.kind == "move_lane" or (entry.kind == "reopen_item" and entry.to)
    if is_moving and not _stage(entry.to):
        raise Refused("`to` must be Now, Next, Later or Discovery.")


def item_of(document: Document, entry: RoadmapEntry) -> Part:
    item = document.find(entry.item)
    if not item:
        known = some([item.id for item in document.items], 30) or "none"
        raise Refused(f"{one_line(entry.item)!r} names no one item. The items are: {known}.")
    return item


def applied(document: Document, patch: RoadmapEntry, today: date) -> Document:
    if patch.kind == "suggest_follow_up":
        return _followed_up(document, patch)
    item = item_of(document, patch)
    _check_place(item, patch)
    if patch.kind == "update_ownership":
        return edits.with_field(document, item, "Owner", patch.to)
    grounds = f"{today}. {patch.text} (Evidence: {patch.evidence})"
    line, section = {
        "attach_evidence": (f"**Evidence:** {patch.evidence}", item.section),
        "add_blocked_reason": (f"**Blocked:** {patch.text}", item.section),
        "update_dependency": (f"**Dependency:** {patch.to}", item.section),
        "mark_complete": (f"**Completed:** {grounds}", ARCHIVE),
        "reopen_item": (f"**Reopened:** {grounds}", _stage(patch.to) or NOW),
        "move_lane": ("", _stage(patch.to) or NOW),
    }[patch.kind]
    _require(document, section)
    document = edits.with_line(document, item, line) if line else document
    return edits.moved(document, item_of(document, patch), section)


def _check_place(item: Part, patch: RoadmapEntry) -> None:
    is_archived = item.section == ARCHIVE
    here = SECTIONS[item.section]
    if patch.kind == "reopen_item" and not is_archived:
        raise Refused(f"The item is open already, in {here}.")
    needs_open = patch.kind in ("mark_complete", "move_lane") or (
        patch.policy == "require_explicit_reopen" and patch.kind != "reopen_item"
    )
    if is_archived and needs_open:
        raise Refused("The item is in the Archive, and must be reopened first.")
    if patch.kind == "move_lane" and patch.origin and _stage(patch.origin) != item.section:
        raise Refused(f"The item is in {here}, not in {one_line(patch.origin)}.")


def _followed_up(document: Document, patch: RoadmapEntry) -> Document:
    source = document.find(patch.item)
    title = one_line(patch.to or (patch.text if source else patch.item or patch.text), 120)
    if any(slug(title) == slug(item.title) for item in document.items):
        raise Refused("The roadmap has that item already.")
    paragraphs = [f"### {edits.next_number(document, DISCOVERY)}. {title}"]
    if patch.text != title:
        paragraphs.append(f"**Why:** {patch.text}")
    if source:
        paragraphs.append(f"**Follows:** {source.id}")
    if patch.evidence:
        paragraphs.append(f"**Evidence:** {patch.evidence}")
    return edits.appended(document, _require(document, DISCOVERY), *paragraphs)


def _require(document: Document, section: int) -> Part:
    if section not in document.sections:
        raise Refused(f"The roadmap has no section {SECTIONS[section]}.")
    return document.sections[section]


def _stage(name: str) -> int | None:
    return _OPEN.get(slug(name).lstrip("0123456789-"))


def _confidence(note: RoadmapEntry) -> float:
    """A tag has it as its text."""
    try:
        return confidence_of(note.text.split()[0].rstrip(".,:;"))
    except (BadUsage, IndexError):
        return note.confidence
