"""Leases in SQLite, the only authority on who may change what, across all processes."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal

from lumi_actors.governance.leases.overlap import overlap
from lumi_actors.governance.leases.projections import Projections
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.governance import Claim, Grant, Lease
from lumi_actors.messages.options import Options
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.database import connect, transaction
from lumi_actors.substrate.db.fencing import NAME, PATH, PATTERN
from lumi_actors.substrate.db.lease_rows import (
    ClaimEvent,
    Ending,
    LeaseRow,
    LeaseRows,
    corrupt,
    is_counter,
)
from lumi_actors.substrate.fs.locks import is_held

Released = Literal["released", "not_owner", "already_gone"]
Standing = Literal["live", "expired", "dead"]


class Leases:
    """The leases of one task. An owner is named `task/lane`."""

    def __init__(
        self,
        places: Places,
        task: str,
        lifetime: float = Options().lease_seconds,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._places = places
        self._task = task
        self._lifetime = lifetime
        self._clock = clock
        self._database = connect(places.database)
        self._lease_rows = LeaseRows(self._database)
        self._projections = Projections(places)
        self._held: set[Grant] = set()
        self._turned_away: set[str] = set()  # so that one wait is logged once

    def close(self) -> None:
        self.release_all()
        self._database.close()

    def sweep(self) -> None:
        """Removes what dead owners have left, earlier runs of this task among them."""
        with transaction(self._database):
            dead = [
                row for row in self._lease_rows.rows().values() if self._standing(row) == "dead"
            ]
            self._evict(dead)

    def blockers(self, claims: dict[str, Claim]) -> dict[str, list[LeaseRow]]:
        """For each lane, one lease of each living owner that stands in its claim's way."""
        rows = self._lease_rows.rows()
        return {lane: self._living(self._rivals(rows, lane, claims[lane])) for lane in claims}

    def acquire(self, lane: str, claim: Claim) -> Lease | None:
        """All of the claim, or none of it. A dead or lapsed owner is replaced."""
        owner = self._owner(lane)
        resources = _resources(claim)
        # Paths are leased for one write, whose record syncs the log, and so this grant with it.
        with transaction(self._database, durable=bool(claim.patterns or claim.names)):
            rows = self._lease_rows.rows()
            for resource in resources:
                self._reconcile(resource, rows.get(resource))
            rivals = self._rivals(rows, lane, claim)
            living = self._living(rivals)
            if living:
                self._turn_away(owner, living[0].grant)
                return None
            leftovers = [
                rows[r] for r in resources if r in rows and rows[r].grant not in self._held
            ]
            self._evict([*rivals, *leftovers])
            expires = self._clock() + self._lifetime
            lease = tuple(
                self._lease_rows.grant(resource, owner, expires) for resource in resources
            )
        self._held.update(lease)
        self._turned_away.discard(owner)
        try:
            for grant in lease:
                self._projections.write(grant)
        except OSError as error:
            self.release(lease)
            raise Failed(
                f"A lease cannot be recorded. {error.strerror}: {error.filename}"
            ) from None
        return lease

    def release(self, lease: Lease) -> list[Released]:
        self._held.difference_update(lease)
        # Not durable: if this is lost with the power, the owner is dead and is replaced.
        with transaction(self._database) if lease else contextlib.nullcontext():
            outcomes = [self._release(grant) for grant in lease]
        for grant in lease:
            self._projections.remove(grant)
        return outcomes

    def release_all(self, lane: str | None = None) -> None:
        owner = lane and self._owner(lane)
        self.release(tuple(grant for grant in self._held if owner in (None, grant.owner)))

    def renew(self) -> list[Grant]:
        """Returns those that have been taken away."""
        with transaction(self._database) if self._held else contextlib.nullcontext():
            expires = self._clock() + self._lifetime
            lost = [grant for grant in self._held if not self._lease_rows.renew(grant, expires)]
        self._held.difference_update(lost)
        return lost

    def _owner(self, lane: str) -> str:
        return f"{self._task}/{lane}"

    def _release(self, grant: Grant) -> Released:
        if self._lease_rows.end(grant, "released"):
            return "released"
        return "not_owner" if self._lease_rows.is_leased(grant.resource) else "already_gone"

    def _reconcile(self, resource: str, row: LeaseRow | None) -> None:
        """Fails on a malformed copy. Those of a lease that is no more are about to be replaced."""
        self._projections.read(resource)
        if row and not (is_counter(row.grant.epoch) and is_counter(row.grant.token)):
            raise corrupt(resource, "the counters of its lease are not decimal numbers")
        if row and self._standing(row) == "live" and not self._projections.are_current(row.grant):
            self._projections.write(row.grant)

    def _rivals(self, rows: dict[str, LeaseRow], lane: str, claim: Claim) -> list[LeaseRow]:
        """All the leases of each other owner that holds a part of the claim."""
        by_owner = defaultdict[str, list[LeaseRow]](list)
        for row in rows.values():
            by_owner[row.grant.owner].append(row)
        by_owner.pop(self._owner(lane), None)
        wanted = _claim(_resources(claim))
        return [
            row
            for held in by_owner.values()
            if overlap(wanted, _claim([row.grant.resource for row in held]))
            for row in held
        ]

    def _living(self, rows: Iterable[LeaseRow]) -> list[LeaseRow]:
        latest = {row.grant.owner: row for row in sorted(rows, key=self._freshness)}
        return [row for row in latest.values() if self._standing(row) == "live"]

    def _freshness(self, row: LeaseRow) -> tuple[bool, float]:
        return row.grant in self._held, row.expires

    def _standing(self, row: LeaseRow) -> Standing:
        if row.grant.task == self._task:  # a task runs in one place at a time, and that is here
            return "live" if row.grant in self._held else "dead"
        return standing(self._places, row, self._clock())

    def _evict(self, rows: Iterable[LeaseRow]) -> None:
        for row in rows:
            self._lease_rows.end(row.grant, ending_of(self._standing(row)), f"by {self._task}")
            self._projections.remove(row.grant)

    def _turn_away(self, owner: str, rival: Grant) -> None:
        if owner not in self._turned_away:
            self._turned_away.add(owner)
            refused = Grant(rival.resource, owner, "", "")
            detail = f"LOCK_BUSY: {rival.owner}"
            self._lease_rows.log(ClaimEvent("rejected", refused, time.time(), detail))


def standing(places: Places, row: LeaseRow, now: float) -> Standing:
    if not is_held(places.task_lock(row.grant.task)):
        return "dead"
    return "live" if row.expires > now else "expired"


def ending_of(state: str) -> Ending:
    """Only a lease that is taken from a living owner is stale."""
    return "recovered" if state == "dead" else "stale_detected"


def _resources(claim: Claim) -> list[str]:
    """Exceptions (`!pattern`) narrow what a lane may write, and not what it leases."""
    resources = [PATH + path for path in claim.paths] + [NAME + name for name in claim.names]
    resources += [PATTERN + pattern for pattern in claim.patterns if not pattern.startswith("!")]
    return list(dict.fromkeys(resources))


def _claim(resources: list[str]) -> Claim:
    def of(prefix: str) -> tuple[str, ...]:
        return tuple(name.removeprefix(prefix) for name in resources if name.startswith(prefix))

    return Claim(of(PATH), of(PATTERN), of(NAME))
