"""Reading a TOML file that the user wrote, so that any fault in it is named with its line."""

import bisect
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from lumi_actors.messages.errors import BadUsage

T = TypeVar("T")

_STATEMENT = re.compile(r"^[ \t]*(?:\[|[^\s#=][^\n=]{0,200}=)", re.MULTILINE)
_LOOK_BACK = 20  # statements


def parsed(path: Path, text: str, convert: Callable[[dict[str, Any]], T]) -> T:
    try:
        return convert(tomllib.loads(text))
    except RecursionError:
        raise BadUsage(f"{path}: it is nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        raise BadUsage(f"{path}: {error}") from None
    except (BadUsage, msgspec.ValidationError) as error:
        place = _place(text, convert, str(error))
        raise BadUsage(f"{path}{place}: {str(error).replace('`$.', '`')}") from None


def _place(text: str, convert: Callable[[dict[str, Any]], object], fault: str) -> str:
    """The parser keeps no lines, so this finds the shortest start of the file with the fault."""
    starts = [found.start() for found in _STATEMENT.finditer(text)]
    ends = [*starts[1:], len(text)]

    def decided(number: int) -> tuple[int, bool]:
        """A cut can cause another fault, and then an earlier one decides."""
        for last in range(number, max(-1, number - _LOOK_BACK), -1):
            try:
                convert(tomllib.loads(text[: ends[last]]))
                return last, False
            except (BadUsage, msgspec.ValidationError, tomllib.TOMLDecodeError) as error:
                if str(error) == fault:
                    return last, True
        return -1, False

    faulty = bisect.bisect_left(range(len(starts)), True, key=lambda number: decided(number)[1])
    if faulty == len(starts):
        return ""
    since = decided(faulty - 1)[0] + 1
    first, last = (text.count("\n", 0, starts[number]) + 1 for number in (since, faulty))
    return f", line {last}" if first == last else f", lines {first} to {last}"
