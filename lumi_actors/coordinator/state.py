"""Where a task stands, as a function of its journal. No I/O happens here."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from lumi_actors.messages import events
from lumi_actors.messages.conversation import Usage
from lumi_actors.messages.events import Answer, Event, LaneStatus, Question, Result, TaskStatus
from lumi_actors.messages.jobs import ROOT, Job, Lane
from lumi_actors.messages.options import Mode

JOB = "job"  # the swarm that the user gave, as opposed to one that the root agent starts

# A task has the first of these that any of its lanes has.
_STATUS_OF_TASK: dict[LaneStatus, TaskStatus] = {
    "interrupted": "interrupted",
    "running": "interrupted",
    "waiting": "waiting",
    "queued": "interrupted",
    "failed": "failed",
    "skipped": "failed",
    "completed": "completed",
}


@dataclass
class LaneState:
    lane: Lane
    swarm: str | None = None
    status: LaneStatus = "queued"
    summary: str = ""
    usage: Usage = field(default_factory=Usage)
    attempt: int = 0
    briefed: bool = False
    turns: int = 0  # since the user last spoke to it
    repairs: int = 0
    changed: set[str] = field(default_factory=set)
    question: Question | None = None  # that nobody has answered

    def add(self, event: events.LaneEvent) -> None:
        match event:
            case events.LaneUpdated():
                self.status, self.summary = event.status, event.summary
                self.briefed |= event.status == "running"
                self.repairs *= event.status != "failed"
            case events.LaneRetried():
                self.status, self.turns = "queued", 0
                if event.fresh:
                    self.briefed, self.question, self.repairs = False, None, 0
                self.lane = self.lane.rerouted(event.model, event.provider)
            case events.UserMessage():
                self.status, self.turns, self.repairs = "queued", 0, 0
            case events.ModelReplied():
                self.turns, self.question = self.turns + 1, None
                self.usage += event.reply.usage
            case events.CompletionRefused():
                self.repairs += event.counts
            case events.FilesChanged():
                self.changed.update(event.paths)
            case events.Question():
                self.question = event
            case events.Answer():
                self.question = None
            case events.ToolFinished() if self.question and self.lane.is_root:
                self.question = None


class TaskState:
    def __init__(self, journal: Iterable[Event] = ()) -> None:
        self.lanes: dict[str, LaneState] = {}
        self.jobs: dict[str, Job] = {}
        self.baselines: dict[tuple[str, str], bool] = {}
        self.answers: dict[Question, Answer] = {}
        self.attempts: dict[str, int] = {}  # the last of every lane that it has ever had
        self.title = ""
        self.runs: set[str] = set()
        self.usage = Usage()
        self.mode: Mode = "act"
        self.result: Result | None = None  # of the latest run, if it got that far
        for event in journal:
            self.add(event)

    def add(self, event: Event) -> None:
        match event:
            case events.RunStarted():
                self.runs.add(event.run)
                self.mode, self.result = event.mode, None
            case events.LanesPlanned():
                self.jobs[event.swarm] = event.job
                self.lanes |= {lane.id: LaneState(lane, event.swarm) for lane in event.job.lanes}
                self.attempts = {lane.id: 0 for lane in event.job.lanes} | self.attempts
                self.title = self.title or _title(event.job)
            case events.LaneRetried(fresh=True) if event.lane in self.lanes:
                self.attempts[event.lane] += 1
                self.lanes[event.lane].attempt = self.attempts[event.lane]
            case events.Rewound():
                self.usage, self.attempts = event.usage, dict(event.attempts)
                self.lanes = {n: lane for n, lane in self.lanes.items() if n not in event.dropped}
            case events.Baseline():
                self.baselines[event.swarm, event.command] = event.passed
            case events.UserMessage() if event.lane == ROOT:
                self.lanes.setdefault(ROOT, LaneState(Lane(id=ROOT), briefed=True))
                self.title = self.title or event.text
            case events.ModelReplied():
                self.usage += event.reply.usage
            case events.Answer() if (lane := self.lanes.get(event.lane)) and lane.question:
                self.answers[lane.question] = event
            case events.Result():
                self.result = event
        if isinstance(event, events.LaneEvent) and event.lane in self.lanes:
            self.lanes[event.lane].add(event)

    def swarm(self, name: str) -> list[LaneState]:
        return [state for state in self.lanes.values() if state.swarm == name]

    def conclude(self, task: str, trouble: tuple[TaskStatus, str] | None = None) -> Result:
        """`trouble` is an ending that no lane's own status shows."""
        lanes = [state for state in self.lanes.values() if not state.lane.is_root]
        present = {state.status for state in self.lanes.values()} or {"queued"}
        status = next(task for lane, task in _STATUS_OF_TASK.items() if lane in present)
        counts = Counter(state.status for state in lanes)
        tally = ", ".join(f"{count} {status}" for status, count in counts.items())
        summary = self.lanes[ROOT].summary if ROOT in self.lanes else f"Lanes: {tally}."
        if ROOT in self.lanes and self.lanes[ROOT].status == "completed" != status:
            summary += f"\n\nNot every lane completed: {tally}."
        if trouble:
            status, summary = trouble
        results = [events.LaneResult(s.lane.id, s.status, s.summary, s.usage) for s in lanes]
        return Result(task, status, summary, tuple(results), self.usage)


def _title(job: Job) -> str:
    first, count = job.lanes[0].title, len(job.lanes)
    return first if count == 1 else f"{count} lanes: {first}"
