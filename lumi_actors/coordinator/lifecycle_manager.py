"""Moves the task through its life cycle: each step is stored before anyone is told of it."""

import asyncio
import contextlib

from lumi_actors.coordinator.lifecycle import TERMINAL, Intent, advance, decision_id
from lumi_actors.messages.governance import Acquire, Claim, Release
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.places import Places
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.runtime.worker import Worker
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.db.lifecycle import LifecycleStore, completion_resource


class LifecycleManager:
    def __init__(self, spec: RunSpec, mailbox: Mailbox) -> None:
        self._task = spec.task
        self._mailbox = mailbox
        lives = LifecycleStore(connect(spec.places.database))
        self.life = lives.of(spec.task)
        self._lives = Worker(lives)
        self._turn = asyncio.Lock()

    async def begin_run(self) -> None:
        if self.life.is_cancelling:  # the last run died before it could settle
            await self._step("cancel")
        if self.life.state != "active":
            await self._step("activate")

    async def request_cancel(self) -> None:
        async with self._turn:
            if self.life.state not in TERMINAL and not self.life.is_cancelling:
                await self._step("request_cancel")

    async def settle(self, intent: Intent, checkpoint: int | None, has_live_lanes: bool) -> bool:
        """Returns False if a request to cancel came first. A repeat changes nothing."""
        async with self._turn:
            if self.life.state == "active":
                if self.life.is_cancelling:
                    await self._step("cancel")
                elif intent == "complete":
                    await self._complete(checkpoint, has_live_lanes)
                else:
                    await self._step(intent)
            return self.life.state != "cancelled"

    async def _complete(self, checkpoint: int | None, has_live_lanes: bool) -> None:
        task = self._task
        old = self.life
        new = advance(old, "complete", has_live_lanes)
        decision = decision_id(task, old, checkpoint, new.state)
        lease = await self._mailbox.ask(Acquire(ROOT, Claim(names=(completion_resource(task),))))
        try:
            await self._lives.do(lambda lives: lives.complete(task, old, new, decision, lease))
            self.life = new
        finally:
            await self._mailbox.ask(Release(lease))

    async def _step(self, intent: Intent) -> None:
        old = self.life
        new = advance(self.life, intent)
        await self._lives.do(lambda lives: lives.swap(self._task, old, new, intent))
        self.life = new


def reopen(places: Places, task: str) -> None:
    """An ended task whose conversation has gone back waits to be resumed."""
    with contextlib.closing(connect(places.database)) as database:
        lives = LifecycleStore(database)
        intents: tuple[Intent, ...] = ("activate", "suspend")
        for intent in intents if lives.of(task).state in TERMINAL else ():
            lives.swap(task, old := lives.of(task), advance(old, intent), intent)
