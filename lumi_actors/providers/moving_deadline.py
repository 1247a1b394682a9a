"""A time-out that can be put off for each piece of a stream, at next to no cost."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator


class MovingDeadline:
    """Setting a timer costs more than reading a piece, so one that is too early is left to fire."""

    def __init__(self, timeout: asyncio.Timeout) -> None:
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._due = math.inf
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf

    def move_to(self, due: float) -> None:
        """By the event loop's clock."""
        self._due = due
        if due < self._timer_due:
            self._set_timer()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _set_timer(self) -> None:
        self.cancel()
        self._timer_due = self._due
        self._timer = self._loop.call_at(self._due, self._fire)

    def _fire(self) -> None:
        if self._due > self._timer_due:
            self._set_timer()
        else:
            self._timer_due = -math.inf  # it has passed, and moves no more
            self._timeout.reschedule(self._due)


@contextlib.asynccontextmanager
async def moving_deadline() -> AsyncIterator[MovingDeadline]:
    """Raises `TimeoutError` when it passes."""
    async with asyncio.timeout(None) as timeout:
        deadline = MovingDeadline(timeout)
        try:
            yield deadline
        finally:
            deadline.cancel()
