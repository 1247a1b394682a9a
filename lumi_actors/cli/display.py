"""Writing to the terminal's streams, and showing a task on them as JSON or otherwise."""

import json
import os
import sys

import msgspec

from lumi_actors.messages.events import Event, Question, Result
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.text import printable


class Display:
    def start(self, state: TaskState, can_ask: bool) -> None:
        """`state` is kept up to date by the caller."""

    def event(self, event: Event) -> None:
        raise NotImplementedError

    def step(self, lane: str, step: str) -> None:
        """What a lane is doing just now."""

    def pose(self, question: Question) -> None:
        """Shows a question, and leaves the terminal to the person until `resume`."""
        from lumi_actors.cli.questions import posed  # most programs never need rich
        from lumi_actors.cli.styles import console

        terminal = console(stderr=True)
        terminal.print(posed(question, terminal))

    def resume(self) -> None:
        pass

    def finish(self, result: Result) -> None:
        self.event(result)


class JsonDisplay(Display):
    def event(self, event: Event) -> None:
        write_json(event)


def write_json(value: object, indent: int | None = None) -> None:
    """All ASCII, so that no terminal obeys it and no reader finds a line break in it."""
    write(json.dumps(msgspec.to_builtins(value), indent=indent).encode() + b"\n")


def write_line(text: str) -> None:
    write(f"{printable(text)}\n".encode())


def write_aside(text: str) -> None:
    """On standard error, so that it stays out of what a program reads."""
    print(printable(text), file=sys.stderr, flush=True)


def write(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        drop_output()


def drop_output() -> None:
    """The reader has gone, as `head` does. That is no reason to stop the work."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
