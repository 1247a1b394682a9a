"""The test that stands between a lease and the workspace."""

from collections.abc import Iterable

import apsw

from lumi_actors.messages.errors import Failed, Fenced
from lumi_actors.messages.governance import Grant, Lease
from lumi_actors.messages.patterns import outside

# A resource is one of these prefixes and then a path, a write-set pattern or a name.
PATH = "path:"
PATTERN = "pattern:"
NAME = "name:"
EXACTLY = "resource = ? AND ownerId = ? AND leaseEpoch = ? AND fencingToken = ?"


def exactly(grant: Grant) -> tuple[str, str, str, str]:
    """The values for `EXACTLY`."""
    return grant.resource, grant.owner, grant.epoch, grant.token


def rejection(grant: Grant) -> str:
    return (
        f"FENCING_TOKEN_REJECTED: the lease on {grant.resource} lapsed or was overridden, so"
        " nothing was written."
    )


def check_fence(database: apsw.Connection, lease: Lease, paths: Iterable[str]) -> None:
    """Call inside the transaction that covers the change, so that no new owner can slip in."""
    for grant in lease:
        if not database.execute(f"SELECT 1 FROM swarm_locks WHERE {EXACTLY}", exactly(grant)).get:
            raise Fenced(rejection(grant))
    bare = uncovered(lease, paths)
    if bare:
        raise Failed(f"No lease covers {bare[0]}, so nothing was written.")


def uncovered(grants: Iterable[Grant], paths: Iterable[str]) -> list[str]:
    held = {grant.resource for grant in grants}
    patterns = tuple(name.removeprefix(PATTERN) for name in held if name.startswith(PATTERN))
    bare = [path for path in paths if PATH + path not in held]
    return outside(patterns, bare) if patterns else bare
