"""The log of what the memory has done and failed to do, and its health."""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

import apsw
from msgspec import DecodeError, Struct, json

from lumi_actors.messages.errors import BadUsage, Refused
from lumi_actors.messages.knowledge import DIAGNOSTICS, STORE
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import plain
from lumi_actors.substrate.fs.files import replace_file

MAX_BYTES = 200_000
KEPT_LINES = 200
_RESET = "`lumi-swarm knowledge reset` sets the store aside, and starts an empty one."
_ROOM = "Make room on the disk, and check that you may write to {folder}."
# The first kind that fits gives the code and the hint.
_CAUSES = (
    ((apsw.CorruptError, apsw.NotADBError, DecodeError), "store_corrupt", _RESET),
    (apsw.BusyError, "store_busy", "Another process holds {folder}; wait for it, or end it."),
    (BadUsage, "unreadable", "Put right what the message names."),
    ((apsw.Error, OSError), "store_unwritable", _ROOM),
)


class Diagnostic(Struct, frozen=True, rename="camel"):
    severity: Literal["info", "warning", "degraded"]
    code: str
    message: str
    timestamp: str
    source: str
    recovery_hints: tuple[str, ...] = ()


class Degraded(Refused):
    def __init__(self, entry: Diagnostic) -> None:
        super().__init__(f"{entry.message} {' '.join(entry.recovery_hints)}")
        self.entry = entry


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@contextlib.contextmanager
def watching(places: Places, source: str) -> Iterator[None]:
    """Logs a failure of the store, and raises it as one that stops nothing."""
    try:
        yield
    except (apsw.Error, OSError, DecodeError, BadUsage) as error:
        code, hint = next(cause[1:] for cause in _CAUSES if isinstance(error, cause[0]))
        said = plain(f"{places.knowledge / STORE} cannot be used: {error}.")
        hints = (hint.format(folder=places.knowledge),)
        entry = Diagnostic("degraded", code, said, now(), source, hints)
        log(places, entry)
        raise Degraded(entry) from None


def log(places: Places, entry: Diagnostic) -> None:
    """If this fails as well, the caller's own error is all that there is."""
    file = places.knowledge / DIAGNOSTICS
    with contextlib.suppress(OSError):
        with file.open("ab") as stream:
            stream.write(json.encode(entry) + b"\n")
        if file.stat().st_size > MAX_BYTES:
            replace_file(file, b"".join(file.read_bytes().splitlines(True)[-KEPT_LINES:]))


def entries(places: Places) -> list[Diagnostic]:
    """Oldest first, without a line that a crash has torn."""
    found = []
    with contextlib.suppress(OSError):
        for line in (places.knowledge / DIAGNOSTICS).read_bytes().splitlines():
            with contextlib.suppress(DecodeError):
                found.append(json.decode(line, type=Diagnostic))
    return found


def health(logged: list[Diagnostic]) -> str:
    return "degraded" if logged and logged[-1].severity == "degraded" else "healthy"
