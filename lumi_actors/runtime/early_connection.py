"""A connection that is opened before its first request is known.

httpx cannot connect without a request. So an empty one is begun, and held back just before its
first byte, where it becomes the real one. Proxies and certificates thus count as for any other.
"""

import asyncio
from typing import TYPE_CHECKING, Any

import httpx

from lumi_actors.runtime import http_clients
from lumi_actors.runtime.racing import race

if TYPE_CHECKING:
    import httpcore

_IDLE_SECONDS = 5  # as long as httpx keeps any connection
_STEPS_WITH_A_STREAM = (".connect_tcp.complete", ".start_tls.complete")
_STEP_OF_SENDING = "http11.send_request_headers.started"


class EarlyConnection(httpx.AsyncBaseTransport):
    """For a POST to `url`. If it fails or goes stale first, that request connects as usual."""

    def __init__(self, url: httpx.URL, connect_seconds: float) -> None:
        self._url = url
        self._transport = http_clients.async_transport(url)
        self._stream: httpcore.AsyncNetworkStream | None = None
        self._request: httpx.Request | None = None
        self._has_request = asyncio.Event()
        self._is_taken = False
        self._is_sent = False
        # With no Host header, it could not be sent even by mistake.
        empty = httpx.Request("POST", url, stream=httpx.ByteStream(b""))
        empty.extensions = {"timeout": {"connect": connect_seconds}, "trace": self._follow}
        self._exchange = asyncio.create_task(self._response_to(empty))

    def transport_for(self, url: httpx.URL) -> httpx.AsyncBaseTransport:
        """The first who asks for its URL gets this one, and must close it."""
        if self._is_taken or url != self._url:
            return http_clients.async_transport(url)
        self._is_taken = True
        return self

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        is_expected = request.method == "POST" and request.url == self._url
        if self._request is None and is_expected:
            self._request = request
            self._has_request.set()
            response = await self._exchange
            if response:
                return response
        return await self._transport.handle_async_request(request)

    async def aclose(self) -> None:
        self._exchange.cancel()
        await asyncio.wait([self._exchange])
        await self._transport.aclose()

    async def _response_to(self, empty: httpx.Request) -> httpx.Response | None:
        """None if nothing was sent."""
        try:
            return await self._transport.handle_async_request(empty)
        except Exception as error:
            has_waited_in_vain = self._request and isinstance(error, httpx.ConnectTimeout)
            if self._is_sent or has_waited_in_vain:
                raise
            return None

    async def _follow(self, step: str, facts: dict[str, Any]) -> None:
        if step.endswith(_STEPS_WITH_A_STREAM):
            self._stream = facts["return_value"]
        elif step == _STEP_OF_SENDING and facts["request"].method != b"CONNECT":
            await self._fill_in(facts["request"])

    async def _fill_in(self, held: "httpcore.Request") -> None:
        if not self._has_request.is_set():
            await self._wait_for_the_request()
        assert self._request
        held.headers += self._request.headers.raw  # after any that are for the proxy
        held.stream = self._request.stream
        self._is_sent = True

    async def _wait_for_the_request(self) -> None:
        """A server that speaks first is hanging up."""
        assert self._stream
        reading = asyncio.create_task(self._stream.read(1, _IDLE_SECONDS))
        await race(reading, asyncio.create_task(self._has_request.wait()))
        if not reading.cancelled():
            raise ConnectionError("it has gone stale") from reading.exception()
