"""Turning text from models, tools and files into styled text that a terminal cannot obey."""

from typing import IO

from rich.console import Console
from rich.text import Text

from lumi_actors.cli.display import drop_output
from lumi_actors.messages.text import printable

STATUS = {
    "queued": "dim",
    "running": "cyan",
    "waiting": "yellow",
    "interrupted": "yellow",
    "completed": "green",
    "failed": "red",
    "skipped": "dim",
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        drop_output()


def console(stderr: bool = False, file: IO[str] | None = None) -> Console:
    return _Console(
        stderr=stderr, file=file, soft_wrap=True, markup=False, highlight=False, emoji=False
    )


def text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)


def count(number: int) -> str:
    if number >= 1_000_000:
        return f"{number / 1e6:.1f}M"
    return f"{number / 1e3:.1f}k" if number >= 1000 else str(number)


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes else f"{seconds:.1f}s"
