"""Leases in SQLite, the only authority on who may change what, across all processes."""

import time
from collections import defaultdict

from lumi_actors.governance.overlap import overlap
from lumi_actors.messages.governance import Claim, Grant, Lease
from lumi_actors.messages.session import Places
from lumi_actors.substrate.database import connect, transaction
from lumi_actors.substrate.fencing import EXACTLY, NAME, PATH, PATTERN, exactly
from lumi_actors.substrate.locks import is_held

LIFETIME = 30.0  # seconds; a living owner renews well within it


class Leases:
    """The leases of one task. An owner is named `task/lane`."""

    def __init__(self, places: Places, task: str) -> None:
        self._places, self._task = places, task
        self._database = connect(places.database)
        self._held: set[Grant] = set()
        # A task runs in one place at a time, so any lease in its name was left by a crash.
        self._database.execute("DELETE FROM swarm_locks WHERE ownerId GLOB ?", (f"{task}/*",))

    def close(self) -> None:
        self.release_all()
        self._database.close()

    def holder(self, lane: str, claim: Claim) -> str | None:
        """The living owner that stands in the claim's way, if there is one."""
        blockers = self._blockers(lane, claim)
        return next((owner for owner, expires in blockers if self._lives(owner, expires)), None)

    def acquire(self, lane: str, claim: Claim) -> Lease | None:
        """All of the claim, or none of it. A dead or lapsed owner is replaced."""
        with transaction(self._database, durable=True):
            blockers = self._blockers(lane, claim)
            if any(self._lives(owner, expires) for owner, expires in blockers):
                return None
            for owner, _ in blockers:
                self._database.execute("DELETE FROM swarm_locks WHERE ownerId = ?", (owner,))
            resources = [PATH + path for path in claim.paths] + [NAME + n for n in claim.names]
            resources += [PATTERN + pattern for pattern in _covering(claim).patterns]
            lease = tuple(self._grant(resource, lane) for resource in dict.fromkeys(resources))
        self._held.update(lease)
        return lease

    def release(self, lease: Lease) -> None:
        self._held.difference_update(lease)
        self._each(f"DELETE FROM swarm_locks WHERE {EXACTLY}", lease)

    def release_all(self, lane: str | None = None) -> None:
        owner = lane and self._owner(lane)
        self.release(tuple(grant for grant in self._held if owner in (None, grant.owner)))

    def renew(self) -> None:
        statement = f"UPDATE swarm_locks SET expiresAt = ? WHERE {EXACTLY}"
        self._each(statement, tuple(self._held), time.time() + LIFETIME)

    def _owner(self, lane: str) -> str:
        return f"{self._task}/{lane}"

    def _blockers(self, lane: str, claim: Claim) -> list[tuple[str, float]]:
        resources, expiry = defaultdict[str, list[str]](list), dict[str, float]()
        query = "SELECT ownerId, resource, expiresAt FROM swarm_locks WHERE ownerId != ?"
        for owner, resource, expires in self._database.execute(query, (self._owner(lane),)):
            resources[owner].append(resource)
            expiry[owner] = max(expires, expiry.get(owner, 0.0))
        wanted = _covering(claim)
        return [(o, expiry[o]) for o, held in resources.items() if overlap(wanted, _claim(held))]

    def _lives(self, owner: str, expires: float) -> bool:
        task = owner.partition("/")[0]
        if task == self._task:  # whose leases lapse only if this machine sleeps
            return True
        return expires > time.time() and is_held(self._places.task_lock(task))

    def _grant(self, resource: str, lane: str) -> Grant:
        query = "SELECT leaseEpoch, fencingToken FROM swarm_lock_generations WHERE resource = ?"
        last = self._database.execute(query, (resource,)).get or ("0", "0")
        epoch, token = (str(int(counter) + 1) for counter in last)
        grant = Grant(resource, self._owner(lane), epoch, token)
        self._database.execute(
            "REPLACE INTO swarm_lock_generations VALUES (?, ?, ?);"
            "REPLACE INTO swarm_locks VALUES (?, ?, ?, ?, ?)",
            (resource, epoch, token, *exactly(grant), time.time() + LIFETIME),
        )
        return grant

    def _each(self, statement: str, lease: Lease, *first: float) -> None:
        # Not durable: if this is lost with the power, the owner is dead and is replaced.
        if lease:
            with transaction(self._database):
                self._database.executemany(statement, [(*first, *exactly(g)) for g in lease])


def _covering(claim: Claim) -> Claim:
    """Exceptions (`!pattern`) narrow what a lane may write, and not what it leases."""
    patterns = tuple(pattern for pattern in claim.patterns if not pattern.startswith("!"))
    return Claim(claim.paths, patterns, claim.names)


def _claim(resources: list[str]) -> Claim:
    def of(prefix: str) -> tuple[str, ...]:
        return tuple(name.removeprefix(prefix) for name in resources if name.startswith(prefix))

    return Claim(of(PATH), of(PATTERN), of(NAME))
