"""Starts the actors, forks lanes, and leaves nothing running.

The supervisor is also the fork server: it has done the imports, has one thread, and holds no
ZeroMQ context and no database connection. If an actor dies, all are ended and started again,
and the task goes on from its journal as it would after any crash.
"""

import asyncio
import contextlib
import ctypes
import gc
import os
import select
import shutil
import signal
import socket
import sys
import time
from collections.abc import Awaitable, Callable, Sequence

import psutil

from lumi_actors.messages.session import Session
from lumi_actors.runtime.actor import Actor
from lumi_actors.runtime.process import GRACE, fork, live

LaneMain = Callable[[Session, str], Awaitable[None]]

MAX_RESTARTS, RESTART_WINDOW = 5, 30.0
_NAME_BYTES = 512
_PR_SET_CHILD_SUBREAPER = 36


def start(
    session: Session, actors: Sequence[type[Actor]], lane: LaneMain
) -> tuple[int, socket.socket]:
    """Forks the supervisor. Shutting the returned lifeline, or dying, ends the whole tree."""
    ours, theirs = socket.socketpair()
    with theirs:
        return fork(lambda: Supervisor(session, actors, lane, theirs).run(), [ours]), ours


async def lane_process(session: Session, lane: str) -> None:
    """Has a lane forked, and waits for its end. Cancelling this ends it."""
    reader, writer = await asyncio.open_unix_connection(str(session.sockets / "fork"))
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        writer.write(lane.encode().ljust(_NAME_BYTES, b"\0"))
        try:
            await reader.read()
        except asyncio.CancelledError:
            with contextlib.suppress(OSError, RuntimeError):
                writer.write_eof()
                await asyncio.wait_for(reader.read(), GRACE)
            raise


class Supervisor:
    def __init__(
        self,
        session: Session,
        actors: Sequence[type[Actor]],
        lane: LaneMain,
        terminal: socket.socket,
    ) -> None:
        self._session, self._actors, self._lane, self._terminal = session, actors, lane, terminal
        self._forks = socket.socket(socket.AF_UNIX)
        self._lifelines: list[socket.socket] = []
        self._signals, self._wakeup = socket.socketpair()

    def run(self) -> None:
        self._detach()
        gc.freeze()  # a collection would write to, and so copy, every shared page
        starts: list[float] = []
        try:
            while len(starts) <= MAX_RESTARTS:
                now = time.monotonic()
                starts = [*(at for at in starts if now - at < RESTART_WINDOW), now]
                self._start_actors()
                if not self._serve_until_an_actor_dies():
                    break
                self._end_all()
        finally:
            self._end_all()
            shutil.rmtree(self._session.sockets, ignore_errors=True)

    def _detach(self) -> None:
        """Outlives a signal to the terminal's process group, to clean up after it."""
        os.setsid()
        os.chdir("/")
        with open(os.devnull) as nothing, self._session.log.open("a") as log:
            for stream, number in ((nothing, 0), (log, 1), (log, 2)):
                os.dup2(stream.fileno(), number)
        if sys.platform == "linux":  # orphans stay our descendants, so they can be found
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self._wakeup.setblocking(False)
        signal.set_wakeup_fd(self._wakeup.fileno())
        for number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, lambda *_: None)

    def _start_actors(self) -> None:
        address = self._session.sockets / "fork"
        address.unlink(missing_ok=True)
        self._forks = socket.socket(socket.AF_UNIX)
        self._forks.bind(str(address))
        self._forks.listen(socket.SOMAXCONN)
        for actor in self._actors:
            self._fork_actor(actor)

    def _fork_actor(self, actor: type[Actor]) -> None:
        ours, theirs = socket.socketpair()
        self._lifelines.append(ours)
        self._fork(lambda: live(lambda: actor(self._session).run(), theirs), theirs)

    def _fork_lane(self, lifeline: socket.socket) -> None:
        def main() -> None:
            if name := lifeline.recv(_NAME_BYTES, socket.MSG_WAITALL).rstrip(b"\0").decode():
                live(lambda: self._lane(self._session, name), lifeline)

        self._fork(main, lifeline)

    def _fork(self, main: Callable[[], None], lifeline: socket.socket) -> None:
        with lifeline:
            fork(main, [self._terminal, self._forks, self._signals, self._wakeup, *self._lifelines])

    def _serve_until_an_actor_dies(self) -> bool:
        """Returns False if it is time to stop instead."""
        while True:
            watched = [self._terminal, self._signals, self._forks, *self._lifelines]
            ready = select.select(watched, [], [])[0]
            if self._terminal in ready:
                return False
            if self._signals in ready and signal.SIGTERM in self._signals.recv(4096):
                return False
            if any(line in ready for line in self._lifelines):
                return True
            if self._forks in ready:
                self._fork_lane(self._forks.accept()[0])
            _reap()

    def _end_all(self) -> None:
        self._forks.close()
        for line in self._lifelines:
            line.shutdown(socket.SHUT_WR)
        deadline = time.monotonic() + GRACE
        while self._lifelines:
            with self._lifelines.pop() as line:
                select.select([line], [], [], max(0, deadline - time.monotonic()))
        # A process may fork between being listed and being killed, so look until none is left.
        while _reap() and time.monotonic() < deadline + GRACE:
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.kill()


def _reap() -> bool:
    """Collects dead children; returns whether any are alive."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
