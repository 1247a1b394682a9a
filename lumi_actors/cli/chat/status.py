"""The rows around the live prompt: what the agent is doing, and what it has cost."""

import time
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from lumi_actors.cli.chat.screen import Screen
from lumi_actors.cli.styles import count, text
from lumi_actors.messages.conversation import Usage
from lumi_actors.messages.text import counted, one_line

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_ROWS_FOR_THE_PROMPT = 10
_WAITING_SHOWN = 3


def run_rows(screen: Screen, console: Console) -> list[Text]:
    """Never more than fit: what scrolls off the screen could not be erased."""
    board = screen.board
    room = max(2, console.height - _ROWS_FOR_THE_PROMPT)
    if screen.is_asking:  # leave the question in sight
        room = min(room, 4)
    if board.has_live_lanes:
        rows = [Text(), board.table(console.width, room)]
    else:
        rows = screen.reply.preview(room)
    if screen.is_asking:
        return [*rows, Text()]
    return [*rows, Text(), busy_row(board.activity, board.elapsed, console.width)]


def busy_row(activity: str, elapsed: str, width: int) -> Text:
    frame = _SPINNER[int(time.monotonic() * 10) % len(_SPINNER)]
    ending = Text(f" ({elapsed}, Esc interrupts)" if elapsed else " (Esc interrupts)", "dim")
    doing = text(one_line(activity, 200))
    doing.truncate(max(10, width - ending.cell_len - 3), overflow="ellipsis")
    return Text.assemble((f"{frame} ", "cyan"), doing, ending)


def waiting_rows(messages: Sequence[str], is_busy: bool, width: int) -> list[Text]:
    label = "Waiting to be read" if is_busy else "Goes with your next message, or /resume"
    rows = [text(f"↳ {label}: {one_line(each, 200)}", "yellow") for each in messages]
    for row in rows:
        row.truncate(width - 1, overflow="ellipsis")
    if len(rows) > _WAITING_SHOWN:
        rows[_WAITING_SHOWN:] = [Text(f"  and {len(rows) - _WAITING_SHOWN} more", "yellow")]
    return rows


def status_line(mode: str, model: str, usage: Usage, jobs: int) -> Text:
    parts = [mode, one_line(model, 40)]
    if usage.tokens:
        parts.append(f"{count(usage.tokens)} tokens")
    if usage.cost is not None:
        parts.append(f"${usage.cost:.2f}" if usage.cost >= 0.1 else f"${usage.cost:.4f}")
    if jobs:
        parts.append(counted(jobs, "job"))
    return text(" · ".join(parts), "dim")
