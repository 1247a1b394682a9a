"""Opening a workspace's data, and finding a task or a lane in it."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.events import Event
from lumi_actors.messages.lane_state import LaneState
from lumi_actors.messages.options import Options
from lumi_actors.messages.places import Places, data_home
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.text import plain, some
from lumi_actors.messages.wording import worded
from lumi_actors.substrate.db.database import connect, migrate
from lumi_actors.substrate.db.journal import Journal
from lumi_actors.substrate.db.views import ViewKey, ViewState, load_view
from lumi_actors.substrate.fs.locks import locked, try_lock
from lumi_actors.substrate.git.patches import diff
from lumi_actors.substrate.git.trees import Trees
from lumi_actors.substrate.requirements import require_git, require_local_disk
from lumi_actors.substrate.workspaces import all_known, locate, make_data_folder

_LOCK_SECONDS = 3  # the processes of a run that was just killed take a moment to go


def places_of(folder: Path) -> Places:
    home = data_home()
    if plain(str(folder)) != str(folder):
        raise BadUsage(f"the workspace's path is not valid UTF-8: {folder}")
    if folder.is_relative_to(home):
        raise BadUsage(f"the workspace cannot be inside LUMI's data folder, {home}")
    return locate(folder, home)


def new_task_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


def new_task(options: Options) -> Task:
    return Task(new_task_id(), time.time(), options)


def workspaces() -> list[Places]:
    return all_known(data_home())


def prepare(places: Places) -> BinaryIO:
    """Makes the data fit to use, and keeps its objects from collection until the file is closed."""
    require_git()
    require_local_disk(places.data)
    make_data_folder(places)
    migrate(places.database)
    return locked(places.use_lock, shared=True)


def claim(places: Places, task: str) -> BinaryIO:
    """A task runs, or is restored or deleted, in one place at a time."""
    places.task(task).mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        lock = try_lock(places.task_lock(task))
        if lock:
            return lock
        if time.monotonic() > deadline:
            raise BadUsage(f"task {task} is still running in another process")
        time.sleep(0.02)


def all_tasks(places: Places) -> list[Task]:
    with journal_if_any(places) as journal:
        return journal.tasks() if journal else []


@contextlib.contextmanager
def journal_if_any(places: Places) -> Iterator[Journal | None]:
    """Each message waits for this, so the database is opened once unless it needs migrating."""
    if not places.database.exists():
        yield None
        return
    require_local_disk(places.data)
    with contextlib.closing(Journal(places.database)) as journal:
        if journal.is_current:
            yield journal
            return
    migrate(places.database)
    with contextlib.closing(Journal(places.database)) as journal:
        yield journal


def saved_task(places: Places, name: str) -> Task | None:
    with journal_if_any(places) as journal:
        return journal.task(name) if journal else None


def find_task(places: Places, name: str | None) -> Task:
    """The latest, if no name is given."""
    tasks = all_tasks(places)
    if not tasks:
        advice = worded(terminal="; start one with `run`", editor="")
        raise BadUsage(f"there is no task in {places.workspace} yet{advice}")
    for task in tasks:
        if name in (None, task.id):
            return task
    raise BadUsage(f"there is no task {name}; the latest are {some([t.id for t in tasks[:5]])}")


def events_of(places: Places, task: str) -> list[Event]:
    with contextlib.closing(Journal(places.database)) as journal:
        return journal.events(task)


def outline_of(places: Places, task: str) -> tuple[list[Event], float]:
    """The events of the task as a whole and the user's messages; and when it was last active."""
    with contextlib.closing(Journal(places.database)) as journal:
        return journal.outline(task), journal.last_active(task)


def state_of(places: Places, task: str) -> TaskState:
    return TaskState(events_of(places, task))


class Reading(NamedTuple):
    """A task's state, and the place in the journal up to which it was read."""

    state: TaskState
    seq: int = 0


def read_task(places: Places, task: str, earlier: Reading | None = None) -> Reading:
    """Of a task that is not stored, the state is empty. `earlier` is kept if it still holds."""
    with journal_if_any(places) as journal:
        if not (journal and journal.task(task)):
            return Reading(TaskState())
        seq = journal.last_seq(task)
        if earlier and earlier.seq == seq:
            return earlier
        return Reading(TaskState(journal.events(task)), seq)


def hand_off_of(places: Places, task: str) -> str:
    hand_off = state_of(places, find_task(places, task).id).hand_off
    if not hand_off:
        raise BadUsage(f"task {task} did not end with a hand-off; ask it for /newtask")
    return hand_off


def find_lane(state: TaskState, name: str) -> LaneState:
    """By its id or, after `--each`, its file."""
    lanes = [lane for lane in state.lanes.values() if lane.swarm]
    for lane in sorted(lanes, key=lambda lane: lane.lane.id != name):
        if name in (lane.lane.id, lane.lane.file):
            return lane
    known = some([lane.lane.id for lane in lanes]) or "none"
    raise BadUsage(f"the task has no lane {name!r}; its lanes are: {known}")


def lane_view(places: Places, task: str, lane: str, attempt: int) -> ViewState | None:
    with contextlib.closing(connect(places.database)) as database:
        return load_view(database, ViewKey(task, lane, attempt))


def lane_diff(places: Places, task: str, lane: str, attempt: int) -> bytes:
    from lumi_actors.host_bridge.merging.repairs import all_work  # which `run` need not wait for

    view = lane_view(places, task, lane, attempt)
    if not view:
        return b""
    with prepare(places):
        trees = Trees(places.shadow)
        with contextlib.closing(trees.objects):
            return diff(trees, all_work(trees, view), binary=True)
