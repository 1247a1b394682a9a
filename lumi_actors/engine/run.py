"""One run, as the engine sees it: from the start of its processes to its result."""

import asyncio
import socket
from typing import Any

from lumi_actors.messages.coordinator import Interrupt
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.events import Event, Result, TaskStatus
from lumi_actors.messages.hooks import CANCEL_HOOK_SECONDS
from lumi_actors.messages.request import Request, T
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.task_state import TaskState
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.runtime.sockets import hang_up, until_closed

STOP_SECONDS = 0.7  # for the actors to say how they ended, after an interrupt


class Run:
    def __init__(self, spec: RunSpec, state: TaskState, mailbox: Mailbox) -> None:
        self._spec = spec
        self._state = state
        self._mailbox = mailbox
        self._result = asyncio.Future[Result]()
        self._has_started = asyncio.Event()  # in the journal

    def take_in(self, event: Event) -> bool:
        """Returns False for the result, which is shown once the processes have gone."""
        self._state.add(event)
        self._has_started.set()
        if isinstance(event, Result) and not self._result.done():
            self._result.set_result(event)
        return not isinstance(event, Result)

    async def until_it_ends(self, lifeline: socket.socket, interrupted: asyncio.Event) -> Result:
        with lifeline:
            gone = asyncio.create_task(until_closed(lifeline))
            crashed = f"LUMI's processes ended unexpectedly; see {self._spec.log}, and resume."
            gone.add_done_callback(lambda _: self._end_alone("failed", crashed))
            interrupting = asyncio.create_task(self._pass_on(interrupted))
            try:
                return await asyncio.shield(self._result)
            finally:
                interrupting.cancel()
                hang_up(lifeline)
                await gone

    async def ask(self, request: Request[T]) -> T:
        """Of the coordinator."""
        reply = asyncio.create_task(self._ask_once_started(request))
        try:
            either: list[asyncio.Future[Any]] = [reply, self._result]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not reply.done():
                raise Failed("the task ended before it answered")
            return reply.result()
        finally:
            reply.cancel()

    async def _ask_once_started(self, request: Request[T]) -> T:
        await self._has_started.wait()
        return await self._mailbox.ask(request)

    async def _pass_on(self, interrupted: asyncio.Event) -> None:
        await interrupted.wait()
        await self._mailbox.tell(Interrupt())
        has_hook = self._spec.custom.has_hook("TaskCancel")
        await asyncio.sleep(STOP_SECONDS + (CANCEL_HOOK_SECONDS if has_hook else 0))
        self._end_alone("interrupted", "Interrupted.")

    def _end_alone(self, status: TaskStatus, summary: str) -> None:
        """The result as far as this process knows it, when the coordinator gives none."""
        if self._result.done():
            return
        self._state.cut_off()
        self._result.set_result(self._state.conclude(self._spec.task, (status, summary)))
