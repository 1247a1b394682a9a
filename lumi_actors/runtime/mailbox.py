"""Requests and replies between processes, as MessagePack over ZeroMQ.

Nobody waits for a dead actor. When one dies, the supervisor ends the others; when one that is
started on first use dies, the requests to it fail.
"""

import asyncio
import contextlib
import itertools
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

import zmq
from msgspec import Struct, json, msgpack

from lumi_actors.messages.errors import BY_NAME, CutOff
from lumi_actors.messages.request import Address, Request, T
from lumi_actors.runtime.channel import Channel
from lumi_actors.runtime.sockets import connected

QUEUE_LIMIT = 20_000  # messages to one peer; a sender waits when it is full


class Envelope(Struct, array_like=True):
    ticket: int | None  # None wants no reply
    sender: Address
    request: bytes  # empty cancels the request with this ticket


class Response(Struct, array_like=True):
    ticket: int
    error: str | None  # the name of its type, and then the reply is its text
    reply: bytes


_ENVELOPE = msgpack.Decoder(Envelope)
_RESPONSE = msgpack.Decoder(Response)


def door_of(sockets: Path, name: str) -> Path:
    """Where to connect in order to have an actor started."""
    return sockets / f"{name}.door"


@cache
def _reply_decoder(kind: Any) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(get_args(kind.__orig_bases__[0])[0])


async def reply_to(request: Request[T], waiter: asyncio.Future[Response]) -> T:
    response = await waiter
    if response.error:
        raise BY_NAME[response.error](response.reply.decode())
    reply: T = _reply_decoder(type(request)).decode(response.reply)
    return reply


def learn_request_types(base: type[Request[Any]] = Request) -> None:
    """For a process that will be forked. msgspec studies each type once, which is slow."""
    for kind in base.__subclasses__():
        if kind.__subclasses__():
            learn_request_types(kind)
        else:
            msgpack.Decoder(kind)
            _reply_decoder(kind)


class Mailbox:
    """The asking side of an actor or a lane."""

    def __init__(
        self, sockets: Path, address: Address, shared: "zmq.Context[zmq.SyncSocket] | None" = None
    ) -> None:
        """A context has two threads, so the lanes of a process have one that is `shared`."""
        self.address = address
        self._sockets = sockets
        self._context = shared or zmq.Context()
        self._owns_context = shared is None
        self._is_closed = False
        self._context.setsockopt(zmq.SNDHWM, QUEUE_LIMIT)
        self._context.setsockopt(zmq.LINGER, 0)
        self._context.setsockopt(zmq.RECONNECT_IVL, 5)  # peers start together, in no order
        self._peers: dict[str, Channel] = {}
        self._lines_to_standbys: dict[str, socket.socket] = {}
        self._inbox: Channel | None = None
        self._awaited: dict[int, tuple[Channel, asyncio.Future[Response]]] = {}
        self._tickets = itertools.count()

    async def ask(self, request: Request[T], to: str | None = None) -> T:
        async with self.asking(request, to) as reply:
            return await reply()

    @contextlib.asynccontextmanager
    async def asking(
        self, request: Request[T], to: str | None = None
    ) -> AsyncIterator[Callable[[], Awaitable[T]]]:
        """The request is sent before the block begins, and is cancelled if the block fails.

        The block gets a function that waits for the reply.
        """
        peer = self._peer(to or request.to, request.wakes)
        ticket = next(self._tickets)
        waiter = asyncio.Future[Response]()
        self._awaited[ticket] = peer, waiter
        try:
            await peer.send(self._envelope(ticket, msgpack.encode(request)))
            yield partial(reply_to, request, waiter)
        except (asyncio.CancelledError, Exception):
            if waiter.cancelled() or not waiter.done():
                peer.offer(self._envelope(ticket, b""))
            raise
        finally:
            del self._awaited[ticket]

    async def tell(self, request: Request[Any]) -> None:
        """Sends without waiting for the effect. Messages to one peer keep their order."""
        peer = self._peer(request.to, request.wakes)
        await peer.send(self._envelope(None, msgpack.encode(request)))

    def listen(self, deliver: Callable[[bytes, Envelope], None]) -> Channel:
        """`deliver` gets each envelope with the route by which to answer it."""
        inbox = self._context.socket(zmq.ROUTER)
        inbox.bind(self._url(self.address.name))
        self._inbox = Channel(inbox, lambda route, frame: deliver(route, _ENVELOPE.decode(frame)))
        return self._inbox

    def has_started(self, standby: str) -> bool:
        """So that one need not be started only to say that it has nothing."""
        return (self._sockets / standby).exists()

    def disconnect(self, name: str) -> None:
        """From an actor that has ended. What it never got must not reach the next of its name."""
        if name in self._peers:
            self._peers.pop(name).abandon()

    def close(self) -> None:
        """For a process that goes on to other things: collecting an open context can block."""
        self._is_closed = True
        for line in self._lines_to_standbys.values():
            asyncio.get_running_loop().remove_reader(line.fileno())
            line.close()
        for channel in filter(None, [self._inbox, *self._peers.values()]):
            channel.close()
        for _, waiter in self._awaited.values():
            waiter.cancel()
        if self._owns_context:
            self._context.destroy()

    def _envelope(self, ticket: int | None, request: bytes) -> bytes:
        return msgpack.encode(Envelope(ticket, self.address, request))

    def _url(self, name: str) -> str:
        return f"ipc://{self._sockets / name}"

    def _peer(self, name: str, wakes: bool) -> Channel:
        if self._is_closed:  # a task that has outlived its lane ends here
            raise asyncio.CancelledError
        if name not in self._peers:
            dealer = self._context.socket(zmq.DEALER)
            if wakes:
                self._knock(name, dealer)
            else:
                dealer.connect(self._url(name))
            self._peers[name] = Channel(dealer, self._take_response)
        return self._peers[name]

    def _knock(self, name: str, dealer: zmq.SyncSocket) -> None:
        """The line stays open for as long as both sides live.

        Requests wait until the actor has answered on it. One sent sooner could be lost with an
        actor that never took the line, and so could not break it.
        """
        loop = asyncio.get_running_loop()
        line = connected(door_of(self._sockets, name))
        self._lines_to_standbys[name] = line
        line.sendall(json.encode(self.address) + b"\n")

        def hear() -> None:
            with contextlib.suppress(ConnectionError):
                if line.recv(1):
                    dealer.connect(self._url(name))
                    return
            loop.remove_reader(line.fileno())
            self._lines_to_standbys.pop(name).close()
            self._lose(name)

        loop.add_reader(line.fileno(), hear)

    def _lose(self, name: str) -> None:
        peer = self._peers.pop(name)
        peer.abandon()
        said = f"LUMI's {name} process ended unexpectedly, so the outcome is unknown."
        for ticket, (asked, waiter) in self._awaited.items():
            if asked is peer and not waiter.done():
                waiter.set_result(Response(ticket, CutOff.__name__, said.encode()))

    def _take_response(self, _route: bytes, frame: bytes) -> None:
        response = _RESPONSE.decode(frame)
        awaited = self._awaited.get(response.ticket)
        if awaited and not awaited[1].done():
            awaited[1].set_result(response)
