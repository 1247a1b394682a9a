"""A task as a person sees it: a live table on a terminal, and plain lines in a pipe."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.live import Live
from rich.text import Text

from lumi_actors.cli.board import Board
from lumi_actors.cli.closing import closing
from lumi_actors.cli.display import Display
from lumi_actors.cli.styles import STATUS, coloured, console, count, posed, text
from lumi_actors.messages import events
from lumi_actors.messages.events import Event, Question, Result
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.text import clip, one_line, some

DIFF_LINES, OUTPUT_LINES = 60, 6  # of what needs no decision; an approval shows everything
REASONING_CHARACTERS = 600


class Narration(Display):
    def __init__(self) -> None:
        self._console = console()
        self._live: Live | None = None
        self._held: list[Text] | None = None  # while a person is answering
        self._approved: dict[str, str] = {}  # the diff that each lane last showed
        self._sent_back: set[str] = set()  # lanes whose refusal has been told already

    def start(self, state: TaskState, can_ask: bool) -> None:
        self._state = state
        self._can_ask = can_ask
        self._board = Board(state)
        self.resume()

    def event(self, event: Event) -> None:
        match event:
            case events.LaneUpdated():
                self._board.clock(event.lane, event.status == "running")
            case events.ToolStarted():
                self.step(event.lane, f"{event.tool} {event.subject}")
            case events.ToolFinished() | events.Reminder():
                self.step(event.lane, "thinking")
            case events.Question():
                self.step(event.lane, "waiting for you")
            case events.Answer():
                self.step(event.lane, "working")
        for line in self._tell(event):
            if self._held is None:
                self._console.print(line)
            else:
                self._held.append(line)
        if isinstance(event, events.CompletionRefused):
            self._sent_back.add(event.lane)
        elif isinstance(event, events.ModelReplied):
            self._sent_back.discard(event.lane)

    def step(self, lane: str, step: str) -> None:
        self._board.steps[lane] = step

    def pose(self, question: Question) -> None:
        self._stop_live()
        self._held = []
        self._approved[question.lane] = question.subject
        super().pose(question)

    def resume(self) -> None:
        for line in self._held or ():
            self._console.print(line)
        self._held = None
        if self._console.is_terminal and not self._console.is_dumb_terminal:
            self._live = Live(
                console=self._console,
                get_renderable=self._footer,
                transient=True,
                refresh_per_second=8,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()

    def finish(self, result: Result) -> None:
        self._stop_live()
        if self._console.is_terminal and self._has_lanes_to_show:
            self._console.print()
            self._console.print(self._board.table(50), soft_wrap=False)
        for line in self._closing(result):
            self._console.print(line)

    @property
    def _has_lanes_to_show(self) -> bool:
        return bool(self._board.lanes)

    def _footer(self) -> RenderableType:
        return self._board.live(max(1, self._console.height - 6))

    def _closing(self, result: Result) -> Iterator[Text]:
        return closing(result, self._state, self._board.totals)

    def _stop_live(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _tell(self, event: Event) -> Iterator[Text]:
        lane = getattr(event, "lane", ROOT)
        label = Text() if lane == ROOT else text(f"[{lane}] ", "bold")
        # On a terminal, the table shows each lane's steps.
        in_detail = lane == ROOT or not self._console.is_terminal
        match event:
            case events.Baseline(passed=False):
                yield text(_failing_start(event), "yellow")
            case events.LaneUpdated() if lane != ROOT and event.status != "queued":
                if in_detail or event.status in ("failed", "skipped"):
                    detail = f": {one_line(event.summary, 200)}" if event.summary else ""
                    yield label + text(event.status, STATUS[event.status]) + text(detail)
            case events.ModelReplied(reply=reply) if in_detail:
                if lane == ROOT and reply.reasoning.strip():
                    yield text(clip(reply.reasoning.strip(), REASONING_CHARACTERS), "dim italic")
                if reply.message.calls and (said := reply.message.text.strip()):
                    yield label + text(said if lane == ROOT else one_line(said, 200))
            case events.Compacted() if in_detail:
                sizes = f"{count(event.before)} to {count(event.after)} tokens"
                yield label + text(f"Shortened the conversation from about {sizes}.", "dim")
            case events.Condensed() if in_detail:
                yield label + text(f"Condensed the conversation to:\n{event.summary}", "dim")
            case events.ToolStarted() if in_detail:
                yield label + text(event.tool, "cyan") + text(f" {event.subject}".rstrip())
            case events.ToolFinished(effect="command") if lane == ROOT:
                yield _last_lines(event.text)
            case events.ToolFinished(ok=False) if in_detail and lane not in self._sent_back:
                yield label + text(f"  {one_line(event.text, 200)}", "red")
            case events.Note():
                yield label + text(event.text)
            case events.Checklist() if in_detail:
                yield label + text(event.text, "dim")
            case events.Question() if not self._can_ask:
                yield posed(event)
            case events.Checked(outcome="not_compared"):
                yield label + text(f"check: {event.result}", "yellow")
            case events.Checked(outcome="no_worse" | "flaky"):
                if in_detail and event.outcome == "no_worse":  # a notice tells of a flaky one
                    yield label + text(f"check: {event.result}", "green")
            case events.Checked(passed=True) if in_detail:
                yield label + text(f"check passed: {event.command}", "green")
            case events.Checked(passed=False) if event.output.strip():
                yield label + text(f"{event.command} says:", "dim")
                yield _last_lines(event.output)
            case events.CompletionRefused():
                yield label + text(f"sent back: {event.reason}", "yellow")
            case events.FilesChanged():
                if lane != ROOT:
                    done = f"committed {event.commit[:9]}: " if event.commit else "merged "
                    yield label + text(done, "green") + text(some(event.paths, 8))
                if event.joins:
                    joins = some([str(join) for join in event.joins], 8)
                    yield label + text("joined ", "green") + text(joins)
                if self._approved.pop(lane, None) != event.diff:
                    yield coloured(event.diff, DIFF_LINES)
            case events.Steered():
                yield label + text(f"you wrote: {one_line(event.text, 200)}", "yellow")
            case events.ProbePlanned():
                said = f"Probing a critical claim of lane {event.source}: {event.probe.title}"
                yield text(said, "yellow")
            case events.Notice():
                yield label + text(event.text, "yellow")


def _failing_start(baseline: events.Baseline) -> str:
    if not baseline.failures:
        return (
            "The check fails already, and LUMI cannot tell in which tests; see --test-report."
            " It gates merges as soon as it first passes."
        )
    if not baseline.is_complete:
        return (
            f"The check fails already, before every test has run: {some(baseline.failures, 5)}."
            " Until that is mended, it cannot test the lanes' work in full."
        )
    return (
        f"The check fails already: {some(baseline.failures, 5)}."
        " A lane lands only if it makes nothing else fail."
    )


def _last_lines(output: str) -> Text:
    lines = output.rstrip().split("\n")[-OUTPUT_LINES:]
    return text("\n".join(f"  {line[:200]}".rstrip() for line in lines), "dim")
