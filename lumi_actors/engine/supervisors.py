"""Starting a session's supervisor, before its first run is known.

On macOS, a process that has had a thread or made an HTTP request crashes in its forks. So a command
forks its supervisor before it does either, and everything else starts a new Python.
"""

import os
import signal
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from functools import cache

from lumi_actors.engine import wiring
from lumi_actors.runtime.process import fork
from lumi_actors.runtime.sockets import hang_up, has_ended


class Supervisor(ABC):
    lifeline: socket.socket  # its end ends the supervisor, and all that it began
    has_had_a_run = False

    @property
    def is_alive(self) -> bool:
        return not has_ended(self.lifeline)

    def end(self) -> None:
        """Returns once nothing of the session is left. A repeat does nothing."""
        if self.lifeline.fileno() < 0:
            return
        hang_up(self.lifeline)
        self.lifeline.close()
        if not self.has_had_a_run:
            self._kill()  # it may be busy importing, and has nothing to clean up
        self._wait()

    @abstractmethod
    def _kill(self) -> None: ...

    @abstractmethod
    def _wait(self) -> None: ...


class ForkedSupervisor(Supervisor):
    """Only for a process that has started no thread and made no request."""

    def __init__(self) -> None:
        self.lifeline, theirs = socket.socketpair()

        def main() -> None:
            os.setsid()  # it outlives a signal to the terminal's processes, to clean up after them
            for number in (signal.SIGINT, signal.SIGHUP):  # these are for the command to act on
                if signal.getsignal(number) != signal.SIG_IGN:
                    signal.signal(number, lambda *_: None)
            wiring.supervise(theirs)

        wiring.import_for_both()
        with theirs:
            self._pid = fork(main, close=[self.lifeline])

    def _kill(self) -> None:
        os.kill(self._pid, signal.SIGKILL)

    def _wait(self) -> None:
        os.waitpid(self._pid, 0)


@cache
def supervisor_of_command() -> ForkedSupervisor:
    """A command has one session at most. The first call forks its supervisor."""
    return ForkedSupervisor()


class SpawnedSupervisor(Supervisor):
    """It does its imports while it waits for the first run."""

    def __init__(self) -> None:
        self.lifeline, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", wiring.__name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    def _kill(self) -> None:
        self._process.kill()

    def _wait(self) -> None:
        self._process.wait()


class SpareSupervisor:
    """Keeps one waiting, so that no session's first message waits for the imports."""

    def __init__(self) -> None:
        self._waiting = SpawnedSupervisor()

    def take(self) -> Supervisor:
        taken = self._waiting
        self._waiting = SpawnedSupervisor()
        return taken if taken.is_alive else SpawnedSupervisor()

    def close(self) -> None:
        self._waiting.end()
