"""What happens in a task. The journal stores these, and `--json` prints them."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from lumi_actors.messages.checks import CheckResult, NewTestProof, Outcome, Weakening
from lumi_actors.messages.contests import Placing
from lumi_actors.messages.conversation import Image, Reply, Usage
from lumi_actors.messages.findings import Finding
from lumi_actors.messages.jobs import ROOT, Job, Lane
from lumi_actors.messages.merging import Join, MergeReview
from lumi_actors.messages.options import Effect, Mode, Options
from lumi_actors.messages.roadmap import PatchRuling, RoadmapEntry, RoadmapSnapshot
from lumi_actors.messages.text import some
from lumi_actors.messages.verdicts import Verdict

TaskStatus = Literal["completed", "failed", "waiting", "interrupted"]
LaneStatus = Literal["queued", "running", "skipped"] | TaskStatus
ToolEnding = Literal["declined", "cut off", "timed out", "not run"]
BACKGROUND_JOBS = "jobs"  # the source of an `Informed` that lists those that are running
UNDO = "undo"  # the source of an `Informed` that tells of a restore, or of a lane's undo
_WISHES = {
    "edit": "make these changes",
    "command": "run",
    "web": "use the web",
    "private": "reach a local or private address",
    "mcp": "use an MCP server",
}


class TaskEvent(Struct, frozen=True):
    """Each kind has a tag. Journals hold it and programs read it, so it never changes."""

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class LaneEvent(TaskEvent, frozen=True):
    lane: str


class RunStarted(TaskEvent, frozen=True, tag="run_started"):
    """One invocation of the command began."""

    task: str
    run: str
    workspace: str
    mode: Mode


class LanesPlanned(TaskEvent, frozen=True, tag="lanes_planned"):
    swarm: str
    job: Job


class Baseline(TaskEvent, frozen=True, tag="baseline"):
    """Whether a job's check passed on the files that its lanes started from."""

    swarm: str
    command: str
    passed: bool
    failures: tuple[str, ...] = ()  # as far as its output can be read
    is_complete: bool = False  # its output can be read, and every test ran
    timed_out: bool = False


class InstallNeeded(TaskEvent, frozen=True, tag="install_needed"):
    """The person's own dependency folders lack what a swarm's lanes have added."""

    swarm: str
    command: str  # empty if no manifest says what that is
    manifests: tuple[str, ...]


class Rewound(TaskEvent, frozen=True, tag="rewound"):
    """The events between `to` and this one no longer count. What they used up still does."""

    to: int
    usage: Usage
    attempts: dict[str, int]  # the last of every lane that the task has ever had
    dropped: tuple[str, ...]  # lanes that are no longer part of it


class LaneUpdated(LaneEvent, frozen=True, tag="lane_updated"):
    status: LaneStatus
    summary: str = ""
    cause: str = ""  # of an unusual ending, for programs


class ProbePlanned(TaskEvent, frozen=True, tag="probe_planned"):
    swarm: str
    probe: Lane
    source: str  # the lane whose claim it tests
    claim: str


class ReceiptWritten(TaskEvent, frozen=True, tag="receipt_written"):
    swarm: str
    verdict: Verdict


class RoadmapProjected(TaskEvent, frozen=True, tag="roadmap_projected"):
    lanes: tuple[str, ...]
    snapshot: RoadmapSnapshot


class RoadmapProposed(LaneEvent, frozen=True, tag="roadmap_proposed"):
    entry: RoadmapEntry


class RoadmapSettled(TaskEvent, frozen=True, tag="roadmap_settled"):
    """What became of the patches of these lanes."""

    swarm: str
    lanes: tuple[str, ...]
    rulings: tuple[PatchRuling, ...]


class RoadmapDrafted(TaskEvent, frozen=True, tag="roadmap_drafted"):
    """A change to the roadmap is about to be written under this key."""

    key: str
    path: str
    version: str  # that the file will have
    diff: str
    settled: RoadmapSettled | None  # which holds once it is written


class Steered(LaneEvent, frozen=True, tag="steered"):
    """The user has sent this. It becomes a `UserMessage` before the lane's next turn."""

    text: str
    id: str = ""  # by which `MessageDequeued` can take it back


class MessageQueued(TaskEvent, frozen=True, tag="message_queued"):
    """The user has sent this while a run was under way. A later run begins with it."""

    id: str
    text: str
    images: tuple[Image, ...] = ()


class MessageDequeued(TaskEvent, frozen=True, tag="message_dequeued"):
    """A run has begun with that message, or the user has taken it back."""

    id: str


class ModeChosen(TaskEvent, frozen=True, tag="mode_chosen"):
    """The user has switched to this mode in an editor, for their next message."""

    mode: Mode


class Reported(LaneEvent, frozen=True, tag="reported"):
    findings: tuple[Finding, ...]


class LaneRetried(LaneEvent, frozen=True, tag="lane_retried"):
    fresh: bool  # the conversation and the view start over
    model: str | None = None
    provider: str | None = None


class UserMessage(LaneEvent, frozen=True, tag="user_message"):
    text: str
    images: tuple[Image, ...] = ()
    by_model: bool = False  # as the prompt of a lane that the root agent has started


class Excerpt(Struct, frozen=True):
    """The characters `start:end` of a file's text, which are all that the model was shown."""

    version: str | None
    start: int
    end: int
    size: int


class Expanded(LaneEvent, frozen=True, tag="expanded"):
    """What a message's slash command and mentions add to it."""

    position: int  # among the messages since the model last replied
    before: str = ""
    after: str = ""
    seen: dict[str, str | None] = {}
    images: tuple[Image, ...] = ()
    withheld: bool = False  # a hook cancelled it or its command failed, so no model reads it
    excerpts: dict[str, Excerpt] = {}


class Informed(LaneEvent, frozen=True, tag="informed"):
    """Text for the model from a rule, a hook, the gate, other lanes or an undo."""

    source: str
    text: str
    stays: bool = False  # however the conversation is shortened


class Greeted(TaskEvent, frozen=True, tag="greeted"):
    """The hooks that open a run have let it go on."""


class HandedOff(LaneEvent, frozen=True, tag="handed_off"):
    """The agent proposes a new task that starts from this text."""

    context: str


class Reminder(LaneEvent, frozen=True, tag="reminder"):
    """LUMI's own words to the model, after a reply that had no tool call."""

    text: str
    is_malformed: bool  # the reply was, rather than an answer that the gates refused


class ModelReplied(LaneEvent, frozen=True, tag="model_replied"):
    id: str
    reply: Reply


class ToolStarted(LaneEvent, frozen=True, tag="tool_started"):
    call: str
    tool: str
    subject: str


class ToolFinished(LaneEvent, frozen=True, tag="tool_finished"):
    call: str
    effect: Effect
    ok: bool
    text: str
    seen: dict[str, str | None] = {}  # the version of each file that the model now knows
    images: tuple[Image, ...] = ()
    excerpts: dict[str, Excerpt] = {}  # of the files that it was not shown whole
    ending: ToolEnding | None = None  # if it is not `ok`, and yet did not simply fail
    exit_code: int | None = None  # of a command that ran to its end


class ToolsLoaded(LaneEvent, frozen=True, tag="tools_loaded"):
    family: str


class Dropped(LaneEvent, frozen=True, tag="dropped"):
    """A reply broke off, and is paid for all the same."""

    usage: Usage


class AgentSessionBegan(LaneEvent, frozen=True, tag="agent_session_began"):
    """An outside agent has opened a conversation, which it may be able to take up again."""

    session: str


class AgentSpent(LaneEvent, frozen=True, tag="agent_spent"):
    """By an outside agent's own account, since it last gave one."""

    usage: Usage


class AgentTurnEnded(LaneEvent, frozen=True, tag="agent_turn_ended"):
    """With a result, it is an outside agent's attempt to complete."""

    key: str
    result: str | None


class Compacted(LaneEvent, frozen=True, tag="compacted"):
    """The next request has been made shorter. The journal stays whole."""

    tier: str
    before: int  # estimated tokens
    after: int
    hidden: int = 0  # turns and messages that have dropped out of the model's view


class Condensed(LaneEvent, frozen=True, tag="condensed"):
    """The model's summary takes the place of all its earlier turns."""

    summary: str


class Note(LaneEvent, frozen=True, tag="note"):
    """The model's words to the person, on the way."""

    text: str


class Checklist(LaneEvent, frozen=True, tag="checklist"):
    text: str


class Sides(Struct, frozen=True):
    """A file before and after a change, as blobs of the shadow repository."""

    path: str
    before: str | None
    after: str | None


class Question(LaneEvent, frozen=True, tag="question"):
    key: str
    kind: Literal["edit", "command", "web", "private", "mcp", "question"]
    subject: str  # the diff, the command, the request or the question
    options: tuple[str, ...] = ()
    always: tuple[str, ...] = ()  # the patterns that an answer of "always" allows
    files: tuple[Sides, ...] = ()
    review: MergeReview | None = None
    is_unconfined: bool = False  # no sandbox would keep it in its lane

    def granted(self, options: Options) -> Options:
        """The options after an answer of "always"."""
        if self.is_unconfined:
            options = _with(options, "approve", ["unconfined"])
        if self.kind in ("edit", "web"):
            return _with(options, "approve", [self.kind])
        return _with(options, f"allow_{self.kind}", list(self.always))

    @property
    def covered(self) -> str:
        """What an answer of "always" would allow, in words."""
        kinds = {"edit": "edits", "web": "the web"}
        parts = [f"`{pattern}`" for pattern in self.always]
        if self.is_unconfined:
            parts.insert(0, "lanes to act with no sandbox")
        return kinds.get(self.kind) or some(parts)

    @property
    def wish(self) -> str:
        return _WISHES[self.kind] + (" with no sandbox" if self.is_unconfined else "")


def _with(options: Options, setting: str, more: list[str]) -> Options:
    values = dict.fromkeys([*getattr(options, setting), *more])
    return replace(options, **{setting: tuple(values)})


class Answer(LaneEvent, frozen=True, tag="answer"):
    key: str
    choice: Literal["yes", "always", "no"]
    text: str = ""
    amended: dict[str, bytes] = {}  # files as the person would rather have them


class QuestionWithdrawn(LaneEvent, frozen=True, tag="question_withdrawn"):
    """It needs no answer any more. The lane may ask a new one under the same key."""

    key: str
    reason: str


class Checked(LaneEvent, frozen=True, tag="checked"):
    command: str
    passed: bool
    output: str
    outcome: Outcome | None = None  # of a merge's check; any other has just passed or failed
    failures: tuple[str, ...] = ()

    @property
    def result(self) -> CheckResult:
        outcome = self.outcome or ("passed" if self.passed else "failed")
        return CheckResult(self.command, self.passed, outcome, self.failures)


class NewTestsTried(LaneEvent, frozen=True, tag="new_tests_tried"):
    proof: NewTestProof


class CandidateEntered(LaneEvent, frozen=True, tag="candidate_entered"):
    """It has passed the gate, and waits to be compared with the other candidates for its task."""

    contest: str
    summary: str


class CandidatesRanked(TaskEvent, frozen=True, tag="candidates_ranked"):
    contest: str
    placings: tuple[Placing, ...]  # the best first


class CandidatePicked(LaneEvent, frozen=True, tag="candidate_picked"):
    """It alone of its contest may land now."""

    contest: str


class FilesChanged(LaneEvent, frozen=True, tag="files_changed"):
    """The workspace or the task's branch changed, by an edit of the root agent or by a merge."""

    paths: tuple[str, ...]
    diff: str
    token: str = ""  # of a merge's lease
    joins: tuple[Join, ...] = ()
    weakened: tuple[Weakening, ...] = ()
    commit: str | None = None  # if the merge landed on a branch
    manifests: tuple[str, ...] = ()  # in which it changed the project's dependencies


class CompletionRefused(LaneEvent, frozen=True, tag="completion_refused"):
    violation: str
    reason: str
    counts: bool  # towards the lane's repairs


class Learned(LaneEvent, frozen=True, tag="learned"):
    """What the agent, as it completes, thinks that later tasks should know."""

    facts: tuple[str, ...]


class OutputGiven(LaneEvent, frozen=True, tag="output_given"):
    """Its answer fits the task's schema. Another gate may still send it back."""

    output: Any


class Concluded(LaneEvent, frozen=True, tag="concluded"):
    summary: str


class Notice(TaskEvent, frozen=True, tag="notice"):
    text: str
    lane: str = ROOT
    is_about_the_work: bool = False  # so whoever reviews that should read it


class LaneResult(Struct, frozen=True):
    id: str
    status: LaneStatus
    summary: str
    usage: Usage
    cause: str = ""
    changed: tuple[str, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    joins: tuple[Join, ...] = ()
    weakened: tuple[Weakening, ...] = ()
    commit: str | None = None  # on the task's branch
    output: Any = None  # under --output-schema, if it has completed
    new_tests: NewTestProof | None = None
    contest: str | None = None  # under best of N, the id of the task that it is a candidate for
    rank: int | None = None  # from 1, if it was ranked


class Result(TaskEvent, frozen=True, tag="result"):
    task: str
    status: TaskStatus
    summary: str
    lanes: tuple[LaneResult, ...]
    usage: Usage
    cause: str = ""  # of the root agent's ending
    changed: tuple[str, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    output: Any = None  # under --output-schema: the root agent's, or that of a job's one lane
    pull_request: str | None = None  # its URL, which the journal does not keep


Event = (
    RunStarted
    | LanesPlanned
    | Baseline
    | InstallNeeded
    | Rewound
    | LaneUpdated
    | ProbePlanned
    | ReceiptWritten
    | RoadmapProjected
    | RoadmapProposed
    | RoadmapSettled
    | RoadmapDrafted
    | Steered
    | MessageQueued
    | MessageDequeued
    | ModeChosen
    | Reported
    | LaneRetried
    | UserMessage
    | Expanded
    | Informed
    | Greeted
    | HandedOff
    | Reminder
    | ModelReplied
    | ToolStarted
    | ToolFinished
    | ToolsLoaded
    | Dropped
    | AgentSessionBegan
    | AgentSpent
    | AgentTurnEnded
    | Compacted
    | Condensed
    | Note
    | Checklist
    | Question
    | Answer
    | QuestionWithdrawn
    | Checked
    | NewTestsTried
    | CandidateEntered
    | CandidatesRanked
    | CandidatePicked
    | FilesChanged
    | CompletionRefused
    | Learned
    | OutputGiven
    | Concluded
    | Notice
    | Result
)
