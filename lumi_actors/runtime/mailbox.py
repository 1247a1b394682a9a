"""Requests and replies between processes, as MessagePack over ZeroMQ.

A request is the frames [id, sender, body], and an empty body cancels the request with that id.
A reply is [id, error name or nothing, body]. Nobody waits for a dead actor: when one dies, the
supervisor ends the others.
"""

import asyncio
import itertools
from functools import cache
from pathlib import Path
from typing import Any, get_args

import zmq
import zmq.asyncio
from msgspec import msgpack

from lumi_actors.messages.errors import BY_NAME
from lumi_actors.messages.request import Request, T

QUEUE_LIMIT = 20_000  # messages to one peer; a sender waits when it is full


@cache
def _reply_decoder(kind: Any) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(get_args(kind.__orig_bases__[0])[0])


class Mailbox:
    """The asking side of a process."""

    def __init__(self, sockets: Path, name: str) -> None:
        self.name = name
        self._sockets = sockets
        self._context = zmq.asyncio.Context()
        self._context.setsockopt(zmq.SNDHWM, QUEUE_LIMIT)
        self._context.setsockopt(zmq.LINGER, 0)
        self._context.setsockopt(zmq.RECONNECT_IVL, 5)  # peers start together, in no order
        self._peers: dict[str, zmq.asyncio.Socket] = {}
        self._readers: list[asyncio.Task[None]] = []
        self._replies: dict[bytes, asyncio.Future[list[bytes]]] = {}
        self._ids = itertools.count()

    async def ask(self, request: Request[T], to: str | None = None) -> T:
        peer, ticket = self._peer(to or request.to), b"%d" % next(self._ids)
        self._replies[ticket] = asyncio.get_running_loop().create_future()
        try:
            await peer.send_multipart([ticket, self.name.encode(), msgpack.encode(request)])
            error, body = await self._replies[ticket]
        except asyncio.CancelledError:
            peer.send_multipart([ticket, self.name.encode(), b""])
            raise
        finally:
            del self._replies[ticket]
        if error:
            raise BY_NAME[error.decode()](msgpack.decode(body))
        reply: T = _reply_decoder(type(request)).decode(body)
        return reply

    async def tell(self, request: Request[None]) -> None:
        """Sends without waiting for the effect. Messages to one peer keep their order."""
        frames = [b"", self.name.encode(), msgpack.encode(request)]
        await self._peer(request.to).send_multipart(frames)

    def listen(self) -> zmq.asyncio.Socket:
        inbox = self._context.socket(zmq.ROUTER)
        inbox.bind(self._address(self.name))
        return inbox

    def _address(self, name: str) -> str:
        return f"ipc://{self._sockets / name}"

    def _peer(self, name: str) -> zmq.asyncio.Socket:
        if name not in self._peers:
            peer = self._peers[name] = self._context.socket(zmq.DEALER)
            peer.connect(self._address(name))
            self._readers.append(asyncio.create_task(self._read_replies(peer)))
        return self._peers[name]

    async def _read_replies(self, peer: zmq.asyncio.Socket) -> None:
        while True:
            ticket, *reply = await peer.recv_multipart()
            if (waiter := self._replies.get(ticket)) and not waiter.done():
                waiter.set_result(reply)
