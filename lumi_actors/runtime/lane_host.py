"""A process of lanes. Each is a task on its event loop, with a lifeline of its own.

The coordinator hands over each lane's lifeline on the process's own. A lane ends when its lifeline
is cut, and the process ends when its own is.
"""

import asyncio
import contextlib
import logging
import os
import socket
from functools import partial

import zmq

from lumi_actors.messages.request import Address
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.actor_specs import LaneMain
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.runtime.process import GRACE
from lumi_actors.runtime.stalls import keep_pulsing

_NAME_BYTES = 512


def hand_over(process: socket.socket, lane: str) -> socket.socket:
    """Has a process run a lane. Returns the lane's lifeline."""
    ours, theirs = socket.socketpair()
    ours.sendall(lane.encode().ljust(_NAME_BYTES, b"\0"))
    with theirs, contextlib.suppress(ConnectionError):  # then the lifeline ends at once
        socket.send_fds(process, [b"\n"], [theirs.fileno()])
    return ours


class LaneHost:
    def __init__(
        self,
        spec: RunSpec,
        lane_main: LaneMain,
        lifeline: socket.socket,
        loop: asyncio.AbstractEventLoop,
    ) -> None:
        self._spec = spec
        self._lane_main = lane_main
        self._lifeline = lifeline
        self._loop = loop
        self._context = zmq.Context()
        self._lanes: set[asyncio.Task[None]] = set()

    def run(self) -> None:
        """Its lanes are left as a crash would leave them, if any is still at work."""
        self._loop.add_reader(self._lifeline.fileno(), self._take_lane)
        keep_pulsing(self._loop, self._lifeline)
        self._loop.run_forever()

    def _take_lane(self) -> None:
        descriptors: list[int] = []
        with contextlib.suppress(ConnectionError):
            _, descriptors, _, _ = socket.recv_fds(self._lifeline, 1, 1)
        if not descriptors:
            self._loop.stop()
            return
        os.set_inheritable(descriptors[0], False)
        lifeline = socket.socket(fileno=descriptors[0])
        name = lifeline.recv(_NAME_BYTES, socket.MSG_WAITALL).rstrip(b"\0").decode()
        mailbox = Mailbox(self._spec.sockets, Address("lane", name), self._context)
        lane = self._loop.create_task(self._lane_main(self._spec, mailbox))
        self._lanes.add(lane)
        lane.add_done_callback(partial(self._clear_up, mailbox, lifeline))
        self._loop.add_reader(lifeline.fileno(), self._cut, lane, lifeline)

    def _cut(self, lane: asyncio.Task[None], lifeline: socket.socket) -> None:
        self._loop.remove_reader(lifeline.fileno())
        self._cancel_until_done(lane)

    def _cancel_until_done(self, lane: asyncio.Task[None]) -> None:
        """It cannot be killed, so a slow clean-up is cancelled in its turn."""
        if lane.cancel():
            self._loop.call_later(GRACE / 4, self._cancel_until_done, lane)

    def _clear_up(
        self, mailbox: Mailbox, lifeline: socket.socket, lane: asyncio.Task[None]
    ) -> None:
        """The lifeline goes last, since the coordinator may then start the lane again."""
        self._lanes.remove(lane)
        if not lane.cancelled() and lane.exception():
            logging.error("Lane %s failed", mailbox.address.name, exc_info=lane.exception())
        mailbox.close()
        self._loop.remove_reader(lifeline.fileno())
        lifeline.close()
