"""Turns what a lane says into findings, and checks their evidence. No I/O happens here."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from lumi_actors.messages import events
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.findings import (
    AMBIGUITIES,
    CONFIDENCES,
    CRITICALITIES,
    MAX_REFERENCES,
    REASONS,
    Evidence,
    Finding,
    Statement,
)
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.text import one_line

_CHOICES = {
    "confidence": (CONFIDENCES, "unknown"),
    "confidence_reason": (REASONS, ""),
    "criticality": (CRITICALITIES, "advisory"),
    "ambiguity": (AMBIGUITIES, ""),
}
_TAG = re.compile(
    r"\[ *(confidence(?:[-_ ]reason)?|criticality|ambiguity|assumption) *[:=]([^][\n]{0,500})\]",
    re.IGNORECASE,
)
_ASSUMPTION = re.compile(r"^[-* \t]{0,8}assumption:[* ]*(.+)", re.IGNORECASE | re.MULTILINE)
_OUTPUT = re.compile(r"^ref \S*[0-9a-f]{16}\.log\b")
_CLAIM_CHARACTERS = 300  # of a result that stands as a finding


class SeenResult(NamedTuple):
    """One tool result."""

    about: str  # the call's path, pattern or command
    text: str


def stated(lane: Lane, result: str, given: Sequence[Statement]) -> list[Statement]:
    """Tags fill in what the fields leave out. With no list, a report is itself one finding."""
    tags = _tags(result)
    if not given and (tags.keys() - {"assumption"} or not lane.writes):
        given = [Statement(one_line(_TAG.sub("", result), _CLAIM_CHARACTERS) or "(no words)")]
    return [_completed(statement, tags | _tags(statement.claim)) for statement in given]


def examined(
    lane: str, statements: Iterable[Statement], seen: Sequence[SeenResult]
) -> list[Finding]:
    findings = []
    for number, statement in enumerate(statements, 1):
        real = tuple(each for each in statement.evidence if _was_seen(each, seen))
        unseen = tuple(each for each in statement.evidence if each not in real)
        fields = asdict(replace(statement, evidence=real))
        findings.append(Finding(**fields, id=f"{lane}#{number}", lane=lane, unseen=unseen))
    return findings


def seen_results(journal: Iterable[events.Event]) -> Iterator[SeenResult]:
    """Errors and edits are left out, since they only repeat the model's own words."""
    subjects: dict[str, str] = {}
    for event in journal:
        if isinstance(event, events.ToolStarted):
            subjects[event.call] = event.subject
            # What is recalled was seen before, or is the lane's own words; but for a whole output.
            if event.tool == "recall_evidence" and not _OUTPUT.search(event.subject):
                del subjects[event.call]
        elif isinstance(event, events.Expanded) and event.after:
            yield SeenResult(" ".join(event.seen), squeezed(event.after))
        elif (
            isinstance(event, events.ToolFinished)
            and event.call in subjects
            and _shows_something(event)
        ):
            about = " ".join([subjects[event.call], *event.seen])
            yield SeenResult(about, squeezed(event.text))


def squeezed(text: str) -> str:
    return " ".join(text.split())


def _shows_something(event: events.ToolFinished) -> bool:
    if event.effect == "command":
        return event.ok or not event.text.startswith("Error: ")
    return event.ok and event.effect != "edit"


def _was_seen(evidence: Evidence, seen: Sequence[SeenResult]) -> bool:
    """Line by line, since a search puts a number before each."""
    lines = [line for line in map(squeezed, evidence.excerpt.splitlines()) if line]
    path = re.sub(r":\d+([-:]\d+)?$", "", evidence.path.strip())
    named = re.compile(rf"(?<![\w.-]){re.escape(posixpath.normpath(path))}(?![\w-]|\.\w)")

    def shows(result: SeenResult) -> bool:
        if not lines:  # a name in a listing says nothing of what is in the file
            return bool(path and named.search(result.about))
        is_there = not path or any(map(named.search, result))
        return is_there and all(line in result.text for line in lines)

    return any(map(shows, seen))


def _tags(text: str) -> dict[str, list[str]]:
    tags = defaultdict[str, list[str]](list)
    for name, value in _TAG.findall(text):
        tags[_word(name)].append(value.strip())
    for value in _ASSUMPTION.findall(text):
        tags["assumption"].append(one_line(value, 500))
    return tags


def _completed(statement: Statement, tags: dict[str, list[str]]) -> Statement:
    claim = _TAG.sub("", statement.claim).strip()
    if not claim:
        raise Refused("A finding needs a claim.")
    chosen = {}
    for field, (values, default) in _CHOICES.items():
        own = _word(getattr(statement, field))
        if own and own not in values:
            raise Refused(f"A finding's {field} is one of {', '.join(values)}, and not {own!r}.")
        tagged = set(map(_word, tags.get(field, ())))
        chosen[field] = own or next((value for value in values if value in tagged), default)
    assumptions = statement.assumptions or tuple(tags.get("assumption", ())[:MAX_REFERENCES])
    return replace(statement, claim=claim, assumptions=assumptions, **chosen)


def _word(text: str) -> str:
    return re.sub(r"[-\s]+", "_", text.strip().lower())
