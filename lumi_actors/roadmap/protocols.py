"""What the roadmap needs of the actors that call it."""

from collections.abc import Sequence
from typing import Protocol

from lumi_actors.messages.events import Event
from lumi_actors.messages.host import Write
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.request import Request, T
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.task_state import TaskState


class TaskJournal(Protocol):
    state: TaskState

    async def record(self, *events: Event) -> None: ...

    async def last_prompt(self) -> tuple[int, str]: ...


class WorkspaceWriter(Protocol):
    async def __call__(self, key: str, writes: Sequence[Write], names: tuple[str, ...]) -> bool:
        """False if a file is no longer as expected. `names` are further resources to lease."""


class CallingLane(Protocol):
    spec: RunSpec
    lane: Lane

    async def ask(self, request: Request[T]) -> T: ...

    async def record(self, *events: Event) -> None: ...
