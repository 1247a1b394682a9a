"""The one owner of a task's leases, and of their database connection."""

from lumi_actors.governance.leases.leases import Leases
from lumi_actors.messages.governance import Claim, Grant, Lease
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.thread_actor import ThreadActor, on_thread
from lumi_actors.substrate.db.lease_rows import LeaseRow


class LeaseActor(ThreadActor):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__()
        self._leases = Leases(spec.places, spec.task, spec.options.lease_seconds)

    @on_thread
    def acquire(self, lane: str, claim: Claim) -> Lease | None:
        return self._leases.acquire(lane, claim)

    @on_thread
    def blockers(self, claims: dict[str, Claim]) -> dict[str, list[LeaseRow]]:
        return self._leases.blockers(claims)

    @on_thread
    def renew(self) -> list[Grant]:
        return self._leases.renew()

    @on_thread
    def release(self, lease: Lease) -> None:
        self._leases.release(lease)

    @on_thread
    def release_all(self, lane: str | None = None) -> None:
        self._leases.release_all(lane)

    @on_thread
    def sweep(self) -> None:
        self._leases.sweep()
