"""The branch that a task's work is meant for, and that of each of its lanes."""

import os

import apsw

from lumi_actors.messages.jobs import ROOT
from lumi_actors.substrate.git.position import Position


class Positions:
    """The root agent's row is the task's own."""

    def __init__(self, database: apsw.Connection, task: str) -> None:
        self._database = database
        self._task = task

    def of(self, lane: str) -> Position | None:
        query = "SELECT branch, detached_at, operation FROM positions WHERE task = ? AND lane = ?"
        row = self._database.execute(query, (self._task, lane)).fetchone()
        return Position(*row) if row else None

    def lanes(self) -> list[str]:
        query = "SELECT lane FROM positions WHERE task = ? AND lane != ?"
        return [lane for (lane,) in self._database.execute(query, (self._task, ROOT))]

    def set(self, lane: str, position: Position) -> None:
        self._database.execute(
            "INSERT INTO positions (task, lane, branch, detached_at, operation)"
            " VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (task, lane)"
            " DO UPDATE SET branch = ?3, detached_at = ?4, operation = ?5",
            (self._task, lane, *position),
        )

    def nested(self) -> dict[str, Position]:
        """Of the repositories inside the workspace, by folder. Lanes share the task's."""
        query = "SELECT folder, branch, detached_at, operation FROM nested_positions WHERE task = ?"
        rows = self._database.execute(query, (self._task,))
        return {os.fsdecode(folder): Position(*position) for folder, *position in rows}

    def set_nested(self, folder: str, position: Position) -> None:
        statement = "REPLACE INTO nested_positions VALUES (?, ?, ?, ?, ?)"
        self._database.execute(statement, (self._task, os.fsencode(folder), *position))

    def last_message(self) -> int | None:
        """Where in the journal the message is at which the task's position was last taken."""
        query = "SELECT message FROM positions WHERE task = ? AND lane = ?"
        seq: int | None = self._database.execute(query, (self._task, ROOT)).get
        return seq

    def note_message(self, seq: int) -> None:
        statement = "UPDATE positions SET message = ? WHERE task = ? AND lane = ?"
        self._database.execute(statement, (seq, self._task, ROOT))

    def is_waived(self, lane: str) -> bool:
        """Whether the person has said to go on without this lane's landed work."""
        query = "SELECT is_waived FROM positions WHERE task = ? AND lane = ?"
        return bool(self._database.execute(query, (self._task, lane)).get)

    def waive(self, lane: str, is_waived: bool) -> None:
        statement = "UPDATE positions SET is_waived = ? WHERE task = ? AND lane = ?"
        self._database.execute(statement, (is_waived, self._task, lane))
