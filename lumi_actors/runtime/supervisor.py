"""Starts the actors, forks lanes, and leaves nothing running.

The supervisor is also the fork server: it has done a lane's imports, has one thread, and holds no
ZeroMQ context and no database connection. If an actor dies, all are ended and started again,
and the task goes on from its journal as it would after any crash. A standby actor is forked when
someone connects to its door, and its death ends nothing else.
"""

import asyncio
import contextlib
import gc
import os
import pkgutil
import select
import shutil
import signal
import socket
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime import orphans
from lumi_actors.runtime.actor import Actor
from lumi_actors.runtime.mailbox import door_of
from lumi_actors.runtime.process import GRACE, fork, live
from lumi_actors.runtime.sockets import accepted, hang_up, listening, open_streams
from lumi_actors.runtime.standby import Standby

LaneMain = Callable[[RunSpec, str], Awaitable[None]]

MAX_RESTARTS = 5
RESTART_WINDOW = 30.0
_NAME_BYTES = 512


class ActorSpecs(NamedTuple):
    """An actor is named as module:class. Each process imports its own, so they start at once."""

    actors: Sequence[str]
    standbys: Mapping[str, str]
    lane: Callable[[], LaneMain]  # loads it


async def lane_process(spec: RunSpec, lane: str) -> None:
    """Has a lane forked, and waits for its end. Cancelling this ends it."""
    reader, writer = await open_streams(spec.sockets / "fork")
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
    def __init__(self, spec: RunSpec, cast: ActorSpecs, terminal: socket.socket) -> None:
        self._spec = spec
        self._cast = cast
        self._terminal = terminal
        self._doors: dict[str, socket.socket] = {}
        self._awake: dict[str, socket.socket] = {}  # the lifelines of standby actors
        self._forks = socket.socket(socket.AF_UNIX)
        self._lifelines: list[socket.socket] = []
        self._signals, self._wakeup = socket.socketpair()
        self._adopts_orphans = orphans.adopt_or_mark(spec.run)

    def run(self) -> None:
        self._detach()
        gc.freeze()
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
            shutil.rmtree(self._spec.sockets, ignore_errors=True)

    def _detach(self) -> None:
        os.chdir("/")
        with open(os.devnull) as nothing, self._spec.log.open("a") as log:
            for stream, number in ((nothing, 0), (log, 1), (log, 2)):
                os.dup2(stream.fileno(), number)
        self._wakeup.setblocking(False)
        signal.set_wakeup_fd(self._wakeup.fileno())
        for number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, lambda *_: None)

    def _start_actors(self) -> None:
        sockets = self._spec.sockets
        self._forks = listening(sockets / "fork")
        self._doors = {name: listening(door_of(sockets, name)) for name in self._cast.standbys}
        for actor in self._cast.actors:
            self._fork_actor(actor)
        with _importing():
            self._lane = self._cast.lane()

    def _fork_actor(self, name: str) -> None:
        ours, theirs = socket.socketpair()
        self._lifelines.append(ours)

        def main() -> None:
            with _importing():
                actor: type[Actor] = pkgutil.resolve_name(name)
            live(lambda: actor(self._spec).run(), theirs)

        self._fork(main, theirs)

    def _fork_lane(self) -> None:
        lifeline = accepted(self._forks)
        if lifeline is None:
            return

        def main() -> None:
            name = lifeline.recv(_NAME_BYTES, socket.MSG_WAITALL).rstrip(b"\0").decode()
            if name:
                live(lambda: self._lane(self._spec, name), lifeline)

        self._fork(main, lifeline)

    def _fork_standby(self, name: str) -> None:
        """The first line is taken here, so that one that dies at birth is not forked for ever."""
        first = accepted(self._doors[name])
        if first is None:
            return
        self._awake[name], theirs = socket.socketpair()
        with self._doors[name].dup() as door, first:

            def main() -> None:
                with _importing():
                    actor: type[Standby] = pkgutil.resolve_name(self._cast.standbys[name])
                live(lambda: actor(self._spec).attend(door, first), theirs)

            self._fork(main, theirs)

    def _fork(self, main: Callable[[], None], lifeline: socket.socket) -> None:
        own = [self._terminal, self._forks, self._signals, self._wakeup, *self._doors.values()]
        with lifeline:
            fork(main, [*own, *self._lifelines, *self._awake.values()])

    def _serve_until_an_actor_dies(self) -> bool:
        """Returns False if it is time to stop instead."""
        while True:
            standbys = self._doors | self._awake
            watched = [self._terminal, self._signals, self._forks, *self._lifelines]
            ready = select.select([*watched, *standbys.values()], [], [])[0]
            if self._terminal in ready:
                return False
            if self._signals in ready and signal.SIGTERM in self._signals.recv(4096):
                return False
            if any(line in ready for line in self._lifelines):
                return True
            if self._forks in ready:
                self._fork_lane()
            for name in (name for name, line in standbys.items() if line in ready):
                if name in self._awake:
                    self._awake.pop(name).close()
                else:
                    self._fork_standby(name)
            orphans.reap()

    def _end_all(self) -> None:
        for listener in (self._forks, *self._doors.values()):
            listener.close()
        self._lifelines += self._awake.values()
        self._awake = {}
        for line in self._lifelines:
            hang_up(line)
        deadline = time.monotonic() + GRACE
        while self._lifelines:
            with self._lifelines.pop() as line:
                select.select([line], [], [], max(0, deadline - time.monotonic()))
        # A process may fork between being listed and being killed, so look until none is left.
        while orphans.reap() and time.monotonic() < deadline + GRACE:
            orphans.kill_descendants()
        if not self._adopts_orphans:
            orphans.kill_marked(self._spec.run)


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    """What is imported is never collected: that would write to, and so copy, every shared page."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()
