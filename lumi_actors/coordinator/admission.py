"""When a lane may call its model: budgets, and what all lanes of one provider share."""

import asyncio
import time

from lumi_actors.coordinator.state import TaskState
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.options import Options


class Admission:
    def __init__(self, options: Options, state: TaskState) -> None:
        self._options, self._state = options, state
        self._paused_until: dict[str, float] = {}
        self._shunned: dict[str, str] = {}

    def pause(self, endpoint: str, seconds: float) -> None:
        until = time.monotonic() + seconds
        self._paused_until[endpoint] = max(until, self._paused_until.get(endpoint, 0))

    def shun(self, endpoint: str, reason: str) -> None:
        self._shunned[endpoint] = reason

    async def admit(self, lane: str, endpoint: str) -> None:
        while (wait := self._paused_until.get(endpoint, 0) - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        if endpoint in self._shunned:
            raise Failed(self._shunned[endpoint])
        if self._state.lanes[lane].turns >= (turns := self._options.max_turns):
            raise Failed(f"Out of turns ({turns}). Resume with a larger --max-turns to go on.")
        if (tokens := self._options.max_tokens) and self._state.usage.tokens >= tokens:
            raise Failed(f"Out of tokens ({tokens:,}). Resume with a larger --max-tokens to go on.")
