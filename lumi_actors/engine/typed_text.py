"""A prompt or a message, as a person typed or piped it."""

from typing import BinaryIO

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import plain
from lumi_actors.substrate.fs.user_text import MAX_TEXT_BYTES, text_from


def checked_text(given: str) -> str:
    return _not_empty(text_from(given.encode()))


def prompt_text(given: str) -> str:
    """From an editor. It may be empty, since an image can be all of a prompt."""
    try:
        return text_from(plain(given).encode()).strip()
    except BadUsage as error:
        raise BadUsage(f"the prompt: {error}") from None


def read_text(stream: BinaryIO) -> str:
    try:
        text = text_from(stream.read(MAX_TEXT_BYTES + 1))
    except BadUsage as error:
        raise BadUsage(f"standard input: {error}") from None
    return _not_empty(text)


def read_line(stream: BinaryIO) -> str | None:
    """None at the stream's end."""
    line = stream.readline(MAX_TEXT_BYTES + 1)
    try:
        return text_from(line).strip() if line else None
    except BadUsage as error:
        raise BadUsage(f"standard input: {error}") from None


def _not_empty(text: str) -> str:
    if not text.strip():
        raise BadUsage("the prompt or message is empty")
    return text.strip()
