"""A patch as a person reads it: a heading for each file, line numbers and colour."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from rich.console import Console
from rich.text import Text

from lumi_actors.cli.styles import text

_FILE = re.compile(r"^(?=diff --git )", re.MULTILINE)
_HUNK = re.compile(r"@@ -(\d{1,12})(?:,\d+)? \+(\d{1,12})(?:,\d+)? @@(.*)")
_COLOURS = {"+": "green", "-": "red"}
_SAID_BY_THE_HEADING = ("diff --git ", "index ", "--- ", "+++ ", "similarity index ", "rename to ")
_USUAL_MODES = {"new file mode 100644": "new file", "deleted file mode 100644": "deleted"}
_NUMBER_WIDTH = 5


def rendered_diff(diff: str, console: Console, limit: int | None = None) -> Text:
    """In a pipe the lines stay as Git wrote them."""
    diff = diff.rstrip("\n")
    if console.is_terminal:
        lines = (line for part in _FILE.split(diff) if part for line in _file(part))
    else:
        lines = (text(line.removesuffix("\r")) for line in diff.split("\n"))
    shown = list(islice(lines, limit))
    left_out = sum(1 for _ in lines)
    if left_out:
        shown.append(Text(f"… and {left_out:,} more lines", "dim"))
    return Text("\n").join(shown)


def _file(patch: str) -> Iterator[Text]:
    lines = [line.removesuffix("\r") for line in patch.rstrip("\n").split("\n")]
    if not patch.startswith("diff --git "):
        yield from map(text, lines)
        return
    first_hunk = next((n for n, line in enumerate(lines) if _HUNK.match(line)), len(lines))
    header = lines[:first_hunk]
    body = lines[first_hunk:]
    yield _heading(header, body)
    yield from _numbered(body)


def _heading(header: list[str], body: list[str]) -> Text:
    heading = Text.assemble(text(_path(header), "bold"))
    for sign, colour in _COLOURS.items():
        changed = [line for line in body if line.startswith(sign)]
        if changed:
            heading.append(f" {sign}{len(changed)}", colour)
    notes = [line for line in header if not line.startswith(_SAID_BY_THE_HEADING)]
    if notes:
        said = ", ".join(_USUAL_MODES.get(note, note) for note in notes)
        heading.append(text(f" ({said})", "dim"))
    return heading


def _path(header: list[str]) -> str:
    for line in header:
        if line.startswith(("rename to ", "copy to ")):
            return line.partition(" to ")[2]
    both = header[0].removeprefix("diff --git ")  # a/PATH b/PATH, and PATH may hold spaces
    return both[len(both) // 2 + 1 :].replace("b/", "", 1)


def _numbered(body: list[str]) -> Iterator[Text]:
    """A removed line has its old number, and any other its new one."""
    old = 0
    new = 0
    for position, (line, styled) in enumerate(zip(body, _coloured(body), strict=True)):
        hunk = _HUNK.match(line)
        if hunk:
            old = int(hunk[1])
            new = int(hunk[2])
            if position or hunk[3]:
                yield text(f"{'⋮':>{_NUMBER_WIDTH}} {hunk[3]}".rstrip(), "dim")
        elif line.startswith("\\"):  # no newline at the end of the file
            yield text(f"{'':{_NUMBER_WIDTH}} {line}", "dim")
        else:
            number = old if line.startswith("-") else new
            yield Text.assemble((f"{number:{_NUMBER_WIDTH}} ", "dim"), styled)
            if not line.startswith("+"):
                old += 1
            if not line.startswith("-"):
                new += 1


def _coloured(body: list[str]) -> Iterator[Text]:
    removed: list[Text] = []
    for sign, group in groupby(body, key=lambda line: line[:1]):
        lines = [text(line, _COLOURS.get(sign, "")) for line in group]
        if sign == "+" and len(lines) == len(removed):
            for before, after in zip(removed, lines, strict=True):
                _mark_difference(before, after)
        yield from removed
        removed = lines if sign == "-" else []
        if sign != "-":
            yield from lines
    yield from removed


def _mark_difference(before: Text, after: Text) -> None:
    """Only where most of the line is the same, so that the eye needs the help."""
    old = before.plain[1:]
    new = after.plain[1:]
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    if start + end > max(len(old), len(new), 20) / 2:
        for line in (before, after):
            line.stylize("reverse", 1 + start, len(line) - end)


def _shared_length(one: str, other: str) -> int:
    shortest = min(len(one), len(other))
    return next((n for n in range(shortest) if one[n] != other[n]), shortest)
