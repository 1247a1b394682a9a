"""The actor that stays with the person for one run. It shows and asks, and decides nothing."""

import asyncio
import socket
from typing import Any

from lumi_actors.messages import frontend
from lumi_actors.messages.coordinator import Interrupt
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.events import Event, Result, TaskStatus
from lumi_actors.messages.hooks import CANCEL_HOOK_SECONDS
from lumi_actors.messages.request import Request, T
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.task_state import TaskState
from lumi_actors.runtime.actor import Actor, handles

STOP_SECONDS = 0.7  # for the actors to say how they ended, after an interrupt


class Attendant(Actor):
    name = "frontend"

    def __init__(self, spec: RunSpec, state: TaskState) -> None:
        super().__init__(spec)
        self.state = state
        self.interrupted = asyncio.Event()
        self._result = asyncio.Future[Result]()

    async def attend(self, lifeline: socket.socket) -> Result:
        loop = asyncio.get_running_loop()
        crashed = f"LUMI's processes ended unexpectedly; see {self.spec.log}, and resume."
        loop.add_reader(lifeline.fileno(), self._end_alone, "failed", crashed)
        serving = asyncio.create_task(self.run())
        try:
            return await self._result
        finally:
            loop.remove_reader(lifeline.fileno())
            serving.cancel()
            await asyncio.wait([serving])
            self.mailbox.close()

    async def work(self) -> None:
        await self.interrupted.wait()
        await self.mailbox.tell(Interrupt())
        has_hook = self.spec.custom.has_hook("TaskCancel")
        await asyncio.sleep(STOP_SECONDS + (CANCEL_HOOK_SECONDS if has_hook else 0))
        self._end_alone("interrupted", "Interrupted.")

    async def ask_while_running(self, request: Request[T]) -> T:
        reply = asyncio.create_task(self.mailbox.ask(request))
        either: list[asyncio.Future[Any]] = [reply, self._result]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if reply.cancel():
            raise Failed("the task ended before it answered")
        return reply.result()

    async def notice(self, event: Event) -> None:
        """Every event but the result."""
        raise NotImplementedError

    @handles
    async def show(self, request: frontend.Show) -> None:
        self.state.add(request.event)
        if not isinstance(request.event, Result):
            await self.notice(request.event)
        elif not self._result.done():
            self._result.set_result(request.event)

    def _end_alone(self, status: TaskStatus, summary: str) -> None:
        """The result as far as this process knows it, when the coordinator gives none."""
        if not self._result.done():
            for lane in self.state.lanes.values():
                if lane.is_live:
                    lane.status = "interrupted"
            self._result.set_result(self.state.conclude(self.spec.task, (status, summary)))
