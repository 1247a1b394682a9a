"""One message and what comes of it."""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Awaitable, Generator
from typing import Any

from lumi_actors.messages.events import Event, Result

# Set for all that a turn does, so that a run knows whose it is.
current_turn = contextvars.ContextVar["Turn"]("current_turn")


class Turn:
    """Iterate over it for its events, of which the last is the result; or await the result.

    It goes on whether or not anyone listens. Cancelling whoever waits for it interrupts it, or
    withdraws it if it has yet to begin.
    """

    def __init__(self, work: Awaitable[Result]) -> None:
        self._events = asyncio.Queue[Event | None]()  # None is the end
        self._error: Exception | None = None
        self._has_begun = asyncio.Event()  # or never will
        self._task = asyncio.create_task(self._carry_out(work))
        self._task.add_done_callback(lambda _: self._events.put_nowait(None))
        self._task.add_done_callback(lambda _: self._has_begun.set())

    def __await__(self) -> Generator[Any, None, Result]:
        return self._task.__await__()

    async def __aiter__(self) -> AsyncIterator[Event]:
        while not (self._task.done() and self._events.empty()):
            try:
                event = await self._events.get()
            except asyncio.CancelledError:
                self._task.cancel()
                raise
            if event is not None:
                yield event
        yield self._task.result()

    @property
    def is_over(self) -> bool:
        return self._task.done()

    async def until_begun(self) -> None:
        await self._has_begun.wait()

    def add(self, event: Event) -> None:
        self._has_begun.set()
        self._events.put_nowait(event)

    def fail(self, error: Exception) -> None:
        """It is raised once the run has ended."""
        self._error = self._error or error

    async def _carry_out(self, work: Awaitable[Result]) -> Result:
        current_turn.set(self)
        result = await work
        if self._error:
            raise self._error
        return result
