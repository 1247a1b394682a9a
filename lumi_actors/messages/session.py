"""What every process knows from birth: the task, its options and where its data lies."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from lumi_actors.messages.conversation import Image
from lumi_actors.messages.customization import Customization
from lumi_actors.messages.jobs import Job
from lumi_actors.messages.options import Options


def data_home() -> Path:
    return Path(os.environ.get("LUMI_HOME") or "~/.dietcode/data").expanduser().resolve()


@dataclass(frozen=True)
class Places:
    workspace: Path
    home: Path
    # Of its data folder. A workspace that has moved keeps the one that its first path gave it.
    data_name: str | None = field(default=None, compare=False)

    @cached_property
    def data(self) -> Path:
        name = self.data_name or hashlib.sha256(bytes(self.workspace)).hexdigest()[:16]
        return self.home / "workspaces" / name

    @property
    def database(self) -> Path:
        return self.data / "dietcode.db"

    @property
    def shadow(self) -> Path:
        return self.data / "shadow.git"

    @property
    def blobs(self) -> Path:
        return self.data / "blobs"

    @property
    def checkouts(self) -> Path:
        return self.data / "checkouts"

    @property
    def knowledge(self) -> Path:
        """Apart from the database, so that no fault here can touch the authority."""
        return self.data / "knowledge"

    @property
    def use_lock(self) -> Path:
        """Shared by all who use the shadow repository; held alone to collect its garbage."""
        return self.data / "use.lock"

    def task(self, task: str) -> Path:
        return self.data / "tasks" / task

    def images(self, task: str) -> Path:
        return self.task(task) / "images"

    def receipts(self, task: str) -> Path:
        return self.task(task) / "subagent_executions"

    def sockets(self, task: str) -> Path:
        """A link to the sockets of the task's actors, while it runs."""
        return self.task(task) / "sockets"

    def task_lock(self, task: str) -> Path:
        """Locked for as long as any process of the task lives."""
        return self.task(task) / "lock"


class Start(Struct, frozen=True, tag=True):
    work: str | Job
    images: tuple[Image, ...] = ()


class Resume(Struct, frozen=True, tag=True):
    message: str | None
    images: tuple[Image, ...] = ()
    changes_course: bool = False  # what an interrupt left unfinished is dropped
    was_queued: bool = False  # it was written before the last run ended, so it answers nothing


class Retry(Struct, frozen=True, tag=True):
    lane: str
    fresh: bool
    message: str | None
    model: str | None
    provider: str | None


class Apply(Struct, frozen=True, tag=True):
    lane: str


class Stop(Struct, frozen=True, tag=True):
    lane: str


Order = Start | Resume | Retry | Apply | Stop


class Front(Struct, frozen=True):
    """What the person's terminal or editor can do."""

    can_ask: bool
    streams: bool = False  # the root agent's words, as they come
    reads: bool = False  # files, with their unsaved text
    writes: bool = False
    runs: bool = False  # commands
    is_extended: bool = False  # it knows LUMI's additions to the protocol


@dataclass(frozen=True)
class Session:
    places: Places
    task: str
    run: str
    began: float  # when the task was first started
    order: Order
    options: Options
    custom: Customization
    front: Front
    sockets: Path
    secrets: tuple[str, ...] = field(repr=False)  # provider keys, to be kept out of everything

    @property
    def log(self) -> Path:
        return self.places.task(self.task) / "actors.log"

    @cached_property
    def output(self) -> Path:
        """Holds command output that was too long for the model."""
        return self.places.task(self.task) / "output"
