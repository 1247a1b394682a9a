"""What the user's command means for the journal, and how lanes report to each other."""

import itertools
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from lumi_actors.coordinator.lane_state import LaneState
from lumi_actors.coordinator.state import JOB, TaskState
from lumi_actors.messages import events
from lumi_actors.messages.events import Event
from lumi_actors.messages.jobs import ROOT, Job, Lane
from lumi_actors.messages.session import Order, Resume, Retry, Session, Start
from lumi_actors.messages.text import clip, one_line, some

REPORT_FINDINGS = 30
_REPORT_CHARACTERS = 60_000
_CUT_SHORT = (
    "The user interrupted this. It was not done, or only in part; look before you repeat it."
)
STOPPED = "Stopped by the user. Its work is kept."


def opening(order: Order, state: TaskState, is_on_branch: bool) -> Iterator[Event]:
    match order:
        case Start(Job() as job):
            yield events.LanesPlanned(JOB, job)
        case Start(str() as prompt):
            yield events.UserMessage(ROOT, prompt, order.images)
        case Resume(str() as message) if order.changes_course and ROOT in state.lanes:
            yield from _dropped(state)
            yield events.UserMessage(ROOT, message, order.images)
        case Resume(str() as message) if is_on_branch and _has_completed(state):
            yield events.LanesPlanned(JOB, _follow_up(message, state))
        case Resume(str() as message):
            for event in _deliver(message, state):
                if isinstance(event, events.UserMessage):
                    event = replace(event, images=order.images)
                yield event
                if order.images and isinstance(event, events.Answer) and event.text:
                    yield events.UserMessage(event.lane, "This goes with my answer.", order.images)
        case Retry():
            lane = state.lanes[order.lane]
            fresh = order.fresh or lane.status == "completed"
            yield events.LaneRetried(order.lane, fresh, order.model, order.provider)
            if order.message:
                yield events.UserMessage(order.lane, order.message)


def notices(session: Session, state: TaskState) -> list[Event]:
    """A conversation hears each once."""
    known = state.notices if session.front.streams else ()
    return [events.Notice(text) for text in session.custom.notices if text not in known]


def swarm_report(swarm: str, state: TaskState) -> str:
    verdict, lanes = state.verdicts.get(swarm), report(state.swarm(swarm))
    install = state.installs.get(swarm)
    if install and install.command:
        lanes += f"\n\nThe workspace lacks dependencies that they added. Run: {install.command}"
    return f"{verdict.synthesis(REPORT_FINDINGS)}\n\n{lanes}" if verdict else lanes


def report(lanes: Iterable[LaneState]) -> str:
    lanes = list(lanes)
    parts = []
    for lane in lanes:
        merged = f"\nMerged: {some(sorted(lane.changed))}" if lane.changed else ""
        if lane.weakened:
            merged += f"\nIt weakens the check: it {some([str(each) for each in lane.weakened])}"
        summary = clip(lane.full_summary, _REPORT_CHARACTERS // len(lanes))
        parts.append(f"Lane {lane.lane.id} ({lane.status}): {summary}{merged}")
    return "\n\n".join(parts)


def _has_completed(state: TaskState) -> bool:
    return all(lane.status == "completed" for lane in state.lanes.values())


def _follow_up(message: str, state: TaskState) -> Job:
    """One more lane, since the root agent would work in the person's checkout."""
    numbers = map(str, itertools.count(len(state.attempts)))
    name = next(number for number in numbers if number not in state.attempts)
    lane = Lane(id=name, prompt=message, title=one_line(message), depends_on=tuple(state.lanes))
    return replace(state.jobs[JOB], lanes=(lane,))


def _dropped(state: TaskState) -> Iterator[Event]:
    for call in state.lanes[ROOT].open_calls:
        yield events.ToolFinished(ROOT, call, "read", False, _CUT_SHORT)
    for name, lane in state.lanes.items():
        if lane.swarm and lane.status not in ("completed", "failed", "skipped"):
            yield events.LaneUpdated(name, "failed", STOPPED, "stopped")


def _deliver(message: str, state: TaskState) -> Iterator[Event]:
    """A message answers open questions; failing that it goes to whoever has work left."""
    unfinished = [lane for lane in state.lanes.values() if lane.status != "completed"]
    asking = [lane.question for lane in unfinished if lane.question]
    if questions := [question for question in asking if question.kind == "question"]:
        yield from (events.Answer(q.lane, q.key, "yes", message) for q in questions)
    elif asking:  # each is declined, unless the options now approve it
        for question in asking:
            yield events.Answer(question.lane, question.key, "no")
            yield events.UserMessage(question.lane, message)
    elif ROOT in state.lanes or not state.lanes:
        yield events.UserMessage(ROOT, message)
    elif unfinished:
        yield from (events.UserMessage(lane.lane.id, message) for lane in unfinished)
    else:
        done = f"These lanes have just run.\n\n{swarm_report(JOB, state)}"
        yield from (events.Informed(ROOT, "lanes", done, True), events.UserMessage(ROOT, message))
