"""Copies of each lease as JSON files, for other programs to read. They grant nothing.

A copy that the database cannot explain means that one of the two was damaged or rolled back, so
the resource stays closed until an operator has looked.
"""

import contextlib
from pathlib import Path

import msgspec
from msgspec import Struct

from lumi_actors.messages.errors import Failed
from lumi_actors.messages.governance import Grant
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.fencing import exactly
from lumi_actors.substrate.db.lease_rows import corrupt, is_counter
from lumi_actors.substrate.fs.blobs import digest
from lumi_actors.substrate.fs.files import replace_file

_MAX_BYTES = 65_536


class _Copy(Struct, rename="camel"):
    resource: str
    owner_id: str
    lease_epoch: str
    fencing_token: str
    schema_version: int = 1


class Projections:
    def __init__(self, places: Places) -> None:
        self._locks, self._fences = (places.data / "governed" / n for n in ("locks", "fencing"))

    def digests(self) -> set[str]:
        """Of the resources that have a copy."""
        files = [*self._locks.glob("*.lock"), *self._fences.glob("*.json")]
        return {file.stem for file in files}

    def files(self, digest: str) -> tuple[Path, Path]:
        return self._locks / f"{digest}.lock", self._fences / f"{digest}.json"

    def read(self, resource: str) -> list[Grant | None]:
        return [load(file, resource) for file in self.files(digest(resource))]

    def write(self, grant: Grant) -> None:
        for file in self.files(digest(grant.resource)):
            replace_file(file, msgspec.json.encode(_Copy(*exactly(grant))) + b"\n")

    def remove(self, grant: Grant) -> None:
        """Only the copies of this very lease. One that stays is harmless, and is removed later."""
        for file in self.files(digest(grant.resource)):
            with contextlib.suppress(Failed, OSError):
                if load(file, grant.resource) == grant:
                    file.unlink()

    def are_current(self, live: Grant) -> bool:
        """False if a copy is missing or older. Fails if one contradicts the database."""
        copies = self.read(live.resource)
        for copy in copies:
            if copy and copy != live and int(copy.token) >= int(live.token):
                problem = f"a copy gives token {copy.token} to {copy.owner}, against the database"
                raise corrupt(live.resource, problem)
        return all(copy == live for copy in copies)


def load(file: Path, resource: str) -> Grant | None:
    """An empty file counts as none, since that is what a loss of power leaves."""
    try:
        with file.open("rb", buffering=0) as opened:
            data = opened.read(_MAX_BYTES)
        copy = msgspec.json.decode(data, type=_Copy) if data else None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, msgspec.DecodeError):
        raise corrupt(resource, f"{file} is malformed") from None
    if copy is None:
        return None
    if digest(copy.resource) != file.stem or not is_counter(copy.fencing_token):
        raise corrupt(resource, f"{file} is malformed")
    return Grant(copy.resource, copy.owner_id, copy.lease_epoch, copy.fencing_token)
