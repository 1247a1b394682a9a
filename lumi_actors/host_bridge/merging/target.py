"""Where lanes start from and land: the workspace, or a Git branch."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.merge.folders import Files
from lumi_actors.messages.landing import Land
from lumi_actors.messages.text import some
from lumi_actors.substrate.checkpoints import Cause
from lumi_actors.substrate.trees import Change


class Written(NamedTuple):
    commit: str | None = None


class MergeTarget(Protocol):
    """Every method needs the workspace's lock."""

    branch: str | None

    def snapshot(self, since: float = math.inf) -> str:
        """One that was begun after `since`, in nanoseconds, will do."""

    def files(self) -> Files: ...

    def count(self) -> int:
        """How many changes LUMI has ever made to it."""

    def refuses(self, paths: Sequence[str]) -> set[str]:
        """Those that never land here."""

    def write(self, request: Land, changes: Sequence[Change]) -> Written | None:
        """None, with nothing changed, if a file is not as its change expects."""

    def find(self, key: str) -> Written | None:
        """The write with this key, if it has happened."""


class WorkspaceTarget:
    branch: str | None = None

    def __init__(self, workspace: Workspace, task: str) -> None:
        self._workspace = workspace
        self._task = task

    def snapshot(self, since: float = math.inf) -> str:
        return self._workspace.snapshot(since)

    def files(self) -> Files:
        return self._workspace

    def count(self) -> int:
        return self._workspace.writes.count()

    def refuses(self, paths: Sequence[str]) -> set[str]:
        return set()

    def write(self, request: Land, changes: Sequence[Change]) -> Written | None:
        label = f"lane {request.lane}: {some(request.proposal.paths, 5)}"
        cause = Cause(self._task, "merge", request.lane, label)
        is_written = self._workspace.apply(cause, request.key, changes, request.lease)
        return Written() if is_written else None

    def find(self, key: str) -> Written | None:
        return Written() if self._workspace.writes.has_made(self._task, key) else None
