"""A task as a person sees it: a live table on a terminal, and plain lines in a pipe."""

from rich.console import Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from lumi_actors.cli.board import Board
from lumi_actors.cli.closing import closing
from lumi_actors.cli.display import Display
from lumi_actors.cli.event_lines import EventLines
from lumi_actors.cli.styles import console, text
from lumi_actors.messages.events import Event, Question, Result
from lumi_actors.messages.task_state import TaskState


class Narration(Display):
    def __init__(self) -> None:
        self._console = console()
        self._spinner = Spinner("dots", style="cyan")
        self._live: Live | None = None
        self._held: list[Text] | None = None  # while a person is answering

    def start(self, state: TaskState, can_ask: bool) -> None:
        self._state = state
        self._board = Board(state)
        self._lines = EventLines(self._console, can_ask)
        self.resume()

    def event(self, event: Event) -> None:
        self._board.follow(event)
        for line in self._lines.of(event):
            if self._held is None:
                self._console.print(line)
            else:
                self._held.append(line)

    def step(self, lane: str, step: str) -> None:
        self._board.steps[lane] = step

    def pose(self, question: Question) -> None:
        self._stop_live()
        self._held = []
        self._lines.note_shown(question)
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
        for line in closing(result, self._state, self._board, self._console):
            self._console.print(line)

    def _footer(self) -> RenderableType:
        board = self._board
        self._spinner.update(text=text(f"{board.activity} ({board.totals})", "dim"))
        if not board.has_live_lanes:
            return self._spinner
        table = board.table(self._console.width, max(2, self._console.height - 6))
        return Group(Text(), table, self._spinner)

    def _stop_live(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
