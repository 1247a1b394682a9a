"""Moves the task through its life cycle: each step is stored before anyone is told of it."""

import asyncio
import contextlib

from lumi_actors.coordinator.lifecycle import TERMINAL, Intent, advance, decision_id
from lumi_actors.messages.governance import Acquire, Claim, Lease, Release
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.places import Places
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.runtime.thread_actor import ThreadActor, on_thread
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.db.lifecycle import Lifecycle, LifecycleStore, completion_resource


class LifecycleActor(ThreadActor):
    def __init__(self, store: LifecycleStore, task: str) -> None:
        super().__init__()
        self._store = store
        self._task = task

    @on_thread
    def swap(self, old: Lifecycle, new: Lifecycle, intent: Intent) -> None:
        self._store.swap(self._task, old, new, intent)

    @on_thread
    def complete(self, old: Lifecycle, new: Lifecycle, decision: str, lease: Lease) -> None:
        self._store.complete(self._task, old, new, decision, lease)


class LifecycleManager:
    def __init__(self, spec: RunSpec, mailbox: Mailbox) -> None:
        self._task = spec.task
        self._mailbox = mailbox
        store = LifecycleStore(connect(spec.places.database))
        self.current = store.of(spec.task)
        self._store = LifecycleActor(store, spec.task)
        self._turn = asyncio.Lock()

    async def begin_run(self) -> None:
        if self.current.is_cancelling:  # the last run died before it could settle
            await self._step("cancel")
        if self.current.state != "active":
            await self._step("activate")

    async def request_cancel(self) -> None:
        async with self._turn:
            if self.current.state not in TERMINAL and not self.current.is_cancelling:
                await self._step("request_cancel")

    async def settle(self, intent: Intent, checkpoint: int | None, has_live_lanes: bool) -> bool:
        """Returns False if a request to cancel came first. A repeat changes nothing."""
        async with self._turn:
            if self.current.state == "active":
                if self.current.is_cancelling:
                    await self._step("cancel")
                elif intent == "complete":
                    await self._complete(checkpoint, has_live_lanes)
                else:
                    await self._step(intent)
            return self.current.state != "cancelled"

    async def _complete(self, checkpoint: int | None, has_live_lanes: bool) -> None:
        task = self._task
        old = self.current
        new = advance(old, "complete", has_live_lanes)
        decision = decision_id(task, old, checkpoint, new.state)
        lease = await self._mailbox.ask(Acquire(ROOT, Claim(names=(completion_resource(task),))))
        try:
            await self._store.complete(old, new, decision, lease)
            self.current = new
        finally:
            await self._mailbox.ask(Release(lease))

    async def _step(self, intent: Intent) -> None:
        old = self.current
        new = advance(self.current, intent)
        await self._store.swap(old, new, intent)
        self.current = new


def reopen(places: Places, task: str) -> None:
    """An ended task whose conversation has gone back waits to be resumed."""
    with contextlib.closing(connect(places.database)) as database:
        store = LifecycleStore(database)
        if store.of(task).state not in TERMINAL:
            return
        intents: tuple[Intent, ...] = ("activate", "suspend")
        for intent in intents:
            old = store.of(task)
            store.swap(task, old, advance(old, intent), intent)
