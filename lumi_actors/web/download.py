"""One HTTP exchange, bounded in time and size."""

import asyncio
import contextlib
import zlib
from collections.abc import AsyncIterator

import httpx

from lumi_actors.messages.errors import Refused

SECONDS = 30
TIMEOUT = httpx.Timeout(None, connect=10)
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; LUMI)", "Accept-Encoding": "gzip"}


@contextlib.asynccontextmanager
async def limited(server: str) -> AsyncIterator[None]:
    """Ends the exchange in time, and puts its failure in words for the model."""
    try:
        async with asyncio.timeout(SECONDS):
            yield
    except TimeoutError:
        raise Refused(f"{server} did not finish its answer in {SECONDS} s.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError, zlib.error) as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise Refused(f"The request to {server} failed: {cause}.") from None


async def body_of(response: httpx.Response, limit: int) -> tuple[bytes, bool]:
    """With whether it was cut. httpx itself would unpack a body of any size."""
    packing = response.headers.get("content-encoding", "").strip().lower()
    if packing not in ("", "identity", "gzip", "x-gzip"):
        raise Refused(f"The answer is compressed with {packing}, which was not asked for.")
    data = bytearray()
    async for piece in response.aiter_raw():
        data += piece
        if len(data) > limit:
            break
    body = bytes(data)
    if packing.endswith("gzip"):
        body = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(body, limit + 1)
    return body[:limit], max(len(data), len(body)) > limit
