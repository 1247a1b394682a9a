"""A lane that repairs a file keeps its turn there, so that it does not have to repair it twice.

A turn only orders the lanes of one run, and grants nothing: a lease still guards every write.
"""

import asyncio
import contextlib
import time
from collections.abc import Collection
from typing import NamedTuple

from lumi_actors.messages.governance import Merge

TURN_SECONDS = 300  # then a lane that is stuck no longer holds up the others


class _Turn(NamedTuple):
    paths: frozenset[str]
    lapses: float


class RepairTurns:
    def __init__(self) -> None:
        self._turns: dict[str, _Turn] = {}
        self._ended = asyncio.Event()

    def take(self, lane: str, paths: Collection[str]) -> None:
        """Adds to any that the lane has, and starts their time anew."""
        held = self._turns[lane].paths if lane in self._turns else frozenset()
        if held or paths:
            self._turns[lane] = _Turn(held.union(paths), time.monotonic() + TURN_SECONDS)

    def end(self, lane: str) -> None:
        if self._turns.pop(lane, None):
            self._ended.set()
            self._ended = asyncio.Event()

    def ahead_of(self, request: Merge, paths: Collection[str]) -> str | None:
        """A lane that holds a turn or a lease waits for none, or two could wait for each other."""
        now = time.monotonic()
        live = {lane: turn for lane, turn in self._turns.items() if turn.lapses > now}
        if request.lane.id in live or request.lease or request.on_users_word:
            return None
        return next((lane for lane, turn in live.items() if not turn.paths.isdisjoint(paths)), None)

    async def wait_for(self, lane: str) -> None:
        """Until this lane's turn, or any other, has ended."""
        if lane in self._turns:
            with contextlib.suppress(TimeoutError):
                left = self._turns[lane].lapses - time.monotonic()
                await asyncio.wait_for(self._ended.wait(), left)
