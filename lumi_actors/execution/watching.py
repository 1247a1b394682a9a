"""Whether a command's writes can be watched, which keeps it from gaining privileges."""

import os
import re
import shutil
import stat
import sys
from collections.abc import Sequence

from lumi_actors.execution.first_write import FirstWrite, PreparingObserver
from lumi_actors.execution.linux import interception
from lumi_actors.execution.write_log import WriteLog, WriteObserver

_WATCHER = "lumi_actors.execution.watcher"
_WORD = re.compile(r"[\w./+-]+")
_MAX_WORDS = 500
_START_PRIVILEGED_PROGRAMS = {"podman", "buildah", "flatpak", "unshare", "sshfs"}
_COMPLAINTS = (
    "no new privileges",
    "NO_NEW_PRIVS",
    "effective uid is not 0",
    "snap-confine",
    "newuidmap",
)


class CommandWatch:
    """Over one command of the root agent. It is made before the command's checkpoint is taken."""

    def __init__(
        self, log: WriteLog, scanned_at: int, first_write: FirstWrite | None = None
    ) -> None:
        self._log = log
        self.scanned_at = scanned_at  # in nanoseconds
        self._first_write = first_write
        self._observers: list[WriteObserver] = []

    @property
    def has_processes(self) -> bool:
        """A daemon outlives the command that started it."""
        return not all(observer.has_ended for observer in self._observers)

    @property
    def seconds_held(self) -> float:
        """For how long the command has waited for its checkpoint."""
        return self._first_write.seconds_held if self._first_write else 0.0

    def observer(self) -> interception.Observer:
        observer = WriteObserver(self._log, self.scanned_at)
        self._observers.append(observer)
        return PreparingObserver(self._first_write, observer) if self._first_write else observer

    def wrapped(self, words: Sequence[str]) -> list[str]:
        """For a command that another program starts, such as the editor."""
        settings = (self._log.workspace, self._log.task_folder, self.scanned_at)
        return [sys.executable, "-E", "-P", "-m", _WATCHER, *map(str, settings), *words]


def can_watch(command: str) -> bool:
    if not interception.is_available():
        return False
    words = list(dict.fromkeys(_WORD.findall(command)))[:_MAX_WORDS]
    return os.geteuid() == 0 or not any(map(_needs_privileges, words))


def was_hindered(output: str) -> bool:
    """Whether a program that the command started in turn needed privileges."""
    return os.geteuid() != 0 and any(complaint in output for complaint in _COMPLAINTS)


def _needs_privileges(word: str) -> bool:
    program = shutil.which(word)
    if program is None:
        return False
    if program.startswith(("/snap/", "/var/lib/snapd/")) or word in _START_PRIVILEGED_PROGRAMS:
        return True
    return bool(os.stat(program).st_mode & (stat.S_ISUID | stat.S_ISGID))
