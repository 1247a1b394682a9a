"""Where each task is in its life cycle, and the one row that says it completed."""

import time
from typing import Literal, NamedTuple

import apsw

from lumi_actors.messages.errors import Failed
from lumi_actors.messages.governance import Lease
from lumi_actors.substrate.db.database import transaction
from lumi_actors.substrate.db.fencing import NAME, check_fence

State = Literal[
    "registered", "active", "suspended", "completed", "cancelled", "failed", "timed_out"
]


class Lifecycle(NamedTuple):
    generation: int = 1
    revision: int = 0
    state: State = "registered"
    is_cancelling: bool = False


def completion_resource(task: str) -> str:
    return f"task-completion:{task}"


class LifecycleStore:
    """Only the coordinator writes these tables."""

    def __init__(self, database: apsw.Connection) -> None:
        self._database = database

    def of(self, task: str) -> Lifecycle:
        query = "SELECT generation, revision, state, cancelling FROM task_lifecycle_records"
        row = self._database.execute(f"{query} WHERE task = ?", (task,)).get
        return Lifecycle(row[0], row[1], row[2], bool(row[3])) if row else Lifecycle()

    def swap(self, task: str, old: Lifecycle, new: Lifecycle, intent: str) -> None:
        with transaction(self._database):
            self._swap(task, old, new, intent)

    def complete(
        self, task: str, old: Lifecycle, new: Lifecycle, decision: str, lease: Lease
    ) -> None:
        """The row and the new state commit together, under a live lease and the evaluated state."""
        with transaction(self._database, durable=True):
            if [grant.resource for grant in lease] != [NAME + completion_resource(task)]:
                raise Failed("The task cannot complete without its completion lease.")
            check_fence(self._database, lease, ())
            self._swap(task, old, new, "complete")
            self._database.execute(
                "INSERT INTO task_completions VALUES (?, ?, ?, ?, ?)",
                (task, new.generation, decision, lease[0].token, time.time()),
            )

    def _swap(self, task: str, old: Lifecycle, new: Lifecycle, intent: str) -> None:
        stored = self.of(task)
        if stored != old:
            is_stale = stored.generation != old.generation
            reason = "stale_generation" if is_stale else "compare_and_swap_failed"
            raise Failed(f"The task's state cannot change: {reason}.")
        self._database.execute(
            "REPLACE INTO task_lifecycle_records VALUES (?, ?, ?, ?, ?);"
            "INSERT INTO task_lifecycle_events VALUES (?, ?, ?, ?, ?, ?)",
            (task, *new, task, new.generation, new.revision, intent, new.state, time.time()),
        )
