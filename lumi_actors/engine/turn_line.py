"""The line of messages and commands that wait for a session's run to end."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator


class TurnLine:
    def __init__(self, run_lock: asyncio.Lock) -> None:
        self._run_lock = run_lock
        self._places: set[str] = set()
        self.has_next = asyncio.Event()

    @contextlib.asynccontextmanager
    async def turn(self, message: str | None) -> AsyncIterator[None]:
        """Holds the lock. `message` is the id of one that is queued, and so can be withdrawn."""
        place = message or os.urandom(8).hex()
        self._places.add(place)
        self.has_next.set()
        try:
            await self._run_lock.acquire()
        finally:
            self.leave(place)
        try:
            yield
        finally:
            self._run_lock.release()

    def leave(self, place: str) -> None:
        self._places.discard(place)
        if not self._places:
            self.has_next.clear()
