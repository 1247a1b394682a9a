"""Opening a workspace's checkpoints, and finding one."""

import contextlib
from collections.abc import Iterator

from lumi_actors.engine import stored
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.messages.wording import worded
from lumi_actors.substrate.db.checkpoints import Checkpoint
from lumi_actors.substrate.db.journal import Journal, in_force


@contextlib.contextmanager
def open_workspace(places: Places) -> Iterator[Workspace]:
    stored.find_task(places, None)
    with stored.prepare(places), contextlib.closing(Workspace(places)) as workspace:
        yield workspace


def find_checkpoint(workspace: Workspace, name: str, task: str | None = None) -> Checkpoint:
    """With `task`, another task's checkpoint is refused."""
    is_number = name.isascii() and name.isdecimal() and len(name) < 18
    found = workspace.checkpoints.find(int(name)) if is_number else None
    if not found:
        advice = worded(terminal="; `lumi-swarm checkpoints` lists them", editor="")
        raise BadUsage(f"there is no checkpoint {name!r}{advice}")
    if task is not None and found.task != task:
        raise BadUsage(f"checkpoint {name} belongs to another task")
    return found


def restorable_checkpoints(places: Places, task: str) -> list[Checkpoint]:
    """Oldest first."""
    with open_workspace(places) as workspace:
        return [each for each in workspace.checkpoints.of(task) if each.kind != "restored"]


def latest_message_checkpoint(places: Places, task: str) -> Checkpoint | None:
    """Of the user's latest message that no restore has taken out of the conversation."""
    checkpoints = restorable_checkpoints(places, task)
    with contextlib.closing(Journal(places.database)) as journal:
        standing = dict(in_force(journal.all_rows(task)))
    for checkpoint in reversed(checkpoints):
        if checkpoint.kind == "message" and checkpoint.seq in standing:
            return checkpoint
    return None
