"""Takes the noise out of a log. No I/O happens here.

Only stages that cannot mislead are applied, and only to the output of a test or build tool, since
with a file or a diff a model would copy the altered text into an edit.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

PATTERN_CHARACTERS = 4096  # of one line

_SHOWS_FILES = re.compile(
    r"\b(cat|bat|sed|awk|head|tail|nl|less|more|[ef]?grep|rg|diff|git|jq|base64|xxd|od|curl)\b"
)
_RUNS = re.compile(
    r"\b(py\.?test|unittest|tox|nox|c?make|ctest|ninja|p?npm|npx|yarn|jest|vitest|tsc|mypy|pip"
    r"|cargo|go (test|build|vet)|mvn|gradlew?|dotnet|rspec|phpunit|docker (build|compose))\b"
)
_DIFF = re.compile(r"^(@@ -\d|diff -|\*\*\* \d)", re.MULTILINE)
_BANNER = re.compile(r"^([=*_-])\1{9,}( [^=*_-].*? )?\1*$")
_QUERY = re.compile(r"(https?://[^\s?]{1,500})\?[^\s\"'<>)]{40,}")
_FRAME = re.compile(r'\s+(File "|at )\S')
_LIBRARY = re.compile(
    r"site-packages|dist-packages|node_modules|node:internal|/lib/python\d|/rustc/"
)
_LEAST_FRAMES = 3
_LEAST_REPEATS = 4


class LogLine(NamedTuple):
    """Some text that stands for these lines of the source, counted from 1."""

    first: int
    last: int
    text: str


def numbered(text: str) -> list[LogLine]:
    return [LogLine(n, n, line) for n, line in enumerate(text.removesuffix("\n").split("\n"), 1)]


def is_log(command: str, output: str) -> bool:
    return bool(_RUNS.search(command)) and not (
        _SHOWS_FILES.search(command) or _DIFF.search(output)
    )


def compressed(lines: Sequence[LogLine]) -> list[LogLine]:
    return list(_without_repeats(list(_without_library_frames(list(map(_tidied, lines))))))


def _tidied(line: LogLine) -> LogLine:
    """A progress bar leaves only its last state."""
    text = line.text.rstrip().rpartition("\r")[2]
    if len(text) <= PATTERN_CHARACTERS:
        text = _BANNER.sub(lambda found: f"[{found[1] * 4}]{found[2] or ''}".rstrip(), text)
        text = _QUERY.sub(r"\1?[params_compacted]", text)
    return line._replace(text=text)


def _without_library_frames(lines: Sequence[LogLine]) -> Iterator[LogLine]:
    """The first and the last of a run stay, since one of them is where the error arose."""
    frames: list[list[LogLine]] = []
    for line in (*lines, None):
        text = line.text[:PATTERN_CHARACTERS] if line else ""
        is_frame = bool(_FRAME.match(text))
        if line and is_frame and _LIBRARY.search(text):
            frames.append([line])
        elif line and frames and not is_frame and text.startswith("    "):  # a frame's own source
            frames[-1].append(line)
        else:
            inner = frames[1:-1]
            if len(inner) >= _LEAST_FRAMES:
                note = f"  [{len(inner)} library frames]"
                frames[1:-1] = [[LogLine(inner[0][0].first, inner[-1][-1].last, note)]]
            yield from (each for frame in frames for each in frame)
            if line:
                yield line
            frames = []


def _without_repeats(lines: Sequence[LogLine]) -> Iterator[LogLine]:
    for text, group in groupby(lines, lambda line: line.text):
        run = list(group)
        if text and len(run) < _LEAST_REPEATS:
            yield from run
        else:
            yield LogLine(run[0].first, run[-1].last, text and f"{text} [x{len(run)} repeated]")
