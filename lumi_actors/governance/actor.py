"""The governance actor."""

from lumi_actors.governance.gate import Gate
from lumi_actors.governance.lessor import Lessor
from lumi_actors.governance.permits import Permits
from lumi_actors.messages import governance
from lumi_actors.messages.governance import Lease, Violation
from lumi_actors.messages.session import Session
from lumi_actors.runtime.actor import Actor, handles


class Governance(Actor):
    name = "governance"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._permits = Permits(session.options, self.mailbox)
        self._lessor = Lessor(session, self.mailbox)
        self._gate = Gate(self.mailbox, self._permits, self._lessor)

    async def work(self) -> None:
        await self._lessor.keep_renewing()

    async def forget(self, name: str) -> None:
        await self._lessor.release_all(name)

    @handles
    async def permit_edit(self, request: governance.PermitEdit) -> None:
        await self._permits.edit(request)

    @handles
    async def permit_command(self, request: governance.PermitCommand) -> None:
        await self._permits.command(request)

    @handles
    async def acquire(self, request: governance.Acquire) -> Lease:
        return await self._lessor.acquire(request.lane, request.claim)

    @handles
    async def try_acquire(self, request: governance.TryAcquire) -> Lease | None:
        return await self._lessor.try_acquire(request.lane, request.claim)

    @handles
    async def await_free(self, request: governance.AwaitFree) -> None:
        await self._lessor.await_free(request.lane, request.claim)

    @handles
    async def release(self, request: governance.Release) -> None:
        await self._lessor.release(request.lease)

    @handles
    async def merge(self, request: governance.Merge) -> Violation | None:
        return await self._gate.merge(request)
