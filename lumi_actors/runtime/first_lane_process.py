"""A run's first process of lanes. It is forked ahead, to connect while the actors start."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Callable
from functools import partial

from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.actor_specs import LaneMain
from lumi_actors.runtime.children import Children
from lumi_actors.runtime.lane_host import LaneHost
from lumi_actors.runtime.process import new_loop


class FirstLaneProcess:
    """The supervisor's side of it."""

    def __init__(
        self, children: Children, spec: RunSpec, connect: Callable[[RunSpec], LaneMain]
    ) -> None:
        self._line = children.start(partial(_host_lanes, spec, connect))

    def take(self, to_coordinator: socket.socket) -> bool:
        """Makes that the process's lifeline. Returns False if the process has died."""
        with self._line, contextlib.suppress(ConnectionError):
            socket.send_fds(self._line, [b"\n"], [to_coordinator.fileno()])
            to_coordinator.close()
            return True
        return False


def _host_lanes(
    spec: RunSpec, connect: Callable[[RunSpec], LaneMain], to_supervisor: socket.socket
) -> None:
    async def connect_and_wait() -> LaneMain:
        lane_main = connect(spec)
        is_wanted = asyncio.Event()
        loop.add_reader(to_supervisor.fileno(), is_wanted.set)
        await is_wanted.wait()
        loop.remove_reader(to_supervisor.fileno())
        return lane_main

    loop = new_loop()
    lane_main = loop.run_until_complete(connect_and_wait())
    _, descriptors, _, _ = socket.recv_fds(to_supervisor, 1, 1)
    if descriptors:  # or else the run is over
        os.set_inheritable(descriptors[0], False)
        LaneHost(spec, lane_main, socket.socket(fileno=descriptors[0]), loop).run()
