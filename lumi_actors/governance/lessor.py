"""Waiting for leases, and keeping them alive."""

import asyncio
import contextlib

from lumi_actors.governance.leases import LIFETIME, Leases
from lumi_actors.messages.governance import Claim, Lease
from lumi_actors.messages.session import Session
from lumi_actors.messages.terminal import ShowStep
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.runtime.worker import Worker

FIRST_POLL, LONGEST_POLL = 0.002, 0.5  # seconds; another process cannot wake this one


class Lessor:
    def __init__(self, session: Session, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._leases = Worker(Leases(session.places, session.task))
        self._released = asyncio.Event()

    async def keep_renewing(self) -> None:
        try:
            while True:
                await asyncio.sleep(LIFETIME / 4)
                await self._leases.do(Leases.renew)
        finally:
            await self._leases.do(Leases.release_all)

    async def try_acquire(self, lane: str, claim: Claim) -> Lease | None:
        return await self._leases.do(lambda leases: leases.acquire(lane, claim))

    async def acquire(self, lane: str, claim: Claim) -> Lease:
        while (lease := await self.try_acquire(lane, claim)) is None:
            await self.await_free(lane, claim)
        return lease

    async def await_free(self, lane: str, claim: Claim) -> None:
        pause, shown = FIRST_POLL, None
        while True:
            released = self._released
            holder = await self._leases.do(lambda leases: leases.holder(lane, claim))
            if holder is None:
                return
            if holder != shown:
                await self._mailbox.tell(ShowStep(lane, f"waiting for the lease of {holder}"))
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(released.wait(), pause)
            pause, shown = min(LONGEST_POLL, pause * 2), holder

    async def release(self, lease: Lease) -> None:
        await self._leases.do(lambda leases: leases.release(lease))
        self._wake()

    async def release_all(self, lane: str) -> None:
        await self._leases.do(lambda leases: leases.release_all(lane))
        self._wake()

    def _wake(self) -> None:
        self._released.set()
        self._released = asyncio.Event()
