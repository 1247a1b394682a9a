"""The ways in which a stream is divided into events. No I/O happens here."""

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from lumi_actors.providers.errors import broken


class StreamEvent(NamedTuple):
    name: str
    data: str


class Framing(ABC):
    """Of one stream."""

    MEDIA_TYPE: ClassVar[str]

    @abstractmethod
    def events(self, chunk: bytes) -> Iterator[StreamEvent]:
        """Those that this chunk completes. An empty chunk is the end of the stream."""


class ServerSentEvents(Framing):
    MEDIA_TYPE = "text/event-stream"

    def __init__(self) -> None:
        self._line = bytearray()
        self._ended_in_return = False
        self._name = ""
        self._data: list[str] = []

    def events(self, chunk: bytes) -> Iterator[StreamEvent]:
        for line in self._lines(chunk):
            field, _, value = line.partition(":")
            if field == "data":
                self._data.append(value.removeprefix(" "))
            elif field == "event":
                self._name = value.removeprefix(" ")
            elif not line:
                yield StreamEvent(self._name or "message", "\n".join(self._data))
                self._name = ""
                self._data.clear()

    def _lines(self, chunk: bytes) -> Iterator[str]:
        """Each ends in CR, LF or both. Unicode's other line breaks may stand in its text."""
        if self._ended_in_return:
            chunk = chunk.removeprefix(b"\n")
        self._ended_in_return = chunk.endswith(b"\r")
        for piece in chunk.splitlines(keepends=True):
            text = piece.rstrip(b"\r\n")
            self._line += text
            if len(text) < len(piece):
                yield self._line.decode(errors="replace")
                self._line.clear()


class JsonLines(Framing):
    """Only a line feed ends a line: the other line breaks of Unicode may stand in its text."""

    MEDIA_TYPE = "application/x-ndjson"

    def __init__(self) -> None:
        self._line = bytearray()

    def events(self, chunk: bytes) -> Iterator[StreamEvent]:
        *endings, rest = (chunk or b"\n").split(b"\n")
        for ending in endings:
            yield StreamEvent("message", (self._line + ending).decode(errors="replace"))
            self._line.clear()
        self._line += rest


class AmazonFrames(Framing):
    MEDIA_TYPE = "application/vnd.amazon.eventstream"

    def __init__(self) -> None:
        from botocore.eventstream import EventStreamBuffer

        self._frames = EventStreamBuffer()

    def events(self, chunk: bytes) -> Iterator[StreamEvent]:
        from botocore.eventstream import ParserError

        self._frames.add_data(chunk)
        try:
            arrived = list(self._frames)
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
