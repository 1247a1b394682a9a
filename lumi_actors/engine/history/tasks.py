"""A workspace's tasks: how each stands, keeping one, and deleting one."""

import contextlib
from typing import Any

import msgspec

from lumi_actors.engine import stored
from lumi_actors.engine.project.memory import forget_task
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.text import local_time, one_line
from lumi_actors.messages.wording import worded
from lumi_actors.substrate import retention
from lumi_actors.substrate.db.compactions import Compactions, RecoveredSource
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.db.journal import Journal
from lumi_actors.substrate.fs.locks import is_held


def overview(places: Places, task: Task) -> dict[str, Any]:
    with contextlib.closing(Journal(places.database)) as journal:
        state = TaskState(journal.outline(task.id))
    is_running = is_held(places.task_lock(task.id))
    status = state.result.status if state.result else "running" if is_running else "interrupted"
    return {
        "id": task.id,
        "began": local_time(task.began),
        "status": status,
        "favourite": task.favourite,
        "title": state.title,
        "usage": msgspec.to_builtins(state.result.usage) if state.result else None,
    }


def set_favourite(places: Places, task: Task, is_favourite: bool) -> None:
    """A favourite is never cleaned up."""
    with contextlib.closing(Journal(places.database)) as journal:
        journal.favour(task.id, is_favourite)


def delete_task(places: Places, name: str, force: bool) -> None:
    task = stored.find_task(places, name)
    with contextlib.closing(connect(places.database)) as database:
        reason = retention.reason_to_keep(places, database, task.id)
        if reason and not force:
            advice = worded(terminal="; see --force", editor="")
            raise BadUsage(f"task {task.id} was not deleted, since {reason}{advice}")
        with stored.claim(places, task.id):
            retention.delete(places, database, task.id)
    forget_task(places, task.id)


def recover_block(places: Places, ref: str) -> RecoveredSource:
    """The exact source of a block that was shortened for the model, by its marker's ref."""
    found = None
    if stored.all_tasks(places):
        with contextlib.closing(Compactions(places)) as compactions:
            found = compactions.recover(ref.strip().removeprefix("ref=").strip('"').lower())
    if not found:
        raise BadUsage(
            f"no block of this workspace has the ref {one_line(ref)}; a ref looks like"
            " ctx_msg_ID:ctx_blk_ID, and goes when its task is deleted"
        )
    return found
