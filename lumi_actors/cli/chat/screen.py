"""A run as a conversation shows it: the agent's words as they come, and a short ending."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from lumi_actors.cli.keyboard import set_echo
from lumi_actors.cli.narration import Narration
from lumi_actors.cli.styles import STATUS, text
from lumi_actors.engine.streaming import Streamed
from lumi_actors.messages import events
from lumi_actors.messages.events import Event, Question, Result
from lumi_actors.messages.frontend import ShowWords
from lumi_actors.messages.jobs import ROOT

_REASONING = "dim italic"
_SPEAKING = (  # these are shown as words
    *("attempt_completion", "plan_mode_respond", "ask_followup_question"),
    *("new_task", "report_bug"),
)


class Screen(Narration):
    def __init__(self, keyboard: int | None) -> None:
        super().__init__()
        self._keyboard = keyboard
        self._streamed = Streamed()
        self._line = self._style = ""  # the line that is not yet whole
        self._said = ""  # in the root agent's last reply
        self.has_planned = False
        self._has_run_lanes = False

    @property
    def hand_off(self) -> str | None:
        return self._state.hand_off

    def step(self, lane: str, step: str) -> None:
        super().step(lane, "writing" if lane == ROOT and self._line else step)

    def pose(self, question: Question) -> None:
        set_echo(self._keyboard, True)
        super().pose(question)

    def resume(self) -> None:
        """What is typed meanwhile would spoil the screen. It appears at the next prompt."""
        set_echo(self._keyboard, False)
        super().resume()

    def words(self, words: ShowWords) -> None:
        for line in self._whole_lines(*self._streamed.add(words)):
            self._console.print(line)

    def finish(self, result: Result) -> None:
        self._stop_live()
        if self._console.is_terminal and self._has_run_lanes:
            self._console.print(self._board.table(self._console.width, self._console.height))
        for line in self._closing(result):
            self._console.print(line)

    def _footer(self) -> RenderableType:
        footer = super()._footer()
        return Group(text(self._line, self._style), footer) if self._line else footer

    def _tell(self, event: Event) -> Iterator[Text]:
        self._has_run_lanes |= isinstance(event, events.LaneUpdated) and event.lane != ROOT
        if isinstance(event, events.ModelReplied) and event.lane == ROOT:
            self._said = event.reply.message.text.strip()
            yield from self._whole_lines(*self._streamed.rest(event))
            yield from self._end_line()
        elif isinstance(event, events.ToolStarted) and event.tool in _SPEAKING:
            self.has_planned |= event.lane == ROOT and event.tool == "plan_mode_respond"
        else:
            if isinstance(event, events.Notice) and event.lane == ROOT:
                yield from self._end_line()  # a reply may have broken off
            yield from super()._tell(event)

    def _closing(self, result: Result) -> Iterator[Text]:
        yield from self._end_line()
        root = self._state.lanes.get(ROOT)
        is_answered = bool(root and root.status == "completed")
        if root and is_answered and root.summary.strip() != self._said:
            yield text(root.summary)
        is_news = self._has_run_lanes or not is_answered  # a lane that failed before is not
        if is_news and (shortfall := self._state.shortfall(result)):
            yield text(shortfall, STATUS[result.status])
        if is_news and (failed := [lane.id for lane in result.lanes if lane.status == "failed"]):
            yield text(f"A failed lane's work is kept: /retry {failed[0]}, or /apply {failed[0]}")
        question = self._state.next_question
        if question and question.lane != ROOT and result.status == "waiting":
            yield text(f"Your next message answers lane {question.lane}: {question.subject}")
        yield text(f"({self._board.totals})\n", "dim")

    def _whole_lines(self, reasoning: str, words: str) -> Iterator[Text]:
        for piece, style in ((reasoning, _REASONING), (words, "")):
            if piece:
                if style != self._style:
                    yield from self._end_line()
                *whole, self._line = (self._line + piece).split("\n")
                self._style = style
                yield from (text(line, style) for line in whole)

    def _end_line(self) -> Iterator[Text]:
        line = self._line
        self._line = ""
        if line.strip():
            yield text(line, self._style)
