"""A ZeroMQ socket on the event loop. It costs half of what `zmq.asyncio` does for a message."""

import asyncio
from collections.abc import Callable

import zmq

# Plain numbers, since arithmetic on pyzmq's enumerations is slow.
_EVENTS = int(zmq.EVENTS)
_READABLE = int(zmq.POLLIN)
_NO_WAIT = int(zmq.DONTWAIT)
_MORE = int(zmq.DONTWAIT | zmq.SNDMORE)
_FULL_SECONDS = 0.01


class Channel:
    """Messages have one frame, after the frame that routes them on a ROUTER socket."""

    def __init__(self, socket: zmq.SyncSocket, deliver: Callable[[bytes, bytes], None]) -> None:
        self._socket = socket
        self._deliver = deliver
        self._is_routed = socket.type == zmq.ROUTER
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(socket.fileno(), self._read)
        self._loop.call_soon(self._read)

    async def send(self, frame: bytes, route: bytes = b"") -> None:
        """Waits while the peer's queue is full."""
        while not (self.offer(frame, route) or self._socket.closed):
            await asyncio.sleep(_FULL_SECONDS)

    def offer(self, frame: bytes, route: bytes = b"") -> bool:
        if self._socket.closed:
            return False
        # The descriptor signals only changes, and a send can use up the signal of an arrival.
        self._loop.call_soon(self._read)
        try:
            if route:
                self._socket.send(route, _MORE)
            self._socket.send(frame, _NO_WAIT)
        except zmq.Again:
            return False
        return True

    def abandon(self) -> None:
        """Closes it, and what is unsent stays so.

        Closing alone is left to another thread, and until then the socket would connect to a new
        listener at its address.
        """
        endpoint = self._socket.get_string(zmq.LAST_ENDPOINT)
        if endpoint:
            self._socket.disconnect(endpoint)
        self.close()

    def close(self) -> None:
        if not self._loop.is_closed():
            self._loop.remove_reader(self._socket.fileno())
        self._socket.close()

    def _read(self) -> None:
        while not self._socket.closed and int(self._socket.get(_EVENTS)) & _READABLE:
            route = self._socket.recv() if self._is_routed else b""
            self._deliver(route, self._socket.recv())
