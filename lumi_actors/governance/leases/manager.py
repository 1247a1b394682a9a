"""Waiting for leases, and keeping them alive."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Iterator

import apsw

from lumi_actors.governance.leases.lease_actor import LeaseActor
from lumi_actors.messages.coordinator import FailLane
from lumi_actors.messages.frontend import ShowStep
from lumi_actors.messages.governance import Claim, Lease
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.waits import Edge, Node
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.substrate.db.fencing import rejection
from lumi_actors.substrate.db.lease_rows import LeaseRow

FIRST_POLL = 0.002  # seconds; another process cannot wake this one
LONGEST_POLL = 0.5
RENEWALS_PER_LIFETIME = 4


class LeaseManager:
    def __init__(self, spec: RunSpec, mailbox: Mailbox) -> None:
        self._task = spec.task
        self._mailbox = mailbox
        self._lifetime = spec.options.lease_seconds
        self._leases = LeaseActor(spec)
        self._released = asyncio.Event()
        self._waiting: dict[str, Claim] = {}
        self._version = 0  # of who holds and who waits

    async def keep_renewing(self) -> None:
        try:
            await self.sweep()
            while True:
                await asyncio.sleep(self._lifetime / RENEWALS_PER_LIFETIME)
                with contextlib.suppress(apsw.Error):  # the fence decides, when it comes to it
                    for lost in await self._leases.renew():
                        if lost.lane != ROOT:
                            await self._mailbox.tell(FailLane(lost.lane, "fenced", rejection(lost)))
        finally:
            await self._if_possible(self._leases.release_all())

    async def sweep(self) -> None:
        await self._if_possible(self._leases.sweep())

    async def try_acquire(self, lane: str, claim: Claim) -> Lease | None:
        self._version += 1
        lease = await self._leases.acquire(lane, claim)
        if lease is None:
            await self._show_holder(lane, claim)
        return lease

    async def acquire(self, lane: str, claim: Claim) -> Lease:
        pause = FIRST_POLL
        try:
            while True:
                released = self._released
                lease = await self._leases.acquire(lane, claim)
                if lease is not None:
                    return lease
                if lane not in self._waiting:
                    self._waiting[lane] = claim
                    await self._show_holder(lane, claim)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(released.wait(), pause)
                pause = min(LONGEST_POLL, pause * 2)
        finally:
            self._waiting.pop(lane, None)
            self._version += 1

    async def blocked(self, claims: dict[str, Claim]) -> list[str]:
        blockers = await self._leases.blockers(claims)
        return [lane for lane, rows in blockers.items() if rows]

    async def release(self, lease: Lease) -> None:
        await self._if_possible(self._leases.release(lease))

    async def release_all(self, lane: str) -> None:
        await self._if_possible(self._leases.release_all(lane))

    async def waits(self, queued: dict[str, Claim]) -> list[Edge]:
        """What these lanes and those in `acquire` wait for; nothing, if that changed meanwhile."""
        version = self._version
        claims = queued | self._waiting
        blockers = await self._leases.blockers(claims)
        if version != self._version:
            return []
        return [
            edge for lane, rows in blockers.items() for r in rows for edge in self._edges(lane, r)
        ]

    def _edges(self, lane: str, row: LeaseRow) -> Iterator[Edge]:
        grant = row.grant
        resource = Node("resource", grant.resource)
        holder = Node("lane", grant.lane if grant.task == self._task else f"@{grant.owner}")
        yield Edge("resource_ownership", Node("lane", lane), resource)
        yield Edge("owned_by", resource, holder, is_renewed=row.expires > time.time())

    async def _show_holder(self, lane: str, claim: Claim) -> None:
        blockers = await self._leases.blockers({lane: claim})
        for row in blockers[lane][:1]:
            await self._mailbox.tell(ShowStep(lane, f"waiting for the lease of {row.grant.owner}"))

    async def _if_possible(self, release: Awaitable[None]) -> None:
        """What cannot be released is no longer renewed, so it lapses."""
        self._version += 1
        with contextlib.suppress(apsw.Error):
            await release
        self._released.set()
        self._released = asyncio.Event()
