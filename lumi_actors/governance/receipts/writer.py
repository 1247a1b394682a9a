"""Examines what lanes claim, and seals what swarms did, from the records that others keep."""

import contextlib
import hashlib
import os
import threading
from collections.abc import Iterator

from msgspec.structs import replace

from lumi_actors.governance.findings import examining
from lumi_actors.governance.findings.convergence import weigh
from lumi_actors.governance.receipts import audit, receipt
from lumi_actors.governance.receipts.archive import DamagedReceipt, ReceiptArchive
from lumi_actors.messages.findings import Finding, Weighing
from lumi_actors.messages.governance import Examine
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import plain
from lumi_actors.messages.verdicts import Breach, LaneRecord, SwarmRecord, Verdict
from lumi_actors.runtime.thread_actor import ThreadActor, on_thread
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.db.journal import Journal
from lumi_actors.substrate.db.lease_rows import LeaseRows
from lumi_actors.substrate.db.views import ViewKey, ViewState, load_view
from lumi_actors.substrate.fs.syncing import SyncingThreads
from lumi_actors.substrate.git.trees import Trees

_ACCEPTING = ("accept", "accept_with_advisories")


class ReceiptWriter(ThreadActor):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__()
        self._spec = spec
        self._places = spec.places
        self._database = connect(self._places.database)
        self._journal = Journal(self._places.database)

    @on_thread
    def examine(self, request: Examine) -> list[Finding]:
        statements = examining.stated(request.lane, request.result, request.findings)
        seen = []
        if any(statement.evidence for statement in statements):
            rows = self._journal.since_start(self._spec.task, request.lane.id)
            seen = list(examining.seen_results(event for _, event in rows))
        return examining.examined(request.lane.id, statements, seen)

    @on_thread
    def would_seal(self, swarm: SwarmRecord) -> bool:
        facts = self._facts({each.lane.id: self._view(each) for each in swarm.lanes})
        weighing = self._weigh(swarm)
        violations = list(audit.audit(swarm, facts, weighing))
        violations += _of_records(swarm, self._archive(swarm), {}, violations)
        return audit.decide(swarm, violations, weighing)[1] in _ACCEPTING

    @on_thread
    def seal(self, swarm: SwarmRecord) -> Verdict:
        archive = self._archive(swarm)
        views = {each.lane.id: self._view(each) for each in swarm.lanes}
        facts = self._facts(views)
        artifacts_by_lane = dict(self._artifacts(swarm, views, archive))
        weighing = self._weigh(swarm)
        violations = list(audit.audit(swarm, facts, weighing))
        violations += _of_records(swarm, archive, artifacts_by_lane, violations)
        decision, continuation = audit.decide(swarm, violations, weighing)
        attempt = f"{len(archive.recorded) + 1:03}-{os.urandom(4).hex()}"
        is_sealed = continuation in _ACCEPTING
        rulings = swarm.roadmap.rulings if swarm.roadmap else ()
        verdict = Verdict(
            attempt=attempt,
            checksum="",
            sealed=is_sealed,
            decision=decision,
            continuation=continuation,
            violations=tuple(violations),
            convergence=weighing,
            roadmap=rulings,
        )
        written = receipt.drafted(
            spec=self._spec,
            name=archive.name,
            swarm=swarm,
            verdict=verdict,
            facts=facts,
            artifacts_by_lane=artifacts_by_lane,
        )
        verdict = replace(verdict, checksum=written["replayChecksum"])
        archive.add(written, verdict)
        return verdict

    def _archive(self, swarm: SwarmRecord) -> ReceiptArchive:
        recorded = self._journal.verdicts(self._spec.task).get(swarm.swarm, [])
        return ReceiptArchive(self._places, self._spec.task, swarm.swarm, recorded)

    def _weigh(self, swarm: SwarmRecord) -> Weighing:
        ended = [each for each in swarm.lanes if each.status in ("completed", "failed")]
        return weigh(
            [finding for each in ended for finding in each.findings],
            {each.lane.id for each in ended if each.status == "failed"},
            swarm.probes,
            self._spec.options.max_probes,
        )

    def _view(self, record: LaneRecord) -> ViewState | None:
        key = ViewKey(self._spec.task, record.lane.id, record.attempt)
        return load_view(self._database, key) if record.lane.writes else None

    def _facts(self, views: dict[str, ViewState | None]) -> audit.DatabaseFacts:
        task = self._spec.task
        lease_rows = LeaseRows(self._database)
        held = [grant for grant, _ in lease_rows.rows().values() if grant.task == task]
        return audit.DatabaseFacts(
            claims=[entry for entry in lease_rows.history(task) if entry.grant.lane in views],
            held=[grant for grant in held if grant.lane in views],
            landed={lane for lane, view in views.items() if view and view.is_merged},
        )

    def _artifacts(
        self, swarm: SwarmRecord, views: dict[str, ViewState | None], archive: ReceiptArchive
    ) -> Iterator[tuple[str, receipt.LaneArtifacts]]:
        lanes = [record.lane.id for record in (*swarm.lanes, *swarm.probe_lanes)]
        reading = threading.Lock()  # the journal has one connection

        def save_transcript(index: int) -> tuple[str, str | None]:
            """Returns the agent's id, and the transcript's digest."""
            with reading:
                last, lines = self._journal.transcript(self._spec.task, lanes[index])
            agent = f"{index}-{last}"
            try:
                return archive.add_transcript(agent, lines), hashlib.sha256(lines).hexdigest()
            except OSError:  # the receipt says that it is missing
                return agent, None

        with contextlib.closing(SyncingThreads()) as threads:
            transcripts = threads.side_by_side(save_transcript, range(len(lanes)))
        trees = Trees(self._places.shadow)
        with contextlib.closing(trees.objects):
            for lane, (agent, digest) in zip(lanes, transcripts, strict=True):
                view = views.get(lane)
                changes = view.changes(trees) if view else []
                touched = [plain(change.path) for change in changes]
                yield (
                    lane,
                    receipt.LaneArtifacts(agent, touched, bool(view and view.is_merged), digest),
                )


def _of_records(
    swarm: SwarmRecord,
    archive: ReceiptArchive,
    artifacts_by_lane: dict[str, receipt.LaneArtifacts],
    others: list[Breach],
) -> list[Breach]:
    found = [
        audit.breach("transcript_pointer_missing", lane, "its transcript could not be written")
        for lane, artifacts in artifacts_by_lane.items()
        if not artifacts.transcript
    ]
    if swarm.parent:
        try:
            archive.checked(swarm.parent)
        except DamagedReceipt as damaged:
            found.append(damaged.breach)
    elif any(other.severity != "advisory" for other in others) and any(
        each.sealed for each in archive.recorded.values()
    ):
        detail = "this unfinished attempt does not follow from the sealed one, which still stands"
        found.append(audit.breach("sealed_supersession", None, detail))
    return found
