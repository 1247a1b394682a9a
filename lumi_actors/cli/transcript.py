"""A task as Markdown. Text from models and tools is fenced, so it cannot become markup."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lumi_actors.messages import events
from lumi_actors.messages.events import Event
from lumi_actors.messages.findings import Finding
from lumi_actors.messages.lane_state import LaneState
from lumi_actors.messages.markdown import fenced, inline_code
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.text import clip, one_line, some

_BRIEF_CHARACTERS = 400


def markdown(task: str, standing: str, journal: Sequence[Event], in_full: bool) -> str:
    state = TaskState(journal)
    by_lane = defaultdict[str, list[Event]](list)
    for event in journal:
        by_lane[getattr(event, "lane", "")].append(event)
    parts = [f"# Task {task}", f"{standing.capitalize()}. {state.spending}."]
    for swarm, verdict in state.verdicts.items():
        if not any(lane.is_unjudged for lane in state.swarm(swarm)):
            lanes = inline_code(some([lane.lane.id for lane in state.swarm(swarm)], 8))
            parts += [f"## Verdict on {lanes}", fenced(verdict.synthesis())]
    verdicts = [event.verdict for event in journal if isinstance(event, events.ReceiptWritten)]
    earlier = [verdict for verdict in verdicts if verdict not in state.verdicts.values()]
    waived = [f"{verdict.attempt}: {found}" for verdict in earlier for found in verdict.hard]
    if waived:
        parts += ["## Hard violations in earlier attempts", fenced("\n".join(waived))]
    for name, lane in (state.lanes | state.probes).items():
        parts += [_heading(lane), *(part for e in by_lane[name] for part in _told(e, in_full))]
        parts += [f"**Sent, and not yet read:**\n\n{fenced(text)}" for text in lane.inbox]
        if (lane.status != "completed" or lane.cause) and lane.summary:
            parts += [f"**{lane.status.capitalize()}:**", fenced(lane.summary)]
    return "\n\n".join(parts) + "\n"


def _heading(lane: LaneState) -> str:
    if lane.lane.is_root:
        return "## Conversation"
    return f"## Lane {inline_code(lane.lane.id)}: {lane.status}\n\n{lane.usage}."


def _told(event: Event, in_full: bool) -> Iterator[str]:
    def output(text: str, language: str = "") -> str:
        return fenced(text if in_full else clip(text, _BRIEF_CHARACTERS), language)

    match event:
        case events.UserMessage():
            yield from ("**User:**", fenced(event.text))
            yield from (f"**Image:** {inline_code(image.label)}" for image in event.images)
        case events.Expanded(withheld=True):
            yield "**That message was withheld from the model.**"
        case events.Expanded():
            added = f"{event.before}\n\n{event.after}".strip()
            if added:
                yield from ("**Added to it:**", output(added))
        case events.Informed():
            yield from (f"**From {inline_code(event.source)}:**", output(event.text))
        case events.ModelReplied(reply=reply):
            if reply.reasoning.strip():
                yield from ("**Reasoning:**", output(reply.reasoning))
            if reply.message.calls and reply.message.text.strip():
                yield from ("**Model:**", fenced(reply.message.text))
            if reply.message.calls and in_full:
                yield fenced("\n".join(f"{c.name} {c.arguments}" for c in reply.message.calls))
        case events.Compacted():
            yield f"**Shortened for the model:** about {event.before:,} to {event.after:,} tokens."
        case events.Condensed():
            yield from ("**Condensed to:**", fenced(event.summary))
        case events.ToolStarted():
            yield inline_code(f"{event.tool} {event.subject}")
        case events.ToolFinished() | events.Reminder() | events.Note() | events.Checklist():
            yield output(event.text)
        case events.Answer():
            words = inline_code(event.text) if event.text else ""
            yield f"**User:** {event.choice} {words}".strip()
        case events.Checked():
            outcome = event.result.outcome.replace("_", " ")
            yield f"**Check {outcome}:** {inline_code(event.command)}"
        case events.FilesChanged():
            yield f"**Changed:** {inline_code(some(event.paths))}"
            if event.joins:
                yield f"**Joined:** {inline_code(some([str(join) for join in event.joins]))}"
            yield output(event.diff, "diff")
        case events.Notice():
            yield f"**Notice:** {inline_code(event.text)}"
        case events.RoadmapProposed(entry=entry):
            yield f"**For the roadmap:** {inline_code(f'{entry}: {entry.text}')}"
        case events.LaneRetried():
            yield "**Started over.**" if event.fresh else "**Retried.**"
        case events.Reported():
            yield from ("**Findings:**", fenced("\n".join(map(_finding, event.findings))))
        case events.Concluded():
            yield from ("**Result:**", fenced(event.summary))


def _finding(finding: Finding) -> str:
    """As its lane gave it. The verdict says what became of it."""
    lines = [
        f"{finding.id} ({finding.confidence} confidence, {finding.criticality}) {finding.claim}"
    ]
    for mark, cited in (("seen", finding.evidence), ("NEVER SEEN", finding.unseen)):
        lines += (f"  {mark}: {each.path} {one_line(each.excerpt, 200)}" for each in cited)
    return "\n".join([*lines, *(f"  assumes: {each}" for each in finding.assumptions)])
