"""The governance actor."""

import time
from functools import cached_property
from typing import TYPE_CHECKING

from lumi_actors.governance.leases.deadlock import deadlocks
from lumi_actors.governance.leases.manager import LeaseManager
from lumi_actors.governance.permissions.permits import Permits
from lumi_actors.messages import governance
from lumi_actors.messages.checks import CheckSummary
from lumi_actors.messages.contests import Placing
from lumi_actors.messages.findings import Finding, Weighing
from lumi_actors.messages.governance import Claim, Lease, Violation
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.request import handles
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.verdicts import Verdict
from lumi_actors.messages.waits import Edge
from lumi_actors.runtime.actor import Actor

if TYPE_CHECKING:
    from lumi_actors.governance.gate.gate import Gate
    from lumi_actors.governance.receipts.writer import ReceiptWriter


class Governance(Actor):
    name = "governance"

    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        self._permits = Permits(spec, self.mailbox)
        self._lease_manager = LeaseManager(spec, self.mailbox)

    @cached_property
    def _gate(self) -> "Gate":
        from lumi_actors.governance.gate.gate import Gate  # which a launch need not wait for

        return Gate(self.mailbox, self._permits, self._lease_manager, self.spec.options)

    @cached_property
    def _receipt_writer(self) -> "ReceiptWriter":
        from lumi_actors.governance.receipts.writer import ReceiptWriter  # likewise

        return ReceiptWriter(self.spec)

    async def work(self) -> None:
        await self._lease_manager.keep_renewing()

    async def forget(self, name: str) -> None:
        if name != ROOT:  # who never merges
            self._gate.forget(name)
        await self._lease_manager.release_all(name)

    @handles
    async def permit_edit(self, request: governance.PermitEdit) -> dict[str, bytes]:
        return await self._permits.edit(request)

    @handles
    async def lease_if_permitted(self, request: governance.LeaseIfPermitted) -> Lease | None:
        self._permits.refuse_forbidden_edit(request.lane, request.paths)
        if not self._permits.edits_are_approved:
            return None
        return await self._lease_manager.acquire(request.lane.id, Claim(paths=request.paths))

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
        return await self._lease_manager.acquire(request.lane, request.claim)

    @handles
    async def try_acquire(self, request: governance.TryAcquire) -> Lease | None:
        return await self._lease_manager.try_acquire(request.lane, request.claim)

    @handles
    async def blocked(self, request: governance.FindBlocked) -> list[str]:
        return await self._lease_manager.blocked(request.claims)

    @handles
    async def release(self, request: governance.Release) -> None:
        await self._lease_manager.release(request.lease)

    @handles
    async def merge(self, request: governance.Merge) -> Violation | None:
        return await self._gate.merge(request)

    @handles
    async def compare_candidates(self, request: governance.CompareCandidates) -> list[Placing]:
        return await self._gate.compare(request.merges)

    @handles
    async def run_job_check(self, request: governance.RunJobCheck) -> CheckSummary:
        return await self._gate.run_job_check(request)

    @handles
    async def find_deadlocks(self, request: governance.FindDeadlocks) -> list[list[Edge]]:
        waits = await self._lease_manager.waits(request.queued)
        return list(deadlocks([*request.edges, *waits], time.monotonic()))

    @handles
    async def examine(self, request: governance.Examine) -> list[Finding]:
        return await self._receipt_writer.examine(request)

    @handles
    async def weigh(self, request: governance.Weigh) -> Weighing:
        from lumi_actors.governance.findings.convergence import weigh  # as the gate

        return weigh(request.findings, (), request.probes, self.spec.options.max_probes)

    @handles
    async def would_seal(self, request: governance.WouldSeal) -> bool:
        await self._lease_manager.sweep()
        return await self._receipt_writer.would_seal(request.swarm)

    @handles
    async def seal(self, request: governance.Seal) -> Verdict:
        await self._lease_manager.sweep()  # what a crash has left is no fault of this attempt
        return await self._receipt_writer.seal(request.swarm)
