"""Bytes to text, and text made fit to show."""

import re
import time
from collections.abc import Collection, Iterable
from itertools import islice

import webencodings

from lumi_actors.messages.errors import BadUsage

UNREADABLE = "\N{REPLACEMENT CHARACTER}"
PROTECTED = "[hidden by the ignore file]"
REDACTED = "[redacted provider key]"

_KEY_PREFIX = 20  # longer than the part that all keys of one provider share
_SURROGATE = re.compile("[\ud800-\udfff]")
# Control characters, and the direction overrides that make a line read as something else.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STYLING = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def decode(data: bytes, encoding: str = "utf-8") -> tuple[str, webencodings.Encoding]:
    """Obeys a BOM and loses no byte: an undecodable one becomes a lone surrogate."""
    return webencodings.decode(data, encoding, "surrogateescape")


def encoding_named(label: str) -> str:
    spellings = (label, label.replace("-", ""), label.replace("_", "-"))
    found = next(filter(None, map(webencodings.lookup, spellings)), None)
    if found is None or found.name == "replacement":
        raise BadUsage(f"{label!r} is not an encoding, such as utf-8 or windows-1252")
    return found.name


def utf8_text(data: bytes) -> str | None:
    """None unless it is text in UTF-8."""
    text = data.decode(errors="surrogateescape")
    return None if "\0" in text or _SURROGATE.search(text) else text


def is_same_text(one: str, other: str) -> bool:
    """Editors differ in whether they keep a BOM and carriage returns."""
    return len({text.removeprefix("\ufeff").replace("\r\n", "\n") for text in (one, other)}) == 1


def plain(text: str) -> str:
    """Valid Unicode of the same length, with a stand-in for each undecodable byte."""
    return _SURROGATE.sub(UNREADABLE, text)


def readable(data: bytes, encoding: str = "utf-8") -> str:
    """For output that is shown and never written back."""
    return webencodings.decode(data, encoding)[0]


def printable(text: str) -> str:
    """Text that a terminal shows and does not obey."""
    lines = plain(text).replace("\r\n", "\n")
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], lines)


def without_colours(output: str) -> str:
    """A command's output, less the codes that colour it or move the cursor."""
    return _STYLING.sub("", output)


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def clip(text: str, limit: int) -> str:
    """The start and the end of a long text."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def local_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def some(names: Collection[str], limit: int = 20) -> str:
    shown = ", ".join(islice(names, limit))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def redact(text: str, keys: Iterable[str]) -> str:
    """Also catches a key whose end was cut off with the line that held it."""
    for key in keys:
        # Every JWT begins much alike, and differs in its signature.
        length = _KEY_PREFIX + (key.rfind(".") if key.startswith("eyJ") else 0)
        if key[:length] in text:
            rest = "".join(f"{re.escape(character)}?" for character in key[length:])
            text = re.sub(re.escape(key[:length]) + rest, REDACTED, text)
    return text
