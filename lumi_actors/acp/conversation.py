"""One of the editor's sessions. It is a task, and each prompt is one run of it."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from lumi_actors.acp.client import Client, Json
from lumi_actors.acp.feed import Feed
from lumi_actors.acp.preferences import Preferences
from lumi_actors.acp.prompts import message_of
from lumi_actors.acp.relay import Relay
from lumi_actors.acp.updates import text_content
from lumi_actors.engine import cleanup, launch, stored
from lumi_actors.engine.failures import FAILURES
from lumi_actors.engine.images import saved
from lumi_actors.engine.orders import GO_AHEAD, order_for
from lumi_actors.engine.suggestions import slash_commands
from lumi_actors.engine.wiring import Spare
from lumi_actors.lanes.lane_context import window_of
from lumi_actors.messages.coordinator import StopForUser
from lumi_actors.messages.customization import McpServer
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.events import Result
from lumi_actors.messages.jobs import ROOT, Lane
from lumi_actors.messages.options import Options
from lumi_actors.messages.orders import Order, Resume
from lumi_actors.messages.places import Places
from lumi_actors.messages.request import Request, T
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.text import plain
from lumi_actors.providers.catalog import DEFAULT_WINDOW, endpoint

MODES = {"act": "Edits files and runs commands", "plan": "Only reads, and proposes a plan"}


class Conversation:
    def __init__(
        self, places: Places, client: Client, preferences: Preferences, spare: Callable[[], Spare]
    ) -> None:
        self.places = places
        self.client = client
        self.id = client.session
        self._preferences = preferences
        self._spare = spare
        self.mode: str = preferences.options(places).mode
        self.servers: dict[str, McpServer] = {}  # that the editor offers
        self.busy = asyncio.Lock()
        self._feed = Feed(places, client)
        self._relay: Relay | None = None
        self._max_turns = 0
        self._runs_ended = 0
        self._cancelled = asyncio.Event()

    @property
    def modes(self) -> Json:
        listed = [{"id": id, "name": id.title(), "description": text} for id, text in MODES.items()]
        return {"currentModeId": self.mode, "availableModes": listed}

    async def announce_commands(self) -> None:
        with contextlib.suppress(*FAILURES):  # the first prompt will tell of it
            listed = [
                {"name": name[1:], "description": text, "input": {"hint": hint} if hint else None}
                for name, text, hint in await asyncio.to_thread(slash_commands, self.places)
            ]
            update = {"sessionUpdate": "available_commands_update", "availableCommands": listed}
            await self._feed.send([update])

    async def load(self, is_silent: bool = False) -> str:
        """Returns the task's status."""
        task = stored.find_task(self.places, self.id)
        self._feed = Feed(self.places, self.client)
        self._feed.window = self._window(task.options)
        await self._feed.replay(is_silent)
        result = self._feed.state.result
        if result:
            return result.status
        await self._feed.cut_off()
        return "interrupted"

    async def prompt(self, blocks: Sequence[object]) -> Result | None:
        """None if it was cancelled."""
        (text, images) = message_of(blocks, self.client.cwd)
        cancelled = self._cancelled
        runs_before = self._runs_ended
        async with self.busy:
            result = None
            was_queued = self._runs_ended != runs_before
            while text and not cancelled.is_set():
                result = await self._turn(text, images, cancelled, was_queued)
                text = await self._after_a_plan(result, cancelled)
                images = []
        return None if cancelled.is_set() else result

    def cancel(self) -> None:
        """The prompt that is under way, and any that wait for it."""
        self._cancelled.set()
        self._cancelled = asyncio.Event()

    def has_run_out_of_turns(self) -> bool:
        root = self._feed.state.lanes.get(ROOT)
        return bool(root and root.cause == "budget" and root.turns >= self._max_turns)

    async def ask(self, request: Request[T]) -> T:
        """Of the run that is under way."""
        if not self._relay:
            raise Failed("the task is not running")
        return await self._relay.ask_while_running(request)

    async def stop_lane(self, lane: str) -> None:
        if self._relay:
            await self.ask(StopForUser(lane))
        elif self.busy.locked():
            raise Failed("the task is just beginning or ending; try again")
        else:
            async with self.busy:
                await self._turn(f"/stop {lane}", [], self._cancelled)

    async def _turn(
        self,
        text: str,
        images: list[tuple[bytes, str]],
        cancelled: asyncio.Event,
        was_queued: bool = False,
    ) -> Result:
        with contextlib.ExitStack() as held:
            task, order = await asyncio.to_thread(self._prepare, text, images)
            if isinstance(order, Resume):
                order = replace(order, was_queued=was_queued)
            opening = launch.opened(self.places, task, order, self.client.front, self.servers)
            run = await asyncio.to_thread(held.enter_context, opening)
            if run.spec.options.mode != task.options.mode:
                await self._switch(run.spec.options.mode)
            await self._feed.catch_up(is_replay=True)  # with what the command line has added
            self._feed.window = self._window(task.options)
            self._max_turns = task.options.max_turns
            result = await self._attend(run, cancelled)
        if result.status != "interrupted":
            limits = cleanup.with_variables(self._preferences.settings(self.places).storage)
            await asyncio.to_thread(cleanup.sweep_after_run, self.places, limits)
        return result

    def _prepare(self, text: str, images: list[tuple[bytes, str]]) -> tuple[Task, Order]:
        places = self.places
        task = next((task for task in stored.all_tasks(places) if task.id == self.id), None)
        state = stored.state_of(places, self.id) if task else TaskState()
        if task:
            options = self._preferences.renewed(places, self.mode, task.options, state)
            task = replace(task, options=options)
        else:
            task = Task(self.id, time.time(), self._preferences.options(places, self.mode))
        return task, order_for(places, self.id, state, text, saved(places, task, images))

    async def _attend(self, run: launch.Run, cancelled: asyncio.Event) -> Result:
        feed = self._feed
        spare = self._spare()
        relay = self._relay = Relay(run, self.client, feed, self._approved)
        relay.interrupted = cancelled
        try:
            await asyncio.to_thread(spare.start, run.spec, run.schemes, run.locks)
            result = await relay.attend(spare.lifeline)
        finally:
            self._relay = None
            self._runs_ended += 1
            await asyncio.to_thread(spare.end)
            await relay.release_terminals()
        await feed.catch_up()
        if feed.state.result != result:  # the actors could not journal it
            await feed.cut_off()
            await feed.send(feed.updates.closing(feed.seq + 1, result))
        return result

    async def _after_a_plan(self, result: Result, cancelled: asyncio.Event) -> str:
        """What the model is to be told next, if anything."""
        if result.status != "completed" or self._feed.updates.last_tool != "plan_mode_respond":
            return ""
        call = {
            "toolCallId": f"plan {self._feed.seq}",
            "title": "Carry out this plan?",
            "kind": "switch_mode",
            "content": [] if self.client.front.is_extended else [text_content(result.summary)],
        }
        options = {"yes": "Switch to Act, and go ahead", "no": "Keep planning"}
        asking = asyncio.create_task(self.client.permission(call, options))
        waiting = asyncio.create_task(cancelled.wait())
        await asyncio.wait([asking, waiting], return_when=asyncio.FIRST_COMPLETED)
        waiting.cancel()
        if asking.cancel() or cancelled.is_set():
            return ""
        choice, added = asking.result()
        if choice != "yes":
            return plain(str(added.get("feedback") or "")).strip()
        await self._switch("act")
        return GO_AHEAD

    async def _switch(self, mode: str) -> None:
        self.mode = mode
        await self._feed.send([{"sessionUpdate": "current_mode_update", "currentModeId": mode}])

    def _approved(self) -> tuple[str, ...]:
        return tuple(self._preferences.editor.get("approve", ()))

    def _window(self, options: Options) -> int:
        try:
            root = Lane(id=ROOT)
            return window_of(options, root, endpoint(options, root, self.places.home))
        except BadUsage:  # an old task can be read without its key
            return DEFAULT_WINDOW
