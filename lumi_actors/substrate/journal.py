"""Tasks and their append-only journals. Only the coordinator writes; anyone may read."""

import time
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, json

from lumi_actors.messages.events import Event, LaneEvent
from lumi_actors.messages.options import Options
from lumi_actors.substrate.database import connect, transaction

_EVENT: json.Decoder[Event] = json.Decoder(Event)


class Task(Struct, frozen=True):
    id: str
    began: float
    options: Options


class Journal:
    def __init__(self, database: Path) -> None:
        self._database = connect(database)

    def close(self) -> None:
        self._database.close()

    def tasks(self) -> list[Task]:
        """Newest first."""
        rows = self._database.execute("SELECT id, began, options FROM tasks ORDER BY rowid DESC")
        return [Task(name, began, json.decode(saved, type=Options)) for name, began, saved in rows]

    def events(self, task: str) -> list[Event]:
        rows = self._database.execute(
            "SELECT event FROM journal WHERE task = ? ORDER BY seq", (task,)
        )
        return [_EVENT.decode(event) for (event,) in rows]

    def lane_events(self, task: str, lane: str, after: int = 0) -> list[tuple[int, Event]]:
        rows = self._database.execute(
            "SELECT seq, event FROM journal WHERE task = ? AND lane = ? AND seq > ? ORDER BY seq",
            (task, lane, after),
        )
        return [(seq, _EVENT.decode(event)) for seq, event in rows]

    def append(self, task: str, events: Sequence[Event], save: Task | None = None) -> None:
        """Adds the events and, in the same transaction, saves the task's options if given."""
        with transaction(self._database):
            if save:
                self._database.execute(
                    "INSERT INTO tasks VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET options = ?3",
                    (save.id, save.began, json.encode(save.options).decode()),
                )
            for event in events:
                lane = event.lane if isinstance(event, LaneEvent) else None
                self._database.execute(
                    "INSERT INTO journal (task, lane, at, event) VALUES (?, ?, ?, ?)",
                    (task, lane, time.time(), json.encode(event).decode()),
                )
