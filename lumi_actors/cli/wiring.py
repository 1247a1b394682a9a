"""The actor system of one run, in a process that is started before it is needed.

`run` forks its supervisor. An editor's server cannot, since it has threads and sockets by then, so
it keeps one of these waiting with the imports done.
"""

import asyncio
import logging
import pkgutil
import resource
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from msgspec import msgpack

from lumi_actors.messages.session import Session
from lumi_actors.runtime import supervisor

_ACTORS = (
    "lumi_actors.host_bridge.actor:HostBridge",
    "lumi_actors.coordinator.actor:Coordinator",
    "lumi_actors.context.actor:Context",
    "lumi_actors.governance.actor:Governance",
)
_STANDBYS = {
    "knowledge": "lumi_actors.knowledge.actor:Knowledge",
    "mcp": "lumi_actors.host_bridge.mcp.actor:Mcp",
    "web": "lumi_actors.host_bridge.web.actor:Web",
}
_OPEN_FILES = 10_000
_LENGTH_BYTES, _MOST_LOCKS = 8, 4


def fork(session: Session, schemes: Sequence[str]) -> tuple[int, socket.socket]:
    """Returns the supervisor's id, and the lifeline whose end ends it."""
    _prepare(session)
    return supervisor.start(session, _cast(schemes))


class Spare:
    def __init__(self) -> None:
        self.lifeline, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    async def start(self, session: Session, locks: Sequence[BinaryIO]) -> None:
        """It shares the locks, so that they are held for as long as any actor lives."""
        data = msgpack.encode(session, enc_hook=str)
        length = len(data).to_bytes(_LENGTH_BYTES)
        descriptors = [lock.fileno() for lock in locks]
        socket.send_fds(self.lifeline, [length], descriptors)
        await asyncio.to_thread(self.lifeline.sendall, data)

    async def end(self) -> None:
        self.lifeline.close()
        await asyncio.to_thread(self._process.wait)


def _cast(schemes: Sequence[str]) -> supervisor.Cast:
    def lane() -> supervisor.LaneMain:
        from lumi_actors.lanes.forking import warmed

        return warmed(schemes)

    return supervisor.Cast(_ACTORS, _STANDBYS, lane)


def _prepare(session: Session) -> None:
    logging.basicConfig(
        filename=session.log, format="%(asctime)s %(process)d %(message)s", force=True
    )
    logging.raiseExceptions = False  # on a full disk, the log cannot be written either
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:  # each lane has a socket in every actor
        wanted = min(hard, _OPEN_FILES) if hard >= 0 else _OPEN_FILES
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _serve_as_spare() -> None:
    cast = _cast(["http", "https"])
    cast.lane()
    for actor in _ACTORS:
        pkgutil.resolve_name(actor)
    lifeline = socket.socket(fileno=sys.stdin.fileno()).dup()
    length, *_ = socket.recv_fds(lifeline, _LENGTH_BYTES, _MOST_LOCKS)
    if length:
        with lifeline.makefile("rb", buffering=1 << 20) as stream:
            data = stream.read(int.from_bytes(length))
        session = msgpack.decode(data, type=Session, dec_hook=lambda _, path: Path(path))
        _prepare(session)
        supervisor.Supervisor(session, cast, lifeline).run()


if __name__ == "__main__":
    _serve_as_spare()
