"""The connection to a model's server, which is kept from one request to the next."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping

import httpx

from lumi_actors.runtime import http_clients

_PARTING_SECONDS = 0.1


class ModelConnection:
    """It uses httpx's transport without its client, whose work on each request is not needed."""

    def __init__(
        self, url: httpx.URL, headers: Mapping[str, str], transport_for: http_clients.TransportMaker
    ) -> None:
        self._url = url
        self._transport = transport_for(url)
        client = httpx.AsyncClient(transport=self._transport, headers=headers, trust_env=False)
        self._headers = client.headers  # with httpx's usual ones
        self._cookies = httpx.Cookies()  # by which a gateway may keep a lane on one server
        self._parting: asyncio.Task[None] | None = None

    def request(self, body: bytes) -> httpx.Request:
        return httpx.Request(
            "POST", self._url, headers=self._headers, cookies=self._cookies, content=body
        )

    async def send(self, request: httpx.Request, connect_seconds: float) -> httpx.Response:
        if self._parting and not self._parting.done():
            await asyncio.wait([self._parting])
        request.extensions["timeout"] = {"connect": connect_seconds}
        response = await self._transport.handle_async_request(request)
        response.request = request
        if "set-cookie" in response.headers:
            self._cookies.extract_cookies(response)
        return response

    def part_from(self, response: httpx.Response, rest: AsyncIterator[bytes]) -> None:
        """Reading a response to its end keeps the connection. The lane need not wait for that."""
        self._parting = asyncio.create_task(_read_to_end(response, rest))

    async def close(self) -> None:
        try:
            if self._parting:
                self._parting.cancel()
                await asyncio.wait([self._parting])
        finally:
            await self._transport.aclose()


async def _read_to_end(response: httpx.Response, rest: AsyncIterator[bytes]) -> None:
    with contextlib.suppress(TimeoutError, *http_clients.FAILURES):
        async with contextlib.aclosing(response), asyncio.timeout(_PARTING_SECONDS):
            async for _ in rest:
                pass
