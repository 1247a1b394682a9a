"""The table of lanes."""

import time
from collections import Counter

from rich.console import RenderableType
from rich.spinner import Spinner
from rich.table import Column, Table
from rich.text import Text

from lumi_actors.cli.styles import STATUS, count, duration, text
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.lane_state import LaneState
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.text import one_line

_MOST_URGENT_FIRST = ("running", "waiting", "failed", "queued")


class Board:
    def __init__(self, state: TaskState) -> None:
        self.steps: dict[str, str] = {}
        self._state = state
        self._opened = time.monotonic()
        self._since: dict[str, float] = {}
        self._seconds: dict[str, float] = {}
        self._spinner = Spinner("dots", style="cyan")

    @property
    def lanes(self) -> list[LaneState]:
        return [lane for lane in list(self._state.lanes.values()) if lane.swarm]

    @property
    def totals(self) -> str:
        return f"{duration(time.monotonic() - self._opened)}, {self._state.spending}"

    def clock(self, lane: str, running: bool) -> None:
        self._seconds[lane] = self._elapsed(lane)
        self._since.pop(lane, None)
        self.steps.pop(lane, None)
        if running:
            self._since[lane] = time.monotonic()

    def live(self, rows: int) -> RenderableType:
        lanes = self.lanes
        grid = Table.grid(expand=True)
        step = one_line(self.steps.get(ROOT, "working"), 60)
        if any(lane.status in ("running", "queued") for lane in lanes):
            tally = Counter(lane.status for lane in lanes)
            step = ", ".join(f"{number} {status}" for status, number in sorted(tally.items()))
            grid.add_row("")
            grid.add_row(self.table(rows))
        self._spinner.update(text=text(f"{step} ({self.totals})", "dim"))
        grid.add_row(self._spinner)
        return grid

    def table(self, rows: int) -> Table:
        """If not all lanes fit, those that matter most."""
        lanes = self.lanes
        if len(lanes) > rows:
            rank = {status: place for place, status in enumerate(_MOST_URGENT_FIRST)}
            lanes = sorted(lanes, key=lambda lane: rank.get(lane.status, len(rank)))[:rows]
        table = Table(
            Column("Lane", no_wrap=True, max_width=32),
            Column("State", no_wrap=True, min_width=9),
            Column("Step", no_wrap=True, ratio=1),
            Column("Tokens", no_wrap=True, justify="right"),
            Column("Time", no_wrap=True, justify="right", min_width=6),
            box=None,
            expand=True,
            pad_edge=False,
        )
        for lane in lanes:
            name = lane.lane.id
            seconds = self._elapsed(lane.lane.id)
            step = self.steps.get(name) or lane.summary or _outlook(lane)
            table.add_row(
                text(f"{name} {lane.lane.file or ''}".strip(), "bold"),
                Text(lane.status, STATUS[lane.status]),
                text(one_line(step, 200)),
                count(lane.usage.tokens) if lane.usage.tokens else "",
                duration(seconds) if seconds else "",
            )
        return table

    def _elapsed(self, lane: str) -> float:
        since = self._since.get(lane)
        return self._seconds.get(lane, 0) + (time.monotonic() - since if since else 0)


def _outlook(lane: LaneState) -> str:
    if lane.status == "running":
        return "thinking"
    needs = lane.lane.depends_on
    return f"after {', '.join(needs)}" if needs else lane.lane.title
