"""The ways in which a stream is divided into events."""

import base64
import json
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

import httpx
from httpx_sse import EventSource

from lumi_actors.providers.errors import broken

_SERVER_SENT = "text/event-stream"


class StreamEvent(NamedTuple):
    name: str
    data: str


class Framing(NamedTuple):
    media_type: str
    events: Callable[[AsyncIterator[bytes]], AsyncIterator[StreamEvent]]


async def _server_sent(chunks: AsyncIterator[bytes]) -> AsyncIterator[StreamEvent]:
    response = httpx.Response(200, headers={"content-type": _SERVER_SENT}, content=chunks)
    async for event in EventSource(response).aiter_sse():
        yield StreamEvent(event.event, event.data)


async def _json_lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[StreamEvent]:
    """Only a line feed ends a line: the other line breaks of Unicode may stand in its text."""
    line = bytearray()
    async for chunk in chunks:
        *endings, rest = chunk.split(b"\n")
        for ending in endings:
            yield StreamEvent("message", (line + ending).decode(errors="replace"))
            line.clear()
        line += rest
    yield StreamEvent("message", line.decode(errors="replace"))


async def _amazon_frames(chunks: AsyncIterator[bytes]) -> AsyncIterator[StreamEvent]:
    from botocore.eventstream import EventStreamBuffer, ParserError

    frames = EventStreamBuffer()
    async for chunk in chunks:
        frames.add_data(chunk)
        try:
            arrived = list(frames)
        except ParserError as error:
            raise broken(f"the stream is malformed: {error}") from None
        for frame in arrived:
            yield _amazon_event(frame.headers, frame.payload)


def _amazon_event(headers: dict[str, str], payload: bytes) -> StreamEvent:
    fields = json.loads(payload or "{}")
    if headers.get(":message-type") == "event":
        return StreamEvent("message", base64.b64decode(fields.get("bytes", "")).decode())
    error = {
        "type": headers.get(":exception-type") or headers.get(":error-code"),
        "message": headers.get(":error-message"),
    }
    return StreamEvent("error", json.dumps(error | fields))


SERVER_SENT = Framing(_SERVER_SENT, _server_sent)
JSON_LINES = Framing("application/x-ndjson", _json_lines)
AMAZON_FRAMES = Framing("application/vnd.amazon.eventstream", _amazon_frames)
