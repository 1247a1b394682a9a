"""Which tasks may be deleted, and deleting one."""

import contextlib
import json
import time
from collections.abc import Iterator

import apsw

from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.database import connect, transaction
from lumi_actors.substrate.db.lifecycle import LifecycleStore
from lumi_actors.substrate.db.views import has_unmerged_work
from lumi_actors.substrate.fs.files import remove
from lumi_actors.substrate.fs.locks import is_held

GRACE_SECONDS = 7 * 24 * 3600
_TABLES = (
    *("journal", "views", "effects", "checkpoints", "branch_commits"),
    *("positions", "nested_positions"),
    *("task_lifecycle_records", "task_lifecycle_events", "task_completions"),
    *("context_compaction_projections", "context_compaction_cursors", "context_compaction_runs"),
)


def reason_to_keep(places: Places, database: apsw.Connection, task: str) -> str | None:
    state = LifecycleStore(database).of(task).state
    if is_held(places.task_lock(task)):
        return "it is running"
    if database.execute("SELECT favourite FROM tasks WHERE id = ?", (task,)).get:
        return "it is a favourite"
    if state != "completed" and has_unmerged_work(database, task):
        return "it has unmerged work"
    if state not in ("completed", "failed", "timed_out"):
        return "it is waiting to be resumed"
    restores = "SELECT max(at) FROM checkpoints WHERE task = ? AND kind = 'restore'"
    if time.time() - (database.execute(restores, (task,)).get or 0) < GRACE_SECONDS:
        return "it can still undo a recent restore"
    return None


def deletable(places: Places, database: apsw.Connection) -> Iterator[str]:
    """The longest unused first. The one used last always stays, so that it can be undone."""
    query = "SELECT id FROM tasks ORDER BY (SELECT max(seq) FROM journal WHERE task = id)"
    tasks = [task for (task,) in database.execute(query)]
    return (task for task in tasks[:-1] if not reason_to_keep(places, database, task))


def is_abandoned(places: Places) -> bool:
    with contextlib.closing(connect(places.database)) as database:
        tasks = [task for (task,) in database.execute("SELECT id FROM tasks")]
        idle = time.time() - (database.execute("SELECT max(at) FROM journal").get or 0)
        return idle > GRACE_SECONDS and not any(reason_to_keep(places, database, t) for t in tasks)


def delete(places: Places, database: apsw.Connection, task: str) -> None:
    """The rows go first. If the files are left by a crash, a sweep finds them."""
    with transaction(database):
        database.execute("DELETE FROM tasks WHERE id = ?", (task,))
        for table in _TABLES:
            database.execute(f"DELETE FROM {table} WHERE task = ?", (task,))
        # An operator's reasons outlive the task.
        database.execute(
            "DELETE FROM swarm_claims WHERE task = ? AND event != 'overridden'", (task,)
        )
    remove_files(places, task)


def remove_files(places: Places, task: str) -> None:
    for reservation in places.checkouts.glob("*/reserved"):
        if json.dumps(task) in reservation.read_text():
            reservation.unlink()
    remove(places.shadow / "refs/lumi" / task)
    remove(places.task(task))
