"""Chooses the lines of a tool result that are most worth keeping. No I/O happens here."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import msgspec

from lumi_actors.context import logs
from lumi_actors.context.logs import PATTERN_CHARACTERS, LogLine
from lumi_actors.messages.conversation import Call
from lumi_actors.substrate import syntax

_COMMANDS = ("execute_command", "check_job")
# What edits and unknown tools return is never shortened.
SHORTENABLE = (
    *("read_file", "list_files", "search_files", "list_code_definition_names", *_COMMANDS),
    *("use_subagents", "recall_evidence", "attempt_completion", "generate_explanation"),
    *("web_fetch", "web_search", "browser_action", "use_mcp_tool", "access_mcp_resource"),
)
CHARACTERS_PER_LINE = 80
LONGEST_LINE = 300
MAX_SCANNED_LINES = 20_000
MAX_SCANNED_CHARACTERS = 2_000_000
WINDOWS = 8

_GAP_CHARACTERS = 30
_PART = re.compile(r"\[Lines (\d{1,12}) to ")
_IMPORT = re.compile(r"(import|from\s+\S+\s+import|use|using|package|require|#include)\b")
_DECLARATION = re.compile(
    r"#{1,4} \S|\[[\w. -]+\]$|\s{0,8}((export|public|private|protected|static|pub|async) ){0,4}"
    r"(class|def|fn|func|function|interface|struct|enum|module|namespace|trait|type)\s+\w"
)
_FAILURE = re.compile(
    r"\b(FAIL(ED|URE)?|ERROR|FATAL|[Ee]rror|[Ff]ail(ed|ure)|fatal|panic(ked)?|not ok|denied)\b"
    r"|\w(Error|Exception)\b|^E {2,}|^Traceback|Segmentation fault|[✗✘×]"
)
_PASS = re.compile(r"\bPASS(ED)?\b|\.\.\. ok$|^ok \d|[✓✔]")
_SUMMARY = re.compile(r"\b\d+ (passed|failed|errors?|tests?)\b|^Ran \d|[Ee]xit (code|status)")
_FRAME = re.compile(r'\s+(File ".*", line \d|at \S.*:\d)|\S+\.\w+:\d+:')


def excerpt(call: Call, text: str, most_lines: int) -> str:
    """At most so many lines of the text, with a note in each gap."""
    arguments = msgspec.json.decode(call.arguments)
    lines = logs.numbered(text)
    total = len(lines)
    if call.name == "read_file":
        wanted = _outline(str(arguments.get("path")), text, lines)
        return _joined(
            _chosen(lines, most_lines, (0.45, 0.25), wanted), total, _place_in_file(call, text)
        )
    if call.name == "execute_command" and logs.is_log(str(arguments.get("command")), text):
        lines = logs.compressed(lines)
    return _joined(_chosen(lines, most_lines, (0.22, 0.22), _evidence(lines)), total)


def stub(call: Call, text: str) -> str:
    """Nothing but how a command ended, or the decision on some lanes."""
    lines = logs.numbered(text)
    offset = _place_in_file(call, text)
    if offset is not None:
        return _joined(lines[:1], len(lines), offset)
    if call.name in _COMMANDS:
        return _joined(lines[-1:], len(lines))
    return _joined(lines[:1] if call.name == "use_subagents" else [], len(lines))


def _place_in_file(call: Call, text: str) -> int | None:
    """What turns the line numbers of a part of a file, with its heading, into the file's own."""
    found = _PART.match(text) if call.name == "read_file" else None
    return int(found[1]) - 2 if found else None


def _chosen(
    lines: Sequence[LogLine], most: int, ends: tuple[float, float], wanted: Iterable[int]
) -> list[LogLine]:
    chosen: dict[int, LogLine] = {}

    def take(positions: Iterable[int], share: float) -> None:
        count = most * share
        characters = most * share * CHARACTERS_PER_LINE
        for at in (at for at in positions if 0 <= at < len(lines) and at not in chosen):
            gap = 0 if at - 1 in chosen or at + 1 in chosen else _GAP_CHARACTERS
            count -= 1
            characters = characters - len(_clipped(lines[at].text)) - gap - 1
            if count < 0 or characters < 0:
                return
            chosen[at] = lines[at]

    take(range(len(lines)), ends[0])
    take(reversed(range(len(lines))), ends[1])
    take(wanted, 1 - sum(ends))
    return [chosen[at] for at in sorted(chosen)]


def _outline(path: str, text: str, lines: Sequence[LogLine]) -> Iterator[int]:
    """The outermost definitions first, and then the imports."""
    if syntax.is_known(path) and _is_small(lines):
        definitions = sorted(syntax.definitions(path, text), key=lambda found: found.depth)
        yield from (found.first for found in definitions)
    else:
        yield from _matching(_DECLARATION, lines, anchored=True)
    yield from _matching(_IMPORT, lines, anchored=True)


def _evidence(lines: Sequence[LogLine]) -> Iterator[int]:
    """Failures from both ends inwards: the first is often the cause, and the last the verdict."""
    found = [at for at in _matching(_FAILURE, lines) if not _PASS.search(_seen(lines[at]))]
    failures = list(dict.fromkeys(chain.from_iterable(zip(found, reversed(found), strict=True))))
    yield from _matching(_SUMMARY, lines)[-3:]
    yield from (at + near for at in failures[:2] for near in (0, -1, 1, -2, 2))
    yield from failures
    yield from (at + near for near in (-1, 1, -2, 2) for at in failures)
    yield from _matching(_FRAME, lines, anchored=True)


def _matching(
    pattern: re.Pattern[str], lines: Sequence[LogLine], anchored: bool = False
) -> list[int]:
    finds = pattern.match if anchored else pattern.search
    return [at for at in _scanned(lines) if finds(_seen(lines[at]))]


def _scanned(lines: Sequence[LogLine]) -> Iterable[int]:
    """A huge source is sampled in windows."""
    if _is_small(lines):
        return range(len(lines))
    stride = math.ceil(len(lines) / WINDOWS)
    average = sum(len(_seen(line)) for line in lines) // len(lines) + 1
    width = min(stride, min(MAX_SCANNED_LINES, MAX_SCANNED_CHARACTERS // average) // WINDOWS)
    return [at for at in range(len(lines)) if at % stride < width]


def _is_small(lines: Sequence[LogLine]) -> bool:
    size = sum(len(line.text) for line in lines)
    return len(lines) <= MAX_SCANNED_LINES and size <= MAX_SCANNED_CHARACTERS


def _seen(line: LogLine) -> str:
    return line.text[:PATTERN_CHARACTERS]


def _clipped(text: str) -> str:
    extra = len(text) - LONGEST_LINE
    return text if extra <= 0 else f"{text[:LONGEST_LINE]}[{extra:,} characters left out]"


def _joined(lines: Sequence[LogLine], total: int, offset: int | None = None) -> str:
    parts = []
    done = 0
    shift = offset or 0
    whose = "" if offset is None else " of the file"
    for line in (*lines, LogLine(total + 1, total + 1, "")):
        if line.first > done + 1:
            parts.append(f"[lines {done + 1 + shift}-{line.first - 1 + shift}{whose} left out]")
        parts.append(_clipped(line.text))
        done = line.last
    return "\n".join(parts[:-1])
