"""The attendant on a terminal."""

import asyncio
import signal
import socket

from lumi_actors.cli import keyboard
from lumi_actors.cli.display import Display
from lumi_actors.engine.attendant import Attendant
from lumi_actors.messages import frontend
from lumi_actors.messages.events import Answer, Event, Result
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.task_state import TaskState
from lumi_actors.runtime.actor import handles

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Terminal(Attendant):
    def __init__(self, spec: RunSpec, state: TaskState, display: Display, keys: int | None) -> None:
        super().__init__(spec, state)
        self._display = display
        self._keys = keys
        self._asking = asyncio.Lock()

    async def watch(self, lifeline: socket.socket, signals: list[int]) -> Result:
        """`signals` has those that came early, and gets those that come now."""

        def interrupt(number: int) -> None:
            signals.append(number)
            self.interrupted.set()

        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, interrupt, number)
        if signals:
            self.interrupted.set()
        self._display.start(self.state, can_ask=self._keys is not None)
        result = await self.attend(lifeline)
        self._display.finish(result)
        return result

    async def notice(self, event: Event) -> None:
        self._display.event(event)

    @handles
    async def show_step(self, request: frontend.ShowStep) -> None:
        self._display.step(request.lane, request.step)

    @handles
    async def show_words(self, request: frontend.ShowWords) -> None:
        self._display.words(request)

    @handles
    async def prompt(self, request: frontend.Prompt) -> Answer | None:
        async with self._asking:
            if self._keys is None:
                return None
            keyboard.drop_type_ahead(self._keys)
            self._display.pose(request.question)
            try:
                answer = await keyboard.answer(self._keys, request.question)
                if not answer:
                    self._keys = None
                return answer
            finally:
                self._display.resume()
