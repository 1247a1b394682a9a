"""The front end of `run` and its kin: a display, and a keyboard if a person is there."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar

import uvloop

from lumi_actors.cli import keyboard
from lumi_actors.cli.display import Display
from lumi_actors.engine.frontend import Frontend
from lumi_actors.engine.session import EngineSession
from lumi_actors.engine.supervisors import supervisor_of_command
from lumi_actors.messages.events import Answer, Event, Question, Result
from lumi_actors.messages.places import Places
from lumi_actors.messages.run_spec import FrontendAbilities, RunSpec
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.tasks import Task

T = TypeVar("T")

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Terminal(Frontend):
    def __init__(self, make_display: Callable[[], Display], keys: int | None) -> None:
        """The display is made once the run has begun, so that the run need not wait for it."""
        self.abilities = FrontendAbilities(can_ask=keys is not None)
        self._make_display = make_display
        self._keys = keys
        self._asking = asyncio.Lock()

    async def run_began(self, spec: RunSpec, state: TaskState) -> None:
        self._display = self._make_display()
        self._display.start(state, can_ask=self._keys is not None)

    async def show_event(self, event: Event) -> None:
        self._display.event(event)

    async def show_step(self, lane: str, step: str) -> None:
        self._display.step(lane, step)

    async def ask(self, question: Question) -> Answer | None:
        async with self._asking:
            if self._keys is None:
                return None
            keyboard.drop_type_ahead(self._keys)
            self._display.pose(question)
            try:
                answer = await keyboard.answer(self._keys, question)
            finally:
                self._display.resume()
            if answer is None:
                self._keys = None
            return answer

    async def run_ended(self, result: Result) -> None:
        self._display.finish(result)


def in_session(
    places: Places, task: Task, frontend: Frontend, work: Callable[[EngineSession], Awaitable[T]]
) -> T:
    """For a command that has started no thread and made no request. A signal interrupts it."""
    signals = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]

    async def attend() -> T:
        async with session:
            for number in signals:
                asyncio.get_running_loop().add_signal_handler(number, session.interrupt)
            working = work(session)
            if early_signals:
                session.interrupt()
            return await working

    early_signals: list[int] = []
    for number in signals:
        signal.signal(number, lambda number, _: early_signals.append(number))
    session = EngineSession(places, task, frontend, supervisor_of_command())
    return uvloop.run(attend())
