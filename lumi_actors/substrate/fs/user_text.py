"""Text that the user wrote, in a file or on standard input."""

from pathlib import Path

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import decode

MAX_TEXT_BYTES = 8_000_000


def text_from(data: bytes) -> str:
    if len(data) > MAX_TEXT_BYTES:
        raise BadUsage(f"it is larger than {MAX_TEXT_BYTES // 1_000_000} MB")
    try:
        text = decode(data)[0]
        text.encode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise BadUsage(f"it is not UTF-8 (near line {line}); save it as UTF-8") from None
    return text.replace("\r\n", "\n")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return text_from(file.read(MAX_TEXT_BYTES + 1))
    except OSError as error:
        raise BadUsage(f"{path}: {error.strerror}") from None
    except BadUsage as error:
        raise BadUsage(f"{path}: {error}") from None


def folded(key: str) -> str:
    """`Write-Set` means `write_set`."""
    return key.lower().replace("-", "_")
