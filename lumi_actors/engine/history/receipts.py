"""A task's receipts: listing them, reading one, and proving that they are intact."""

import contextlib
from pathlib import Path
from typing import Any, NamedTuple

from lumi_actors.governance.receipts.archive import (
    DamagedReceipt,
    ReceiptArchive,
    file_name,
    swarms_on_disk,
)
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.places import Places
from lumi_actors.messages.verdicts import Breach, Verdict
from lumi_actors.substrate.db.journal import Journal


class Attempt(NamedTuple):
    verdict: Verdict
    file: Path


class Verification(NamedTuple):
    damage: list[Breach]
    unrecorded: list[str]  # attempts whose files the journal does not know
    is_cut_off: bool  # the task's last run has no result, which explains those


class SwarmReceipts:
    def __init__(self, archive: ReceiptArchive, is_cut_off: bool) -> None:
        self._archive = archive
        self._is_cut_off = is_cut_off
        self.swarm = archive.name
        self.attempts = {
            name: Attempt(verdict, archive.attempt(name))
            for name, verdict in archive.recorded.items()
        }

    def verify(self) -> Verification:
        damage = list(self._archive.damage(self._is_cut_off))
        return Verification(damage, self._archive.unrecorded(), self._is_cut_off)

    def authoritative(self) -> tuple[str, dict[str, Any]] | None:
        """Its attempt, and the receipt itself, which must be intact."""
        verdict = self._archive.authoritative
        if not verdict:
            return None
        try:
            return verdict.attempt, self._archive.checked(verdict.attempt)
        except DamagedReceipt as damaged:
            raise Failed(f"{damaged.breach.name}: {damaged}") from None


def receipts_of(places: Places, task: str) -> list[SwarmReceipts]:
    """Swarms that have files and no record in the journal come last."""
    with contextlib.closing(Journal(places.database)) as journal:
        is_cut_off = journal.is_cut_off(task)
        recorded = journal.verdicts(task)
    strays = swarms_on_disk(places, task) - set(map(file_name, recorded))
    return [
        SwarmReceipts(ReceiptArchive(places, task, swarm, recorded.get(swarm, [])), is_cut_off)
        for swarm in (*recorded, *sorted(strays))
    ]
