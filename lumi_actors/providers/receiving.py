"""Sending one request, and feeding its stream to an assembly for as long as it is alive."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Protocol

import httpx

from lumi_actors.messages.text import readable
from lumi_actors.providers.assembly import Assembly
from lumi_actors.providers.connection import ModelConnection
from lumi_actors.providers.errors import ProviderError, broken, reported, unreachable
from lumi_actors.providers.framing import Framing, StreamEvent
from lumi_actors.providers.moving_deadline import MovingDeadline, moving_deadline
from lumi_actors.runtime import http_clients

MAX_REPLY_BYTES = 256_000_000  # of the stream, which wraps each token in a few hundred
_ERROR_BYTES = 100_000
_LONG_WAIT_FACTOR = 10


class Progress(Protocol):
    @property
    def activity(self) -> str: ...

    def take_words(self) -> tuple[str, str]: ...


Watcher = Callable[[Progress], Awaitable[None]]


class Receiver:
    """A stream may be silent for `patience` seconds.

    It has ten times that while it sends keep-alives, while a call or sealed reasoning is open, or
    if its server `buffers`, since the arguments of a large write may then come all at once.
    """

    def __init__(
        self, connection: ModelConnection, framing: Framing, patience: float, buffers: bool
    ) -> None:
        self._connection = connection
        self._framing = framing
        self._patience = patience
        self._buffers = buffers

    async def receive(self, request: httpx.Request, assembly: Assembly, watcher: Watcher) -> None:
        """Once the model has stopped, a failure loses only the usage figures."""
        try:
            await self._stream(request, assembly, watcher)
        except (httpx.TimeoutException, TimeoutError) as timeout:
            if not assembly.finish:
                waited = self._longest_silence(assembly)
                self._patience *= 2  # it may be a slow model rather than a dead connection
                failure = broken(f"no reply for {waited:g} s")
                failure.is_down = isinstance(timeout, httpx.ConnectTimeout)
                raise failure from None
        except http_clients.FAILURES as error:
            if not assembly.finish:
                raise unreachable("the connection failed", error, request.url) from None

    async def _stream(self, request: httpx.Request, assembly: Assembly, watcher: Watcher) -> None:
        async with moving_deadline() as deadline:
            deadline.move_to(_now() + self._longest_silence(assembly))
            response = await self._connection.send(request, connect_seconds=self._patience)
            try:
                deadline.move_to(_now() + self._long_wait)
                expected = self._framing.media_type
                if response.status_code != 200 or expected not in _media_type(response, expected):
                    raise await _refusal(response)
                chunks = response.aiter_bytes()
                await self._read(chunks, assembly, watcher, deadline)
            except BaseException:
                await response.aclose()
                raise
            self._connection.part_from(response, chunks)

    async def _read(
        self,
        chunks: AsyncIterator[bytes],
        assembly: Assembly,
        watcher: Watcher,
        deadline: MovingDeadline,
    ) -> None:
        progress_due = _now() + self._long_wait

        async def in_time() -> AsyncIterator[bytes]:
            size = 0
            while size <= MAX_REPLY_BYTES:
                deadline.move_to(min(_now() + self._longest_silence(assembly), progress_due))
                chunk = None if assembly.is_over else await anext(chunks, None)
                if chunk is None:
                    return
                size += len(chunk)
                yield chunk
            raise ProviderError("the reply does not end", transient=False)

        async for event in self._framing.events(in_time()):
            if _add(assembly, event):
                progress_due = _now() + self._long_wait
                deadline.move_to(progress_due)
                await watcher(assembly)

    @property
    def _long_wait(self) -> float:
        return self._patience * _LONG_WAIT_FACTOR

    def _longest_silence(self, assembly: Assembly) -> float:
        is_excused = (self._buffers or assembly.may_fall_silent) and not assembly.finish
        return self._long_wait if is_excused else self._patience


def _now() -> float:
    return asyncio.get_running_loop().time()


def _media_type(response: httpx.Response, default: str) -> str:
    return str(response.headers.get("content-type", default))


def _add(assembly: Assembly, event: StreamEvent) -> bool:
    """Returns whether the event took the reply any further."""
    data = event.data.strip()
    if data == "[DONE]":
        assembly.is_over = True
        return False
    if not (data and event.name.startswith(assembly.EVENTS)):
        return False
    fields = json.loads(data)
    return assembly.add({"error": fields} if event.name == "error" else fields)


async def _refusal(response: httpx.Response) -> ProviderError:
    data = b""
    async for chunk in response.aiter_bytes():
        data = data + chunk
        if len(data) > _ERROR_BYTES:
            break
    try:
        body = json.loads(data)
    except ValueError:
        body = readable(data) or response.reason_phrase
    if response.status_code != 200:
        return reported(body, response.status_code, response.headers)
    if isinstance(body, dict) and body.get("error"):
        return reported(body, None, response.headers)
    return ProviderError("it did not answer with an event stream; check the URL", transient=False)
