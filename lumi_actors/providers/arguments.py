"""A tool call's arguments as models really send them."""

import json
import re
from typing import Any

from lumi_actors.messages.text import plain

_FENCE = re.compile(r"\A```(?:json)?|```\Z")
# A string, which is kept, or a comma that only a closing bracket follows.
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[]}])', re.DOTALL)


def repaired(text: str) -> tuple[str, str | None]:
    """The text of a JSON object and, if the intended one is not certain, what was wrong."""
    try:
        return _repair(text), None
    except (ValueError, RecursionError) as error:
        return "{}", f"The arguments were not a valid JSON object ({error}). Send the call again."


def is_whole(text: str) -> bool:
    try:
        return text.rstrip().endswith("}") and isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _repair(text: str) -> str:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    cleaned = _FENCE.sub("", text.strip()).strip() or "{}"
    cleaned = cleaned.removeprefix("{}").strip() or "{}"  # some servers open every call with one
    cleaned = _TRAILING_COMMA.sub(lambda found: found[1] or "", cleaned)
    value: Any = json.loads(cleaned, strict=False, parse_constant=refuse)
    if isinstance(value, str):  # encoded twice
        return _repair(value)
    if not isinstance(value, dict | None):
        raise ValueError(f"it is a {type(value).__name__}")
    return plain(json.dumps(value or {}, ensure_ascii=False, allow_nan=False))
