"""What a completed run has to teach, as a function of its journal. No I/O happens here."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from lumi_actors.knowledge.memory.fact import Confidence, Kind
from lumi_actors.knowledge.memory.words import path_words
from lumi_actors.messages import events
from lumi_actors.messages.events import Event
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.text import one_line

CHECK, TASK = "check", "task:"  # subjects
MAX_LESSONS = 40  # of one run
_CONFLICT = "mutation_write_overlap"


class Lesson(NamedTuple):
    type: Kind
    subject: str
    text: str
    confidence: Confidence
    source: Literal["finalization_evidence", "test_run", "file_change"]
    description: str  # of the source
    paths: Sequence[str] = ()  # that it rests on as they are now, beside those that it names
    seen: dict[str, str | None] | None = None  # or the versions that it was drawn from
    lane: str | None = None  # if one lane alone said it


def lessons(journal: Sequence[Event], run: str, undone_lanes: Collection[str]) -> list[Lesson]:
    """From all since the last completion, which may be several runs."""
    ends = [at for at, e in enumerate(journal) if is_completion(e)]
    recent = _carried_out(journal[max(ends, default=0) :], undone_lanes)
    found = [*_outcome(recent, run), *_check(recent), *_stated(recent), *_findings(recent)]
    return [*found, *_collisions(recent)][:MAX_LESSONS]


def subject_of(text: str) -> str:
    return "text:" + " ".join(text.lower().split())


def is_completion(event: Event) -> bool:
    return isinstance(event, events.Result) and event.status == "completed"


def _carried_out(journal: Sequence[Event], undone_lanes: Collection[str]) -> list[Event]:
    """A plan is no fact about the project, and neither is the work of a lane that was undone."""
    kept = []
    is_planning = False
    for event in journal:
        if isinstance(event, events.RunStarted):
            is_planning = event.mode == "plan"
        is_plan = is_planning and isinstance(event, events.Concluded | events.Learned)
        is_undone = isinstance(event, events.LaneEvent) and event.lane in undone_lanes
        if not (is_plan or is_undone):
            kept.append(event)
    return kept


def _outcome(journal: Sequence[Event], run: str) -> Iterator[Lesson]:
    """Talk that touched no file says nothing of the project."""
    asked = list[events.UserMessage]()
    answers = dict[str, str]()
    is_checked = False
    changed = list[str]()
    read = list[str]()
    for event in journal:
        match event:
            case events.UserMessage(by_model=False):
                asked.append(event)
            case events.FilesChanged():
                changed += event.paths
            case events.ToolFinished():
                read += event.seen
            case events.Checked():
                is_checked = event.passed
            case events.Concluded():
                answers[event.lane] = event.summary
    if asked and answers and (changed or read):
        answer = answers.get(ROOT) or " ".join(list(answers.values())[:10])
        text = f"Asked: {_request(asked)} Done: {one_line(answer, 600)}"
        how = "the agent's result" + ", after the check passed" * is_checked
        yield Lesson(
            type="handoff_fact",
            subject=TASK + run,
            text=text,
            confidence="confirmed" if is_checked else "inferred",
            source="file_change" if changed else "finalization_evidence",
            description=how,
            paths=changed or read,
        )


def _request(messages: Sequence[events.UserMessage]) -> str:
    """The user may have dropped what they first asked for, so their last word goes with it."""
    first, *later = messages
    text = one_line(first.text, 120)
    later = [each for each in later if each.lane == first.lane]
    return f"{text} Then: {one_line(later[-1].text, 120)}" if later else text


def _check(journal: Sequence[Event]) -> Iterator[Lesson]:
    """The one that lanes share, if they also have their own."""
    passes = Counter(e.command for e in journal if isinstance(e, events.Checked) and e.passed)
    for command, _ in passes.most_common(1):
        text = f"The user's work was checked with: {one_line(command, 300)}"
        yield Lesson("general", CHECK, text, "confirmed", "test_run", "it passed")


def _stated(journal: Sequence[Event]) -> Iterator[Lesson]:
    used = {path for e in journal if isinstance(e, events.ToolFinished) for path in e.seen}
    used.update(path for e in journal if isinstance(e, events.FilesChanged) for path in e.paths)
    for event in (event for event in journal if isinstance(event, events.Learned)):
        for text in event.facts:
            yield Lesson(
                type="general",
                subject=subject_of(text),
                text=text,
                confidence="inferred",
                source="finalization_evidence",
                description=f"stated by {event.lane}",
                paths=_meant(text, used),
                lane=event.lane,
            )


def _meant(text: str, paths: set[str]) -> list[str]:
    """Few write a path in full: `prices.py` and `shop.prices` both mean src/shop/prices.py."""
    words = path_words(text)
    modules = (word.replace(".", "/") + ".py" for word in words if "." in word)
    endings = tuple(f"/{name}" for name in (*words, *modules))
    return sorted(path for path in paths if f"/{path}".endswith(endings))


def _findings(journal: Sequence[Event]) -> Iterator[Lesson]:
    """Only those that convergence accepted, and that quote a file."""
    seen = defaultdict[str, dict[str, str | None]](dict)
    standings = dict[str, str]()
    findings = {f.id: f for e in journal if isinstance(e, events.Reported) for f in e.findings}
    for event in journal:
        if isinstance(event, events.ToolFinished):
            seen[event.lane] |= event.seen
        elif isinstance(event, events.ReceiptWritten):
            standings |= {each.id: each.standing for each in event.verdict.convergence.findings}
    for finding in (each for each in findings.values() if standings.get(each.id) == "accepted"):
        paths = {each.path for each in finding.evidence} - {""}
        known = seen[finding.lane]
        if paths:
            yield Lesson(
                type="general",
                subject=subject_of(finding.claim),
                text=finding.claim,
                confidence="confirmed",
                source="finalization_evidence",
                description=f"finding {finding.id}, with evidence that its lane saw",
                paths=sorted(paths),
                seen={path: known[path] for path in paths if path in known},
                lane=finding.lane,
            )


def _collisions(journal: Sequence[Event]) -> Iterator[Lesson]:
    for event in journal:
        if isinstance(event, events.CompletionRefused) and event.violation == _CONFLICT:
            text = f"Parallel edits have collided. {event.reason}"
            source = f"the merge of lane {event.lane}"
            yield Lesson("risk_area", subject_of(text), text, "confirmed", "file_change", source)
