"""The one interface to every way of confining a command."""

import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from lumi_actors.execution.linux import interception
from lumi_actors.execution.linux.interception import InterceptionRules, Observer
from lumi_actors.execution.policy import Policy

Process = subprocess.Popen[bytes]
Stream = int | IO[bytes] | None


@dataclass(frozen=True, kw_only=True)
class Launch:
    words: Sequence[str]
    folder: Path
    variables: Mapping[str, str]
    stdin: Stream = subprocess.DEVNULL
    stdout: Stream = subprocess.PIPE
    stderr: Stream = subprocess.STDOUT
    has_own_session: bool = True
    owns_stdout: bool = False  # no wrapper keeps that open once the program has closed it
    observer: Observer | None = None  # is told what it writes, where the system allows

    def wrapped(self, wrapper: Sequence[str], variables: Mapping[str, str]) -> "Launch":
        words = [*wrapper, *self.words]
        return replace(self, words=words, variables={**self.variables, **variables})

    def spawn(self) -> Process:
        # Popen would open it for writing too, which a watch must stop and judge.
        with open(os.devnull, "rb", 0) as nothing:
            return subprocess.Popen(
                self.words,
                cwd=self.folder,
                env=self.variables,
                stdin=nothing if self.stdin == subprocess.DEVNULL else self.stdin,
                stdout=self.stdout,
                stderr=self.stderr,
                start_new_session=self.has_own_session,
            )

    def spawn_observed(self) -> Process:
        if self.observer is None:
            return self.spawn()
        return interception.start(
            self.spawn, InterceptionRules(observer=self.observer), keeps_thread=True
        )


class Sandbox(ABC):
    name: str
    confines = True
    can_mount = False  # so a checkout can appear at the workspace's path
    can_overlay = False
    ends_processes = False  # all that a command started end with it

    @abstractmethod
    def start(self, launch: Launch, policy: Policy) -> Process: ...


class Unconfined(Sandbox):
    name = "none"
    confines = False

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def start(self, launch: Launch, policy: Policy) -> Process:
        return launch.spawn_observed()


class Unavailable(Exception):
    """Says why a sandbox cannot be used on this machine."""


SWITCHED_OFF = Unconfined("it is switched off")
