"""The actor in the command's own process. It shows and asks, and decides nothing."""

import asyncio
import signal
import socket

from lumi_actors.cli import keyboard
from lumi_actors.cli.display import Display
from lumi_actors.coordinator.state import TaskState
from lumi_actors.messages import terminal
from lumi_actors.messages.coordinator import Interrupt
from lumi_actors.messages.events import Answer, Result, TaskStatus
from lumi_actors.messages.session import Session
from lumi_actors.runtime.actor import Actor, handles

STOP_SECONDS = 0.7  # for the actors to say how they ended, after an interrupt
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Terminal(Actor):
    name = "terminal"

    def __init__(
        self, session: Session, state: TaskState, display: Display, keys: int | None
    ) -> None:
        super().__init__(session)
        self._state, self._display, self._keys = state, display, keys
        self._result = asyncio.Future[Result]()
        self._asking = asyncio.Lock()
        self._interrupted = asyncio.Event()

    async def attend(self, lifeline: socket.socket, early_signals: list[int]) -> Result:
        loop = asyncio.get_running_loop()
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, self._interrupted.set)
        if early_signals:
            self._interrupted.set()
        crashed = f"LUMI's processes ended unexpectedly; see {self.session.log}, and resume."
        loop.add_reader(lifeline.fileno(), self._end_alone, "failed", crashed)
        self._display.start(self._state, can_ask=self._keys is not None)
        serving = asyncio.create_task(self.run())
        result = await self._result
        loop.remove_reader(lifeline.fileno())
        serving.cancel()
        await asyncio.wait([serving])
        self._display.finish(result)
        return result

    async def work(self) -> None:
        await self._interrupted.wait()
        await self.mailbox.tell(Interrupt())
        await asyncio.sleep(STOP_SECONDS)
        self._end_alone("interrupted", "Interrupted.")

    @handles
    async def show(self, request: terminal.Show) -> None:
        self._state.add(request.event)
        if not isinstance(request.event, Result):
            self._display.event(request.event)
        elif not self._result.done():
            self._result.set_result(request.event)

    @handles
    async def show_step(self, request: terminal.ShowStep) -> None:
        self._display.step(request.lane, request.step)

    @handles
    async def prompt(self, request: terminal.Prompt) -> Answer | None:
        async with self._asking:
            if self._keys is None:
                return None
            keyboard.drop_type_ahead(self._keys)
            self._display.pose(request.question)
            try:
                if not (answer := await keyboard.answer(self._keys, request.question)):
                    self._keys = None
                return answer
            finally:
                self._display.resume()

    def _end_alone(self, status: TaskStatus, summary: str) -> None:
        """The result as far as this process knows it, when the coordinator gives none."""
        if not self._result.done():
            for lane in self._state.lanes.values():
                if lane.status in ("queued", "running"):
                    lane.status = "interrupted"
            self._result.set_result(self._state.conclude(self.session.task, (status, summary)))
