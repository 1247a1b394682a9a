"""A supervisor's standby actors. Each is forked when someone connects to its door."""

import os
import pickle
import pkgutil
import socket
from collections.abc import Collection, Mapping
from typing import NamedTuple

from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.children import Children, importing
from lumi_actors.runtime.mailbox import door_of
from lumi_actors.runtime.process import live
from lumi_actors.runtime.process_tree import ProcessMark, end_process_tree
from lumi_actors.runtime.sockets import accepted, framed, hang_up, listening
from lumi_actors.runtime.standby import Standby

_PATIENCE_SECONDS = 20  # for one to take in a new run


class _Awake(NamedTuple):
    lifeline: socket.socket
    new_runs: socket.socket
    mark: ProcessMark


class Standbys:
    """The death of one ends nothing but what it had started."""

    def __init__(self, children: Children, classes: Mapping[str, str], spec: RunSpec) -> None:
        self._children = children
        self._classes = classes
        self._spec = spec
        self._awake: dict[str, _Awake] = {}
        self._doors = {
            name: children.keep_private(listening(door_of(spec.sockets, name))) for name in classes
        }

    @property
    def lines(self) -> list[socket.socket]:
        """To watch, and to `serve` when they are ready."""
        return [self._line_of(name) for name in self._doors]

    def serve(self, ready: Collection[socket.socket]) -> None:
        for name in self._doors:
            if self._line_of(name) not in ready:
                continue
            if name in self._awake:
                self._clear_up_after(name)
            else:
                self._start(name)

    def begin_run(self, spec: RunSpec) -> None:
        """Returns once all have it, so that none serves the new run under the old one's rules."""
        self._spec = spec
        for awake in self._awake.values():
            try:
                awake.new_runs.sendall(framed(pickle.dumps(spec)))
                awake.new_runs.recv(1)
            except OSError:
                hang_up(awake.lifeline)

    def close(self) -> None:
        for door in self._doors.values():
            door.close()

    def _line_of(self, name: str) -> socket.socket:
        return self._awake[name].lifeline if name in self._awake else self._doors[name]

    def _start(self, name: str) -> None:
        """The first caller is taken here, so that one that dies at birth is not forked for ever."""
        first_caller = accepted(self._doors[name])
        if first_caller is None:
            return
        mark = ProcessMark("LUMI_STANDBY", os.urandom(8).hex())
        new_runs, their_end = socket.socketpair()
        new_runs.settimeout(_PATIENCE_SECONDS)
        self._children.keep_private(new_runs)
        door = self._doors[name].dup()

        def main(lifeline: socket.socket) -> None:
            os.environ.update([mark])
            with importing():
                actor: type[Standby] = pkgutil.resolve_name(self._classes[name])
            live(lambda: actor(self._spec).attend(door, first_caller, their_end), lifeline)

        with door, first_caller, their_end:
            self._awake[name] = _Awake(self._children.start(main), new_runs, mark)

    def _clear_up_after(self, name: str) -> None:
        dead = self._awake.pop(name)
        dead.lifeline.close()
        dead.new_runs.close()
        (self._spec.sockets / name).unlink(missing_ok=True)
        end_process_tree(marks=[dead.mark])
