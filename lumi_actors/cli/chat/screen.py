"""A run as a conversation shows it: the agent's words as they come, and a short ending."""

import contextlib
from collections.abc import Callable, Iterator

import msgspec
from rich.console import Console
from rich.text import Text

from lumi_actors.cli.board import Board
from lumi_actors.cli.chat.streamed_reply import StreamedReply
from lumi_actors.cli.event_lines import EventLines
from lumi_actors.cli.markdown import rendered_markdown
from lumi_actors.cli.questions import numbered, posed
from lumi_actors.cli.styles import STATUS, text
from lumi_actors.messages import events
from lumi_actors.messages.events import Event, Question, Result
from lumi_actors.messages.frontend import ShowWords
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.text import counted

_PLAN_TOOL = "plan_mode_respond"
_SHOWN_AS_WORDS = (
    *("attempt_completion", _PLAN_TOOL, "ask_followup_question"),
    *("act_mode_respond", "new_task", "report_bug"),
)


class _Plan(msgspec.Struct):
    options: tuple[str, ...] = ()


class Screen:
    def __init__(
        self, console: Console, state: TaskState, can_ask: bool, echo: Callable[[str], None]
    ) -> None:
        self.board = Board(state)
        self.reply = StreamedReply(console)
        self.plan_options: tuple[str, ...] | None = None  # None unless it ended with a plan
        self._console = console
        self._state = state
        self._echo = echo
        self._event_lines = EventLines(console, can_ask)
        self._unread = list[str]()  # messages that have steered this run
        self._last_words = ""
        self._has_root_begun = False
        self._has_run_lanes = False
        self._changed = set[str]()
        self._posed: Question | None = None
        self._held: list[Text] = []

    @property
    def is_asking(self) -> bool:
        return self._posed is not None

    def show_words(self, words: ShowWords) -> None:
        self._print(self.reply.add(words))
        self.board.steps[ROOT] = "writing" if words.text else "thinking"

    def show_step(self, lane: str, step: str) -> None:
        """While a model writes, its step is its latest words. The root's are in sight already."""
        if lane != ROOT or not self.reply.ends_with(step):
            self.board.steps[lane] = step

    def show_event(self, event: Event) -> None:
        self.board.follow(event)
        self._take_note(event)
        is_root = getattr(event, "lane", None) == ROOT
        match event:
            case events.ModelReplied() if is_root:
                self._print(self.reply.finish(event))
            case events.ToolStarted() if event.tool in _SHOWN_AS_WORDS:
                pass
            case events.ToolFinished() if is_root and not self._has_root_begun:
                pass  # tells the model of a call that an interrupt cut short
            case events.Steered() if is_root:  # it shows as waiting, until it is read
                self._unread.append(event.text)
            case events.UserMessage() if is_root and event.text in self._unread:
                self._unread.remove(event.text)
                self._echo(event.text)
            case events.Notice() if is_root:  # a reply may have broken off
                self._print([*self.reply.end(), *self._event_lines.of(event)])
            case _:
                self._print(self._event_lines.of(event))

    def pose(self, question: Question) -> None:
        """What other lanes do is held back, so that it cannot scroll the question away."""
        self._console.print(posed(question, self._console))
        self._event_lines.note_shown(question)
        self._posed = question

    def withdraw(self, question: Question) -> None:
        if self._posed == question:
            self._release()

    def finish(self, result: Result) -> None:
        self._release()
        self._print([*self.reply.end(), *self._closing(result)])

    def _take_note(self, event: Event) -> None:
        match event:
            case events.LaneUpdated() if event.lane != ROOT:
                self._has_run_lanes = True
            case events.LaneUpdated(status="running"):
                self._has_root_begun = True
            case events.FilesChanged():
                self._changed.update(event.paths)
            case events.ModelReplied() if event.lane == ROOT:
                self._last_words = event.reply.message.text.strip()
                self.plan_options = _plan_options(event)

    def _release(self) -> None:
        self._posed = None
        self._print(self._held)
        self._held = []

    def _print(self, lines: list[Text]) -> None:
        if self._posed:
            self._held += lines
        elif lines:
            self._console.print(Text("\n").join(lines))

    def _closing(self, result: Result) -> Iterator[Text]:
        console = self._console
        if console.is_terminal and self._has_run_lanes:
            yield Text()
            yield self.board.table(console.width, max(2, console.height - 8))
        root = self._state.lanes.get(ROOT)
        is_answered = bool(root and root.status == "completed")
        if root and is_answered and root.summary.strip() != self._last_words:
            yield Text()
            yield from self._answer(root.summary)
        if self._has_run_lanes or not is_answered:  # a lane that failed before is no news
            yield from self._troubles(result)
        question = self._state.next_question
        if question and question.lane != ROOT and result.status == "waiting":
            yield text(f"Your next message answers lane {question.lane}: {question.subject}")
        files = f"{counted(len(self._changed), 'file')} changed, " if self._changed else ""
        if console.is_terminal:  # the status line has the spending
            yield text(f"({files}{self.board.elapsed})", "dim")
        else:
            yield text(f"({files}{self.board.totals})\n")

    def _answer(self, summary: str) -> Iterator[Text]:
        """A plan's summary ends with its options, which are better with numbers."""
        options = self.plan_options or ()
        listed = "".join(f"\n- {option}" for option in options)
        yield rendered_markdown(summary.removesuffix(listed), self._console)
        if options:
            yield Text()
            yield text("Options:", "bold")
            yield from numbered(options)

    def _troubles(self, result: Result) -> Iterator[Text]:
        shortfall = self._state.shortfall(result)
        if shortfall:
            yield text(shortfall, STATUS[result.status])
        failed = [lane.id for lane in result.lanes if lane.status == "failed"]
        if failed:
            yield text(f"A failed lane's work is kept: /retry {failed[0]}, or /apply {failed[0]}")


def _plan_options(event: events.ModelReplied) -> tuple[str, ...] | None:
    for call in event.reply.message.calls:
        if call.name == _PLAN_TOOL:
            with contextlib.suppress(msgspec.MsgspecError):
                return msgspec.json.decode(call.arguments, type=_Plan).options
            return ()
    return None
