"""A workspace's leases, for an operator to look at and put right."""

import contextlib
import getpass
from collections.abc import Iterator
from typing import NamedTuple

from lumi_actors.engine import stored
from lumi_actors.governance.leases.admin import LeaseAdmin, SurveyedLease
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import one_line
from lumi_actors.substrate.db.lease_rows import ClaimEvent


class LeaseStatus(NamedTuple):
    lease: SurveyedLease
    action: str  # what has just been done about it, if anything


def list_leases(places: Places) -> list[LeaseStatus]:
    if not places.database.exists():
        return []
    with _admin(places) as admin:
        return [LeaseStatus(entry, "") for entry in admin.survey()]


def reconcile_leases(places: Places) -> list[LeaseStatus]:
    """Removes those of dead or lapsed owners, and mends the copies on disk."""
    if not places.database.exists():
        return []
    with _admin(places) as admin:
        return [LeaseStatus(entry, action) for entry, action in admin.reconcile()]


def override_lease(places: Places, resource: str, reason: str) -> LeaseStatus:
    """The reason is logged, with the user's name."""
    with _admin(places) as admin:
        entry = admin.override(resource, f"{one_line(reason, 2000)} ({_user()})")
    return LeaseStatus(entry, "overridden")


def past_overrides(places: Places) -> list[ClaimEvent]:
    if not places.database.exists():
        return []
    with _admin(places) as admin:
        return admin.overrides()


@contextlib.contextmanager
def _admin(places: Places) -> Iterator[LeaseAdmin]:
    with stored.prepare(places), contextlib.closing(LeaseAdmin(places)) as admin:
        yield admin


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown user"
