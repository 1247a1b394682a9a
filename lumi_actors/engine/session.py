"""One conversation with one task, for `run`, `chat`, `serve` and Python alike.

A session has many runs, one at a time. It owns what a person expects to stay: background jobs, MCP
servers, the browser and answers of "always". A run owns its lanes, leases and locks, so an idle
session stands in nobody's way.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Self

from msgspec.structs import replace

from lumi_actors.engine import cleanup, stored
from lumi_actors.engine.frontend import Frontend
from lumi_actors.engine.message_queue import MessageQueue, PlannedRun, planned_runs
from lumi_actors.engine.orders import is_command, order_for, stopping
from lumi_actors.engine.preparing import Surroundings, prepared
from lumi_actors.engine.processes import SessionProcesses
from lumi_actors.engine.supervisors import SpawnedSupervisor, Supervisor
from lumi_actors.messages.background import BackgroundJob
from lumi_actors.messages.conversation import Image
from lumi_actors.messages.coordinator import Steer, StopForUser
from lumi_actors.messages.customization import McpServer
from lumi_actors.messages.errors import BadUsage, Failed, LumiError
from lumi_actors.messages.events import MessageQueued, Question, Result
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.options import Options
from lumi_actors.messages.orders import Order, Resume, Start
from lumi_actors.messages.places import Places
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.tasks import Task


class Session:
    def __init__(
        self,
        places: Places,
        task: Task,
        frontend: Frontend,
        supervisor: Supervisor | None = None,
        start_supervisor: Callable[[], Supervisor] = SpawnedSupervisor,
    ) -> None:
        """The task may be a stored one, or one that its first run will store.

        `supervisor` is one that has been started already.
        """
        self.places = places
        self.task = task
        self._reading = stored.Reading(TaskState())
        self.servers: Mapping[str, McpServer] = {}  # that an editor offers
        self.turn = asyncio.Lock()  # held for a run, or to keep one from starting
        self._frontend = frontend
        self._start_supervisor = start_supervisor
        self._processes = SessionProcesses(supervisor, frontend) if supervisor else None
        self._queue = MessageQueue(places, task.id)
        self._queueing = asyncio.Lock()  # so that messages keep their order
        self._interrupted = asyncio.Event()
        self._granted: list[Question] = []  # answered "always", which no restore takes back
        self._is_closed = False
        self._has_ended = False  # once what was sent before `close` has had its turn

    async def __aenter__(self) -> Self:
        """Starts the supervisor, so that it is ready by the time a message has been typed."""
        self.reload()
        await self._usable_processes()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def options(self) -> Options:
        """Of the next run."""
        return self.task.options

    @options.setter
    def options(self, options: Options) -> None:
        self.task = replace(self.task, options=options)

    @property
    def state(self) -> TaskState:
        """As of the latest event of the session's latest run, or of `reload`."""
        return self._reading.state

    @property
    def has_begun(self) -> bool:
        return bool(self.state.runs)

    @property
    def is_busy(self) -> bool:
        return self.turn.locked()

    def reload(self) -> None:
        """Reads the task anew: a restore or another terminal may have changed it."""
        reading = stored.read_task(self.places, self.task.id)
        if self.has_begun and not reading.seq:
            raise BadUsage(f"task {self.task.id} has been deleted; start a new one")
        self._reading = reading

    def queued_messages(self) -> list[MessageQueued]:
        return self._queue.waiting()

    def send(
        self, text: str, images: tuple[Image, ...] = (), *, outlives_caller: bool = True
    ) -> Coroutine[Any, Any, Result | None]:
        """Ends once the agent has dealt with it, or with None if an interrupt withdrew it.

        An interrupt counts from this call on, even if its coroutine has yet to start. If it
        `outlives_caller` and is cancelled while it waits, it goes with the next message.
        """
        return self._send(text, images, outlives_caller, self._interrupted)

    def carry_out(self, order: Order) -> Coroutine[Any, Any, Result]:
        """For an order that is no typed message, such as a job."""
        return self._carry_out(order, self._interrupted)

    async def steer(self, text: str, lane: str = ROOT) -> None:
        """The lane reads it before its next step. `Failed` means that it was not sent."""
        if self._processes is None:
            raise Failed("the task is not running")
        await self._processes.ask_run(Steer(lane, text))

    async def stop_lane(self, lane: str) -> None:
        """Whether or not the task is running."""
        if self._processes and self._processes.has_a_run:
            await self._processes.ask_run(StopForUser(lane))
            return
        if self.is_busy:
            raise Failed("the task is just beginning or ending; try again")
        self.reload()
        order = stopping(self.state, lane)
        result = await self.carry_out(order)
        if not self.state[order.lane].is_stopped:
            raise Failed(result.summary)

    def interrupt(self) -> None:
        """Stops the run that is under way, and withdraws the messages that wait for it."""
        self._interrupted.set()
        self._interrupted = asyncio.Event()

    async def jobs(self) -> list[BackgroundJob]:
        """The root agent's that are running."""
        return await self._processes.jobs() if self._processes else []

    async def stop_job(self, number: int) -> None:
        if self._processes is None:
            raise BadUsage(f"no job {number} is running")
        await self._processes.stop_job(number)

    async def free_unused_processes(self) -> None:
        """If it is idle and they keep nothing. The next message starts others."""
        if self._processes and not self.is_busy and not self._processes.keep_something:
            await self._end_processes()

    async def close(self) -> None:
        """Ends all that it started. Messages that wait stay in the journal."""
        self._is_closed = True
        self._interrupted.set()
        await asyncio.shield(self._close_in_turn())

    async def _close_in_turn(self) -> None:
        async with self.turn:
            self._has_ended = True
            await self._end_processes()
            await self._frontend.session_ended()

    async def _send(
        self,
        text: str,
        images: tuple[Image, ...],
        outlives_caller: bool,
        interrupted: asyncio.Event,
    ) -> Result | None:
        queued = None
        try:
            async with self._queueing:
                was_busy = self.is_busy
                if was_busy and not is_command(text):
                    adding = asyncio.create_task(asyncio.to_thread(self._queue.add, text, images))
                    try:
                        await asyncio.shield(adding)
                    finally:  # no cancel stops the thread
                        queued = await adding
            async with self.turn:
                if interrupted.is_set():
                    await self._withdraw(queued)
                    return None
                await asyncio.to_thread(self.reload)
                order = await asyncio.to_thread(self._order_for, text, images, was_busy)
                result = await self._run_after_left_overs(order, queued, interrupted)
                return await self._follow_up(result, interrupted)
        except asyncio.CancelledError:
            if not outlives_caller:
                await self._withdraw(queued)
            raise
        except LumiError:
            await self._withdraw(queued)
            raise
        finally:
            if queued:
                self._queue.disown(queued)

    async def _carry_out(self, order: Order, interrupted: asyncio.Event) -> Result:
        async with self.turn:
            await asyncio.to_thread(self.reload)
            return await self._run_after_left_overs(order, None, interrupted)

    def _order_for(self, text: str, images: tuple[Image, ...], was_queued: bool) -> Order:
        order = order_for(self.places, self.task.id, self.state, text, images)
        if was_queued and isinstance(order, Resume):
            return replace(order, was_queued=True, changes_course=False)
        return order

    async def _run_after_left_overs(
        self, order: Order, queued: MessageQueued | None, interrupted: asyncio.Event
    ) -> Result:
        left_over = await asyncio.to_thread(self._queue.left_over)
        first, *later = planned_runs(order, queued, left_over, self.state)
        result = await self._run(first, interrupted)
        for planned in later:
            if not interrupted.is_set():
                result = await self._run(planned, interrupted)
        return result

    async def _follow_up(self, result: Result, interrupted: asyncio.Event) -> Result:
        while not interrupted.is_set():
            asking = asyncio.create_task(self._frontend.follow_up(result))
            await _either(asking, interrupted)
            text = None if interrupted.is_set() else asking.result()
            if not text:
                break
            order = await asyncio.to_thread(self._order_for, text, (), False)
            result = await self._run(PlannedRun(order), interrupted)
        return result

    async def _run(self, planned: PlannedRun, interrupted: asyncio.Event) -> Result:
        """A caller that is cancelled interrupts the run, and waits for its end."""
        run = asyncio.create_task(self._run_to_its_end(planned, interrupted))
        try:
            return await asyncio.shield(run)
        except asyncio.CancelledError:
            self.interrupt()
            await asyncio.gather(asyncio.shield(run), return_exceptions=True)
            raise

    async def _run_to_its_end(self, planned: PlannedRun, interrupted: asyncio.Event) -> Result:
        if self._has_ended:
            raise BadUsage("the session has been closed")
        if isinstance(planned.order, Start):
            self.task = replace(self.task, began=time.time())
        self.options = self._with_grants(self._frontend.options_for_run(self.options, self.state))
        asked_mode = self.options.mode
        limits = cleanup.storage_settings(self.places)
        processes = await self._usable_processes()
        surroundings = Surroundings(
            places=self.places,
            abilities=self._frontend.abilities,
            servers=self.servers,
            sockets=processes.sockets,
            port=processes.port,
        )
        preparing = prepared(surroundings, self.task, self._reading, planned)
        with contextlib.ExitStack() as held:
            run = await asyncio.to_thread(held.enter_context, preparing)
            self._reading = stored.Reading(run.state)
            if run.spec.options.mode != asked_mode:  # as /replan does
                self.options = replace(self.options, mode=run.spec.options.mode)
            await self._frontend.run_began(run.spec, run.state)
            answered_before = set(run.state.answers)
            result = await processes.run(run, interrupted)
        for question, answer in self.state.answers.items():
            if answer.choice == "always" and question not in answered_before:
                self._granted.append(question)
        self.options = self._with_grants(self.options)
        await self._frontend.run_ended(result)
        if result.status != "interrupted":
            await _either(cleanup.sweep_in_background(self.places, limits), interrupted)
        return result

    def _with_grants(self, options: Options) -> Options:
        for question in self._granted:
            options = question.granted(options)
        return options

    async def _withdraw(self, queued: MessageQueued | None) -> None:
        if queued and not self._is_closed:
            await asyncio.to_thread(self._queue.withdraw, queued)

    async def _usable_processes(self) -> SessionProcesses:
        if self._processes and not self._processes.are_usable:
            await self._end_processes()
        if self._processes is None:
            self._processes = SessionProcesses(self._start_supervisor(), self._frontend)
        return self._processes

    async def _end_processes(self) -> None:
        processes = self._processes
        self._processes = None
        if processes:
            await processes.close()


async def _either(work: "asyncio.Future[Any]", interrupted: asyncio.Event) -> None:
    waiting = asyncio.create_task(interrupted.wait())
    try:
        await asyncio.wait([work, waiting], return_when=asyncio.FIRST_COMPLETED)
    finally:
        waiting.cancel()
        work.cancel()
