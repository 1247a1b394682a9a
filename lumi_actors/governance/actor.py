"""The governance actor."""

import time

from lumi_actors.governance.findings.convergence import weigh
from lumi_actors.governance.gate.gate import Gate
from lumi_actors.governance.leases.deadlock import deadlocks
from lumi_actors.governance.leases.manager import Lessor
from lumi_actors.governance.permissions.permits import Permits
from lumi_actors.governance.receipts.writer import Notary
from lumi_actors.messages import governance
from lumi_actors.messages.checks import CheckSummary
from lumi_actors.messages.findings import Finding, Weighing
from lumi_actors.messages.governance import Lease, Violation
from lumi_actors.messages.run_spec import Session
from lumi_actors.messages.verdicts import Verdict
from lumi_actors.messages.waits import Edge
from lumi_actors.runtime.actor import Actor, handles
from lumi_actors.runtime.worker import Worker


class Governance(Actor):
    name = "governance"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._permits = Permits(session, self.mailbox)
        self._lessor = Lessor(session, self.mailbox)
        self._gate = Gate(self.mailbox, self._permits, self._lessor, session.options.architecture)
        self._notary = Worker(Notary(session))

    async def work(self) -> None:
        await self._lessor.keep_renewing()

    async def forget(self, name: str) -> None:
        self._gate.forget(name)
        await self._lessor.release_all(name)

    @handles
    async def permit_edit(self, request: governance.PermitEdit) -> dict[str, bytes]:
        return await self._permits.edit(request)

    @handles
    async def permit_command(self, request: governance.PermitCommand) -> None:
        await self._permits.command(request)

    @handles
    async def permit_web(self, request: governance.PermitWeb) -> None:
        await self._permits.web(request)

    @handles
    async def permit_mcp(self, request: governance.PermitMcp) -> None:
        await self._permits.mcp(request)

    @handles
    async def acquire(self, request: governance.Acquire) -> Lease:
        return await self._lessor.acquire(request.lane, request.claim)

    @handles
    async def try_acquire(self, request: governance.TryAcquire) -> Lease | None:
        return await self._lessor.try_acquire(request.lane, request.claim)

    @handles
    async def blocked(self, request: governance.Blocked) -> list[str]:
        return await self._lessor.blocked(request.claims)

    @handles
    async def release(self, request: governance.Release) -> None:
        await self._lessor.release(request.lease)

    @handles
    async def merge(self, request: governance.Merge) -> Violation | None:
        return await self._gate.merge(request)

    @handles
    async def run_job_check(self, request: governance.RunJobCheck) -> CheckSummary:
        return await self._gate.run_job_check(request)

    @handles
    async def find_deadlocks(self, request: governance.FindDeadlocks) -> list[list[Edge]]:
        waits = await self._lessor.waits(request.queued)
        return list(deadlocks([*request.edges, *waits], time.monotonic()))

    @handles
    async def examine(self, request: governance.Examine) -> list[Finding]:
        return await self._notary.do(lambda notary: notary.examine(request))

    @handles
    async def weigh(self, request: governance.Weigh) -> Weighing:
        return weigh(request.findings, (), request.probes, self.session.options.max_probes)

    @handles
    async def would_seal(self, request: governance.WouldSeal) -> bool:
        await self._lessor.sweep()
        return await self._notary.do(lambda notary: notary.would_seal(request.swarm))

    @handles
    async def seal(self, request: governance.Seal) -> Verdict:
        await self._lessor.sweep()  # what a crash has left is no fault of this attempt
        return await self._notary.do(lambda notary: notary.seal(request.swarm))
