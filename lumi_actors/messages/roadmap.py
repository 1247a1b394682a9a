"""The notes and patches that lanes make on a roadmap, and what becomes of them."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import one_line, printable

NAME = "ROADMAP.md"
RESOURCE = "roadmap:workspace"
MAX_ENTRIES = 50  # of one lane
MAX_CHARACTERS = 1000  # of one field
LEAST_CONFIDENCE = 0.5
NOTES = (
    *("todo_state", "progress_note", "dependency_observation", "completion_confidence"),
    *("evidence_checklist", "blocked_reason"),
)
ADDITIONS = ("attach_evidence", "add_blocked_reason", "suggest_follow_up", "advisory_only")
PATCHES = (
    *ADDITIONS,
    *("mark_complete", "reopen_item", "move_lane", "update_dependency", "update_ownership"),
)
POLICIES = ("rebase_if_safe", "fail_on_conflict", "require_explicit_reopen")
_KEYS = ("evidence", "rationale", "confidence", "policy", "from", "to")
_LEVELS = {"": LEAST_CONFIDENCE, "high": 0.9, "medium": 0.6, "low": 0.3}
_TAG = re.compile(
    r"\[\s*(local[-_]roadmap|propose[-_]patch)\s*[:=]((?:[^][\n]|\[[^][\n]*\])*)\]", re.IGNORECASE
)


class RoadmapEntry(Struct, frozen=True, omit_defaults=True):
    """A note or a patch. Every field is one line, so none can add a heading to the file."""

    kind: str
    item: str
    text: str = ""  # a note's words, or a patch's rationale
    evidence: str = ""
    confidence: float = LEAST_CONFIDENCE
    policy: str = POLICIES[0]
    origin: str = ""
    to: str = ""

    def __str__(self) -> str:
        said = f"{self.kind} {one_line(self.item)}"
        return f"{said} to {one_line(self.to)}" if self.to else said


class RoadmapSnapshot(Struct, frozen=True):
    path: str
    version: str  # of the text, however it is saved
    text: str


class RoadmapProjection(Struct, frozen=True):
    """A lane's own view of the roadmap. It has no snapshot unless LUMI manages the file."""

    lane: str
    snapshot: RoadmapSnapshot | None
    entries: tuple[RoadmapEntry, ...]


class PatchRuling(Struct, frozen=True):
    lane: str
    patch: RoadmapEntry
    outcome: Literal["committed", "rebased", "noted", "refused", "held"]
    reason: str = ""
    violation: str | None = None

    def __str__(self) -> str:
        said = f"Lane {self.lane}'s roadmap patch, {self.patch}: {self.outcome}."
        return f"{said} {self.reason}".strip()


class RoadmapLinkage(Struct, frozen=True):
    """What a swarm has had to do with the roadmap."""

    projections: tuple[RoadmapProjection, ...]  # without the snapshots' text
    rulings: tuple[PatchRuling, ...]
    news: tuple[PatchRuling, ...]  # those that no receipt has reported


def entry_of(kinds: tuple[str, ...], kind: str, item: str, given: dict[str, str]) -> RoadmapEntry:
    keys = {key: _line(given.get(key, "")) for key in _KEYS}
    return RoadmapEntry(
        kind=_choice(kind, kinds),
        item=_line(item),
        text=keys["rationale"],
        evidence=keys["evidence"],
        confidence=confidence_of(keys["confidence"]),
        policy=_choice(keys["policy"] or POLICIES[0], POLICIES),
        origin=keys["from"],
        to=keys["to"],
    )


def confidence_of(given: str) -> float:
    word = given.strip().lower()
    if word in _LEVELS:
        return _LEVELS[word]
    found = re.fullmatch(r"(\d*[.,]?\d+) ?(%?)", word)
    if found:
        number = float(found[1].replace(",", ".")) / (100 if found[2] else 1)
        if number <= 1:
            return number
    raise BadUsage(f"a confidence is a number from 0 to 1, not {one_line(given)!r}")


def without_tags(prompt: str) -> str:
    return _TAG.sub("", prompt)


def tagged(prompt: str) -> Iterator[RoadmapEntry]:
    tags = _TAG.findall(prompt)
    if len(tags) > MAX_ENTRIES:
        raise BadUsage(f"a lane can have {MAX_ENTRIES} roadmap notes and patches at most")
    for name, body in tags:
        kind, item, rest = [*body.split(":", 2), "", ""][:3]
        if name.lower().startswith("local"):
            yield entry_of(NOTES, kind, item, {"rationale": rest})
        else:
            pairs = (pair.partition("=") for pair in rest.split("|") if pair.strip())
            yield entry_of(PATCHES, kind, item, {_choice(k, _KEYS): v for k, _, v in pairs})


def _line(text: str) -> str:
    return printable(one_line(text, MAX_CHARACTERS))


def _choice(given: str, choices: tuple[str, ...]) -> str:
    word = given.strip().lower().replace("-", "_")
    if word not in choices:
        raise BadUsage(f"{one_line(given)!r} is not one of {', '.join(choices)}")
    return word
