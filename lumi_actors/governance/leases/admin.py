"""What an operator can do to a workspace's leases: look, reconcile, and override."""

import contextlib
import time
from collections.abc import Iterator

from msgspec import Struct

from lumi_actors.governance.leases.leases import ending_of, standing
from lumi_actors.governance.leases.projections import Projections, load
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.governance import Grant
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import some
from lumi_actors.substrate.db.database import connect, transaction
from lumi_actors.substrate.db.fencing import NAME, PATH, PATTERN
from lumi_actors.substrate.db.lease_rows import ClaimEvent, LeaseRow, LeaseRows, corrupt, is_counter
from lumi_actors.substrate.fs.blobs import digest
from lumi_actors.substrate.fs.files import remove


class SurveyedLease(Struct, frozen=True):
    resource: str  # its digest, if only a file's name is left of it
    state: str  # live, expired, dead, stray (copies with no lease) or corrupt
    owner: str
    epoch: str
    token: str
    expires: float | None
    problem: str


class LeaseAdmin:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._database = connect(places.database)
        self._lease_rows = LeaseRows(self._database)
        self._projections = Projections(places)

    def close(self) -> None:
        self._database.close()

    def overrides(self) -> list[ClaimEvent]:
        return self._lease_rows.overrides()

    def survey(self) -> list[SurveyedLease]:
        with transaction(self._database):
            return [entry for entry, _ in self._entries()]

    def reconcile(self) -> list[tuple[SurveyedLease, str]]:
        """Each entry, with what was done about it."""
        with transaction(self._database, durable=True):
            return [(entry, self._reconcile(entry, row)) for entry, row in list(self._entries())]

    def override(self, given: str, reason: str) -> SurveyedLease:
        """Takes a lease from whoever has it, and clears the resource's damage."""
        with transaction(self._database, durable=True):
            entry, row = self._find(given)
            if row:
                self._lease_rows.end(row.grant, "overridden", reason)
            else:
                nobody = Grant(entry.resource, "", "", "")
                self._lease_rows.log(ClaimEvent("overridden", nobody, time.time(), reason))
            if entry.state == "corrupt" and entry.resource != _digest_of(entry.resource):
                self._outrun(entry.resource)
        self._remove_copies(entry)
        return entry

    def _entries(self) -> Iterator[tuple[SurveyedLease, LeaseRow | None]]:
        rows = self._lease_rows.rows()
        counters = self._lease_rows.counters()
        known = {digest(resource): resource for resource in (*counters, *rows)}
        copied = {known.get(name, name) for name in self._projections.digests()}
        damaged = {name for name, pair in counters.items() if not all(map(is_counter, pair))}
        for resource in sorted({*rows, *copied, *damaged}):
            row = rows.get(resource)
            try:
                state, problem = self._judge(resource, row, resource in damaged)
            except Failed as error:
                state = "corrupt"
                problem = str(error).partition(", so ")[0]
            grant, expires = row or (Grant(resource, "", "", ""), None)
            yield (
                SurveyedLease(
                    resource=resource,
                    state=state,
                    owner=grant.owner,
                    epoch=grant.epoch,
                    token=grant.token,
                    expires=expires,
                    problem=problem,
                ),
                row,
            )

    def _judge(
        self, resource: str, row: LeaseRow | None, has_bad_counters: bool
    ) -> tuple[str, str]:
        for file in self._projections.files(_digest_of(resource)):
            load(file, resource)
        if has_bad_counters or (
            row and not all(map(is_counter, (row.grant.epoch, row.grant.token)))
        ):
            raise corrupt(resource, "its counters are not decimal numbers")
        if row is None:
            return "stray", ""
        state = standing(self._places, row, time.time())
        is_behind = state == "live" and not self._projections.are_current(row.grant)
        return state, "a copy is missing or older" if is_behind else ""

    def _reconcile(self, entry: SurveyedLease, row: LeaseRow | None) -> str:
        if entry.state == "corrupt":
            return "untouched"
        if row and entry.state == "live":
            if entry.problem:
                self._projections.write(row.grant)
            return "rewritten" if entry.problem else "kept"
        if row:
            self._lease_rows.end(row.grant, ending_of(entry.state), "by `leases reconcile`")
        self._remove_copies(entry)
        return "removed"

    def _find(self, given: str) -> tuple[SurveyedLease, LeaseRow | None]:
        entries = {entry.resource: (entry, row) for entry, row in self._entries()}
        spellings = (given, NAME + given, PATH + given, PATTERN + given, f"{PATTERN}/{given}")
        found = [name for name in dict.fromkeys(spellings) if name in entries]
        if len(found) > 1:
            raise BadUsage(f"{given} could mean {' or '.join(found)}; give it in full")
        if not found:
            raise BadUsage(f"nothing holds {given}; there is: {some(entries) or 'no lease'}")
        return entries[found[0]]

    def _outrun(self, resource: str) -> None:
        """The true counters are unknown, so they jump past any that counting can have reached."""
        known = list(self._lease_rows.counters().get(resource, ()))
        for file in self._projections.files(digest(resource)):
            with contextlib.suppress(Failed):
                copy = load(file, resource)
                if copy:
                    known.append(copy.token)
        highest = str(max([time.time_ns(), *map(int, filter(is_counter, known))]))
        self._lease_rows.set_counters(resource, highest, highest)

    def _remove_copies(self, entry: SurveyedLease) -> None:
        for file in self._projections.files(_digest_of(entry.resource)):
            remove(file)


def _digest_of(resource: str) -> str:
    return digest(resource) if resource.startswith((NAME, PATH, PATTERN)) else resource
