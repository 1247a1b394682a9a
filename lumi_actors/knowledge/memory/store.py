"""Facts, notes and their links in a SQLite database of their own, with a full-text index."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from lumi_actors.knowledge.memory.fact import Fact, Link
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.knowledge import STORE
from lumi_actors.substrate.db.database import connect, migrate, transaction

MAX_FACTS = 1000
MAX_ENDED = 1000
MAX_NOTES = 5000
MAX_LINKS = 50_000
_KEPT_PROVENANCE = 5
_MIGRATIONS = (
    """
    CREATE TABLE facts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        fact TEXT NOT NULL,
        subject TEXT AS (fact ->> 'subject') STORED,
        is_note INTEGER AS (fact ->> 'type' = 'note') STORED,
        is_live INTEGER AS (fact ->> 'lifecycle' = 'active') STORED,
        updated TEXT AS (fact ->> '$.provenance[#-1].timestamp') STORED
    );
    CREATE INDEX facts_by_subject ON facts (subject);
    CREATE TABLE links (
        source INTEGER NOT NULL,
        relation TEXT NOT NULL,
        target INTEGER NOT NULL,
        PRIMARY KEY (source, target, relation)
    ) WITHOUT ROWID;
    CREATE INDEX links_by_target ON links (target);
    CREATE VIRTUAL TABLE words USING fts5(text, tokenize = 'porter unicode61 remove_diacritics 2');
    CREATE TRIGGER forgotten AFTER DELETE ON facts BEGIN
        DELETE FROM words WHERE rowid = old.id;
        DELETE FROM links WHERE old.id IN (source, target);
    END;
    """,
    # Earlier releases took a plan for a fact.
    """
    UPDATE facts SET fact = json_set(fact, '$.lifecycle', 'withdrawn')
    WHERE subject GLOB 'task:*' AND fact ->> 'text' GLOB 'Asked: * Planned only: *';
    """,
)
_NEWEST = "ORDER BY updated DESC, id DESC"


class Store:
    """Staleness is never stored: it is a matter of the files as they are when one looks."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        migrate(folder / STORE, _MIGRATIONS)
        self._database = connect(folder / STORE)

    def close(self) -> None:
        self._database.close()

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        with transaction(self._database):
            yield

    def add(self, fact: Fact) -> Fact:
        """To say the same again only renews it, so a repeated request has its effect once."""
        for old in self._where("subject = ? AND is_live", fact.subject):
            if old.text == fact.text:
                trail = (*old.provenance, *fact.provenance)
                return self.put(replace(fact, id=old.id, provenance=trail))
            self.put(replace(old, lifecycle="superseded"))
        if fact.type == "note" and self._count("facts WHERE is_note AND is_live") >= MAX_NOTES:
            raise Refused(f"There are {MAX_NOTES:,} notes already. The user can delete some.")
        return self.put(fact)

    def put(self, fact: Fact) -> Fact:
        text = json.encode(replace(fact, provenance=fact.provenance[-_KEPT_PROVENANCE:])).decode()
        query = "INSERT INTO facts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET fact = ?2 RETURNING id"
        number = self._database.execute(query, (fact.id or None, text)).get
        words = " ".join([fact.text, *fact.files])
        self._database.execute("REPLACE INTO words (rowid, text) VALUES (?, ?)", (number, words))
        return replace(fact, id=number)

    def reinstate(self, fact: Fact) -> None:
        """A withdrawn fact, unless another has taken up its subject meanwhile."""
        is_replaced = self._where("subject = ? AND is_live", fact.subject)
        self.put(replace(fact, lifecycle="superseded" if is_replaced else "active"))

    def trim(self) -> None:
        """Notes stay until someone ends them."""
        oldest = f"{_NEWEST} LIMIT -1 OFFSET ?"
        for fact in self._where(f"is_live AND NOT is_note {oldest}", MAX_FACTS):
            self.put(replace(fact, lifecycle="archived"))
        self.delete(fact.id for fact in self._where(f"NOT is_live {oldest}", MAX_ENDED))

    def delete(self, numbers: Iterable[int]) -> None:
        self._database.executemany("DELETE FROM facts WHERE id = ?", [(n,) for n in numbers])

    def get(self, number: int) -> Fact:
        fits_sqlite = 0 < number < 1 << 62
        found = self._where("id = ?", number) if fits_sqlite else []
        if not found:
            raise Refused(f"There is no note or fact #{number}.")
        return found[0]

    def all(self) -> list[Fact]:
        """Newest first."""
        return self._where(f"true {_NEWEST}")

    def latest(self, subject: str) -> list[Fact]:
        """The newest live one whose subject starts with this, if there is any."""
        return self._where(f"subject GLOB ? AND is_live {_NEWEST} LIMIT 1", f"{subject}*")

    def matching(self, words: Sequence[str], limit: int) -> list[Fact]:
        """The live ones that have any of the words, best first."""
        query = (
            "SELECT id, fact FROM words JOIN facts ON id = words.rowid"
            " WHERE words MATCH ? AND is_live ORDER BY rank, id DESC LIMIT ?"
        )
        phrases = " OR ".join('"' + word.replace('"', '""') + '"' for word in words)
        return self._facts(query, phrases, limit) if words else []

    def best_linked(self, limit: int) -> list[Fact]:
        count = "(SELECT count(*) FROM links WHERE {} = id)".format
        order = f"{count('source')} + {count('target')} DESC, is_note DESC, updated DESC, id DESC"
        return self._where(f"is_live ORDER BY {order} LIMIT ?", limit)

    def link(self, link: Link) -> None:
        if self._count("links") >= MAX_LINKS:
            raise Refused(f"There are {MAX_LINKS:,} links already.")
        row = self.get(link.source).id, link.relation, self.get(link.target).id
        self._database.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", row)

    def links(self, number: int) -> list[Link]:
        query = "SELECT source, relation, target FROM links WHERE source = ?1 OR target = ?1"
        return [Link(*row) for row in self._database.execute(query, (number,))]

    def fold(self, old: Fact, new: Fact) -> None:
        """The new one takes over the links."""
        self.put(replace(old, lifecycle="superseded"))
        self._database.execute(
            "UPDATE OR REPLACE links SET source = :new WHERE source = :old;"
            "UPDATE OR REPLACE links SET target = :new WHERE target = :old;"
            "DELETE FROM links WHERE source = :new AND target = :new",
            {"old": old.id, "new": new.id},
        )

    def _count(self, rows: str) -> int:
        return int(self._database.execute(f"SELECT count(*) FROM {rows}").get)

    def _where(self, condition: str, *values: str | int) -> list[Fact]:
        return self._facts(f"SELECT id, fact FROM facts WHERE {condition}", *values)

    def _facts(self, query: str, *values: str | int) -> list[Fact]:
        rows = self._database.execute(query, values)
        return [replace(json.decode(text, type=Fact), id=number) for number, text in rows]
