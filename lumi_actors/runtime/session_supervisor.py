"""The supervisor of a session. It forks each run, and keeps the actors that outlast one.

Between runs it holds no lock and no connection to the database.
"""

import contextlib
import gc
import logging
import os
import pickle
import shutil
import socket
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.wording import word_for_editor
from lumi_actors.runtime.actor_specs import ActorSpecs
from lumi_actors.runtime.children import Children, ToldToStop
from lumi_actors.runtime.process_tree import ProcessMark
from lumi_actors.runtime.run_supervisor import RunSupervisor
from lumi_actors.runtime.sockets import LENGTH_BYTES, hang_up
from lumi_actors.runtime.standbys import Standbys

_MOST_DESCRIPTORS = 8


class _NewRun(NamedTuple):
    spec: RunSpec
    lifeline: socket.socket
    locks: list[int]

    def close(self) -> None:
        """The locks go first, so that they are free once the engine sees the lifeline end."""
        for lock in self.locks:
            os.close(lock)
        self.lifeline.close()


def request_run(
    supervisor: socket.socket, spec: RunSpec, locks: Sequence[BinaryIO]
) -> socket.socket:
    """Returns the run's lifeline. Its processes share the locks for as long as any lives."""
    ours, theirs = socket.socketpair()
    data = pickle.dumps(spec)
    descriptors = [theirs.fileno(), *(lock.fileno() for lock in locks)]
    with theirs, contextlib.suppress(ConnectionError):  # then the lifeline ends at once
        socket.send_fds(supervisor, [len(data).to_bytes(LENGTH_BYTES)], descriptors)
        supervisor.sendall(data)
    return ours


class SessionSupervisor:
    def __init__(self, actors: ActorSpecs, engine: socket.socket) -> None:
        """The session ends when the line to the `engine` does."""
        self._actors = actors
        self._children = Children(ProcessMark("LUMI_SESSION", os.urandom(8).hex()))
        self._engine = self._children.keep_private(engine)
        self._runs: list[socket.socket] = []  # their lifelines, until they end

    def run(self) -> None:
        with contextlib.suppress(ToldToStop):
            while self._engine not in self._children.wait_for([self._engine]):
                pass
            first = self._receive_run()
            _detach(first.spec)
            word_for_editor(first.spec.front.is_extended)  # for every process that it forks
            try:
                self._serve(first)
            finally:
                hang_up(self._engine)  # so that it is given no further run
                self._children.end_all()
                shutil.rmtree(first.spec.sockets, ignore_errors=True)

    def _serve(self, first: _NewRun) -> None:
        standbys = Standbys(self._children, self._actors.standbys_of_session, first.spec)
        with contextlib.closing(standbys):
            self._fork_run(first)
            while True:
                ready = self._children.wait_for([self._engine, *self._runs, *standbys.lines])
                self._forget_ended_runs(ready)
                standbys.serve(ready)
                if self._engine in ready:
                    run = self._receive_run()
                    standbys.begin_run(run.spec)
                    self._fork_run(run)

    def _receive_run(self) -> _NewRun:
        header, descriptors, _, _ = socket.recv_fds(self._engine, LENGTH_BYTES, _MOST_DESCRIPTORS)
        length = int.from_bytes(header)
        with self._engine.makefile("rb") as stream:
            data = stream.read(length)
        if not header or len(data) < length:
            raise ToldToStop
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        lifeline, *locks = descriptors
        return _NewRun(pickle.loads(data), socket.socket(fileno=lifeline), locks)

    def _fork_run(self, run: _NewRun) -> None:
        def supervise(to_session: socket.socket) -> None:
            RunSupervisor(run.spec, self._actors, [run.lifeline, to_session]).run()
            run.close()

        gc.freeze()
        self._runs.append(self._children.start(supervise))
        run.close()

    def _forget_ended_runs(self, ready: Sequence[socket.socket]) -> None:
        for line in [line for line in self._runs if line in ready]:
            self._runs.remove(line)
            line.close()


def _detach(spec: RunSpec) -> None:
    """From the terminal and the folder. All that its children print goes to the task's log."""
    os.chdir("/")
    with open(os.devnull) as nothing, spec.log.open("a") as log:
        os.dup2(nothing.fileno(), 0)
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    logging.basicConfig(filename=spec.log, format="%(asctime)s %(process)d %(message)s", force=True)
    logging.raiseExceptions = False  # on a full disk, the log cannot be written either
