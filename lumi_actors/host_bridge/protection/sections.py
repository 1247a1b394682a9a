"""The parts of an output that say which file they come from: search hits, and diffs."""

import re
from collections.abc import Callable, Iterator, Sequence, Set

from lumi_actors.messages.text import PROTECTED

_DIFF_HEADER = re.compile(r'(?:[|* ]*)diff --(?:git|cc|combined) .*?"?(?:\b[a-z]/)?([^\s"]+)"?$')
_DIFF_OF_NAME_WITH_SPACES = re.compile(r"diff --git [a-z]/(.+) [a-z]/\1$")
_END_OF_DIFF = re.compile(
    r"[|* ]*(?:diff --|commit [0-9a-f]{7}|[0-9a-f]{7,40} \S|From [0-9a-f]{40})"
)
_IN_A_DIFF = re.compile(
    r"[-+ @\\|]|index |(?:new|old|deleted) |(?:dis)?similarity|rename |Binary|$"
)
_HIT = re.compile(
    r"(?P<revision>(?:[0-9a-f]{7,40}|HEAD[~^\d]*|main|master):)?(?P<path>[^:]{1,500}):"
)


def without_protected_sections(
    lines: Sequence[str], is_on_disk: Callable[[str], bool], is_named: Callable[[str], bool]
) -> Iterator[str]:
    """`is_named` also knows paths that exist only in Git's history."""
    is_in_protected_diff = False
    hits = filter(None, map(_HIT.match, lines))
    searched = {hit["path"] for hit in hits if is_on_disk(hit["path"])}
    for line in lines:
        if is_in_protected_diff and _IN_A_DIFF.match(line) and not _END_OF_DIFF.match(line):
            continue
        path = _path_of_diff(line)
        is_in_protected_diff = path is not None and is_named(path)
        hit = _HIT.match(line)
        if is_in_protected_diff:
            yield from (line, PROTECTED)
        elif hit and (is_named if hit["revision"] else is_on_disk)(hit["path"]):
            yield f"{hit[0]}{PROTECTED}"
        else:
            yield _without_context(line, searched)


def _without_context(line: str, searched: Set[str]) -> str:
    """`grep -C` puts a dash after the file's name, which may hold dashes itself."""
    for dash in re.finditer("-", line[:500]) if searched else ():
        if line[: dash.start()] in searched:
            return f"{line[: dash.end()]}{PROTECTED}"
    return line


def _path_of_diff(line: str) -> str | None:
    if "diff --" not in line[:100] or len(line) > 10_000:
        return None
    header = _DIFF_OF_NAME_WITH_SPACES.match(line) or _DIFF_HEADER.match(line)
    return header[1] if header else None
