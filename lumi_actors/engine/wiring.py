"""The actor system of one run, in a process that is started before the run is known.

On macOS, a process that has had a thread or made an HTTP request crashes in its forks. So a command
forks its supervisor before it does either. A chat or an editor's server has done both by its second
message, and starts a new Python instead.
"""

import logging
import os
import pickle
import pkgutil
import resource
import socket
import subprocess
import sys
from collections.abc import Sequence
from typing import BinaryIO

from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime import process, supervisor
from lumi_actors.runtime.sockets import hang_up

_ACTORS = (
    "lumi_actors.host_bridge.actor:HostBridge",
    "lumi_actors.coordinator.actor:Coordinator",
    "lumi_actors.context.actor:Context",
    "lumi_actors.governance.actor:Governance",
)
_STANDBYS = {
    "knowledge": "lumi_actors.knowledge.actor:Knowledge",
    "mcp": "lumi_actors.mcp.actor:Mcp",
    "web": "lumi_actors.web.actor:Web",
}
_OPEN_FILES = 10_000
_LENGTH_BYTES = 8
_MOST_LOCKS = 4


class Spare:
    """A supervisor that waits for its run. The end of `lifeline` ends it, and all that it began."""

    lifeline: socket.socket

    def start(self, spec: RunSpec, schemes: Sequence[str], locks: Sequence[BinaryIO]) -> None:
        """It shares the locks, so that they are held for as long as any actor lives.

        `schemes` are those of the URLs that the run will ask.
        """
        _allow_more_open_files()  # each lane has a socket to this process too
        data = pickle.dumps((spec, schemes))
        length = len(data).to_bytes(_LENGTH_BYTES)
        socket.send_fds(self.lifeline, [length], [lock.fileno() for lock in locks])
        self.lifeline.sendall(data)

    def end(self) -> None:
        hang_up(self.lifeline)
        self.lifeline.close()
        self._wait()

    def _wait(self) -> None:
        raise NotImplementedError


class ForkedSpare(Spare):
    """Only for a process that has started no thread and made no request."""

    def __init__(self) -> None:
        self.lifeline, theirs = socket.socketpair()

        def main() -> None:
            os.setsid()  # it outlives a signal to the terminal's processes, to clean up after them
            _supervise(theirs)

        with theirs:
            self._pid = process.fork(main, [self.lifeline])

    def _wait(self) -> None:
        os.waitpid(self._pid, 0)


class SpawnedSpare(Spare):
    """It does all of its imports while it waits."""

    def __init__(self) -> None:
        self.lifeline, theirs = socket.socketpair()
        self._has_started = False
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def start(self, spec: RunSpec, schemes: Sequence[str], locks: Sequence[BinaryIO]) -> None:
        self._has_started = True
        super().start(spec, schemes, locks)

    def _wait(self) -> None:
        if not self._has_started:
            self._process.kill()  # it may be busy importing, and has nothing to clean up
        self._process.wait()


class Spares:
    """Keeps a supervisor waiting, so that no message of a conversation waits for its imports."""

    def __init__(self) -> None:
        self._waiting: SpawnedSpare | None = None

    def prepare(self) -> None:
        if self._waiting is None:
            self._waiting = SpawnedSpare()

    def take(self) -> Spare:
        waiting = self._waiting
        self._waiting = None
        return waiting if waiting and waiting.is_alive else SpawnedSpare()

    def close(self) -> None:
        if self._waiting:
            self._waiting.end()
        self._waiting = None


def log_to_task(spec: RunSpec) -> None:
    logging.basicConfig(filename=spec.log, format="%(asctime)s %(process)d %(message)s", force=True)
    logging.raiseExceptions = False  # on a full disk, the log cannot be written either


def _cast(schemes: Sequence[str]) -> supervisor.ActorSpecs:
    def lane() -> supervisor.LaneMain:
        from lumi_actors.lanes.forking import warmed

        return warmed(schemes)

    return supervisor.ActorSpecs(_ACTORS, _STANDBYS, lane)


def _allow_more_open_files() -> None:
    """Each lane has a socket in every actor, and macOS begins with a limit of 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        wanted = min(hard, _OPEN_FILES) if hard >= 0 else _OPEN_FILES
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _supervise(lifeline: socket.socket) -> None:
    """The locks that come with the run stay open until the process ends."""
    header, *_ = socket.recv_fds(lifeline, _LENGTH_BYTES, _MOST_LOCKS)
    length = int.from_bytes(header)
    with lifeline.makefile("rb") as stream:
        data = stream.read(length)
    if not header or len(data) < length:  # the command has ended first
        return
    spec, schemes = pickle.loads(data)
    log_to_task(spec)
    _allow_more_open_files()
    supervisor.Supervisor(spec, _cast(schemes), lifeline).run()


def _serve_as_spare() -> None:
    _cast(["http", "https"]).lane()
    for actor in _ACTORS:
        pkgutil.resolve_name(actor)
    _supervise(socket.socket(fileno=sys.stdin.fileno()).dup())


if __name__ == "__main__":
    _serve_as_spare()
