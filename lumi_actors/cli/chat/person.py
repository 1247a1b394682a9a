"""The person's end of a chat, and its simpler form: one line at a time."""

import asyncio
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Protocol, TypeVar

from rich.console import Console

from lumi_actors.cli.chat.choices import Choice
from lumi_actors.cli.keyboard import drop_type_ahead
from lumi_actors.cli.styles import console, text
from lumi_actors.engine.typed_text import read_line

T = TypeVar("T")


class Person(Protocol):
    console: Console  # for the transcript
    can_answer: bool

    async def choose(self, choice: Choice[T], introduce: Callable[[], None]) -> T | None:
        """Calls `introduce` when its turn comes. None if it was dismissed, or nobody can answer."""

    def lend_terminal(self) -> AbstractAsyncContextManager[None]:
        """For a command that reads the keyboard. Only if the person can answer."""

    def echo(self, line: str) -> None:
        """Puts a line that was typed into the transcript."""

    def give_back(self, line: str) -> None:
        """Of a message that was not sent."""

    def complain(self, problem: str) -> None: ...


class LineReader:
    """For a pipe, a redirected output or a dumb terminal."""

    def __init__(self) -> None:
        self.console = console()
        self.can_answer = sys.stdin.isatty() and sys.stderr.isatty()
        self._errors = console(stderr=True)
        self._next_line: Future[str | None] | None = None
        self._one_question = asyncio.Lock()

    async def read(self) -> str | None:
        """None at the end of the input."""
        return await self._line("> ")

    async def choose(self, choice: Choice[T], introduce: Callable[[], None]) -> T | None:
        if not self.can_answer:
            return None
        async with self._one_question:
            drop_type_ahead(sys.stdin.fileno())
            introduce()
            while True:
                said = await self._line(f"{choice.hint}\n{choice.label}> ")
                if said is None:
                    return None
                meaning = choice.interpret(said) if said else None
                if meaning is not None:
                    return meaning

    def lend_terminal(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def echo(self, line: str) -> None:
        """A terminal has shown it already, and a script knows it."""

    def give_back(self, line: str) -> None:
        self.complain(f"this was not sent: {line}")

    def complain(self, problem: str) -> None:
        self._errors.print(text(f"lumi-swarm: {problem}"))

    async def _line(self, prompt: str) -> str | None:
        """If the wait is cancelled, the line goes to whoever reads next."""
        if self.can_answer:
            self._errors.print(text(prompt), end="")
        if self._next_line is None:
            self._next_line = Future()
            self._next_line.set_running_or_notify_cancel()
            # Not a pool's thread, which would have to end before the program could.
            threading.Thread(target=_read_into, args=(self._next_line,), daemon=True).start()
        try:
            return await asyncio.wrap_future(self._next_line)
        finally:
            if self._next_line.done():
                self._next_line = None


def _read_into(line: Future[str | None]) -> None:
    try:
        line.set_result(read_line(sys.stdin.buffer))
    except Exception as error:
        line.set_exception(error)
