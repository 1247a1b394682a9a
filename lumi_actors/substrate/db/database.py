"""Opening the workspace's SQLite database, and bringing it to the current format."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import apsw

from lumi_actors.messages.errors import BadUsage
from lumi_actors.substrate.db.schema import MIGRATIONS
from lumi_actors.substrate.fs.locks import locked

BUSY_SECONDS = 60  # a large merge holds the write lock for all of its renames
_FIRST_WAIT = 0.00005
_LONGEST_WAIT = 0.02


def connect(path: Path) -> apsw.Connection:
    database = apsw.Connection(str(path))
    database.set_busy_handler(_wait)
    database.pragma("synchronous", "NORMAL")
    database.pragma("fullfsync", True)  # on macOS, a plain sync stops at the disk's own cache
    return database


def _wait(tries: int) -> bool:
    """SQLite's own handler begins at a millisecond, which is many times a commit."""
    time.sleep(min(_LONGEST_WAIT, _FIRST_WAIT * (tries + 1)))
    return tries * _LONGEST_WAIT < BUSY_SECONDS


def migrate(path: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
    with contextlib.closing(connect(path)) as database:
        if database.pragma("user_version") == len(migrations):
            return
    # SQLite does not wait for a busy database when it changes the journal mode.
    with locked(path.with_suffix(".lock")), contextlib.closing(connect(path)) as database:
        version = database.pragma("user_version")
        if version > len(migrations):
            raise BadUsage(f"{path} has format {version}, from a newer LUMI; upgrade to open it")
        if version == 0:
            database.pragma("auto_vacuum", "INCREMENTAL")  # possible only before WAL mode
            database.pragma("journal_mode", "WAL")
        for number, script in enumerate(migrations[version:], version + 1):
            with transaction(database):
                database.execute(script)
                database.pragma("user_version", number)


@contextlib.contextmanager
def transaction(database: apsw.Connection, durable: bool = False) -> Iterator[None]:
    """Takes the write lock at once. A durable commit also survives a loss of power."""
    database.execute(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}; BEGIN IMMEDIATE")
    try:
        yield
        database.execute("COMMIT")
    finally:
        if database.in_transaction:
            database.execute("ROLLBACK")
