"""The record of what has been shortened, and the way back to each source.

Only `ScopesActor` adds to it. A projection may be sent once `publish` has returned, and not
before: by then its source is on disk and its row has committed.
"""

import contextlib
import time
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from lumi_actors.messages.errors import Failed
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.database import connect, transaction
from lumi_actors.substrate.fs.blobs import Blob, Blobs, digest

YOUNG_SECONDS = 300  # a source may be about to be cited

_SOURCES = "context_compaction_sources"
_PROJECTIONS = "context_compaction_projections"
_CURSORS = "context_compaction_cursors"
_RUNS = "context_compaction_runs"


class Cursor(NamedTuple):
    basis: int = 0  # the journal's last event, when this was saved
    hidden: int = 0  # what begins before this event is left out
    message: int = 0  # every block before this one of this message is as short as it can be
    block: int = 0
    window: int = 0  # tokens, that it was all made to fit


class ShortenedResult(NamedTuple):
    ref: str
    seq: int  # of its source in the journal
    level: int
    text: str
    source: str


class CompactionRun(NamedTuple):
    tier: str
    before: int  # bytes
    after: int


class RecoveredSource(NamedTuple):
    text: str
    was_damaged: bool  # its blob was, and has been written again from the journal


class Compactions:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._database = connect(places.database)
        self._blobs = Blobs(places)

    def close(self) -> None:
        self._database.close()

    def cursor(self, scope: str) -> Cursor:
        query = f"SELECT basis, hidden, message, block, window FROM {_CURSORS} WHERE scope = ?"
        return Cursor(*self._database.execute(query, (scope,)).get or ())

    def projections(self, scope: str) -> dict[str, tuple[int, str, str]]:
        """Each one's level, text and source digest. A damaged one is left out."""
        query = f"SELECT ref, level, text, textDigest, source FROM {_PROJECTIONS} WHERE scope = ?"
        return {
            ref: (level, text, source)
            for ref, level, text, sealed, source in self._database.execute(query, (scope,))
            if level and digest(text) == sealed
        }

    def reset(self, scope: str) -> None:
        """The markers that were sent can still be recovered."""
        with transaction(self._database):
            self._database.execute(f"UPDATE {_PROJECTIONS} SET level = 0 WHERE scope = ?", (scope,))
            self._database.execute(f"DELETE FROM {_CURSORS} WHERE scope = ?", (scope,))

    def publish(
        self,
        task: str,
        scope: str,
        made: Sequence[ShortenedResult],
        cursor: Cursor,
        run: CompactionRun | None,
    ) -> None:
        if any(digest(each.source) not in each.text.partition("\n")[0] for each in made):
            raise Failed("a marker does not name its source")
        blobs = [self._blobs.put(each.source) for each in made]
        now = time.time()
        with transaction(self._database, durable=bool(run)):
            for (ref, seq, level, text, _), blob in zip(made, blobs, strict=True):
                self._database.execute(
                    f"REPLACE INTO {_SOURCES} VALUES (?, ?, ?, ?, ?, ?);"
                    f"REPLACE INTO {_PROJECTIONS} VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (*blob, now, ref, task, scope, seq, blob.digest, level, text, digest(text)),
                )
            statement = f"REPLACE INTO {_CURSORS} VALUES (?, ?, ?, ?, ?, ?, ?)"
            self._database.execute(statement, (scope, task, *cursor))
            if run:
                statement = f"INSERT INTO {_RUNS} VALUES (?, ?, ?, ?, ?, ?, ?)"
                self._database.execute(statement, (task, scope, now, len(made), *run))
        for each, blob in zip(made, blobs, strict=True):
            if not self._blobs.path(blob.name).exists():  # a sweep has come between
                self._blobs.put(each.source)

    def recover(self, ref: str) -> RecoveredSource | None:
        query = (
            "SELECT seq, digest, name, bytes, characters, lines"
            f" FROM {_PROJECTIONS} JOIN {_SOURCES} ON source = digest WHERE ref = ?"
        )
        row = self._database.execute(query, (ref,)).get
        if not row:
            return None
        blob = Blob(*row[1:])
        text = self._blobs.get(blob)
        if text is not None:
            return RecoveredSource(text, False)
        event = self._database.execute("SELECT event FROM journal WHERE seq = ?", row[:1]).get
        text = str(msgspec.json.decode(event or "{}").get("text"))
        if digest(text) != blob.digest:
            raise Failed(f"the source of {ref} is damaged, in the blob store and in the journal")
        self._blobs.put(text)
        return RecoveredSource(text, True)

    def collect(self) -> None:
        """Removes the sources that nothing cites."""
        old = time.time() - YOUNG_SECONDS
        with transaction(self._database):
            cited = f"SELECT source FROM {_PROJECTIONS}"
            statement = f"DELETE FROM {_SOURCES} WHERE at < ? AND digest NOT IN ({cited})"
            self._database.execute(statement, (old,))
            kept = {name for (name,) in self._database.execute(f"SELECT name FROM {_SOURCES}")}
            for file in self._places.blobs.glob("*/*"):
                with contextlib.suppress(FileNotFoundError):
                    if file.name not in kept and file.stat().st_mtime < old:
                        file.unlink()
