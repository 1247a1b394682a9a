"""Whether two claims can cover one path. No I/O happens here.

Between two patterns the answer leans to yes, which only makes lanes take turns. One case is left
out so that `a.txt` and `*.py` can run together: a name with an extension is not taken for a
folder that the other pattern's `**` might enter.
"""

import re
from fnmatch import fnmatchcase
from functools import cache

from lumi_actors.messages.governance import Claim
from lumi_actors.messages.patterns import has_wildcard, matcher


def overlap(one: Claim, other: Claim) -> bool:
    return (
        not set(one.names).isdisjoint(other.names)
        or not set(one.paths).isdisjoint(other.paths)
        or _covers(one.patterns, other.paths)
        or _covers(other.patterns, one.paths)
        or any(patterns_meet(a, b) for a in one.patterns for b in other.patterns)
    )


def patterns_meet(one: str, other: str) -> bool:
    a = one.strip("/").split("/")
    b = other.strip("/").split("/")

    @cache
    def meet(i: int, j: int) -> bool:
        if i == len(a) or j == len(b):  # what is left of one lies inside the other
            return True
        if a[i] == "**" and (meet(i + 1, j) or (_may_be_folder(b, j) and meet(i, j + 1))):
            return True
        if b[j] == "**" and (meet(i, j + 1) or (_may_be_folder(a, i) and meet(i + 1, j))):
            return True
        return "**" not in (a[i], b[j]) and _names_meet(a[i], b[j]) and meet(i + 1, j + 1)

    return meet(0, 0)


def _covers(patterns: tuple[str, ...], paths: tuple[str, ...]) -> bool:
    return bool(patterns) and any(map(matcher(patterns).match_file, paths))


def _may_be_folder(parts: list[str], position: int) -> bool:
    return position < len(parts) - 1 or "." not in parts[position][1:]


def _names_meet(one: str, other: str) -> bool:
    if "\\" not in one + other and "[^" not in one + other:  # fnmatch reads these otherwise
        if not has_wildcard(one):
            return fnmatchcase(one, other)
        if not has_wildcard(other):
            return fnmatchcase(other, one)
    a, b = (re.split(r"[][*?\\]", name) for name in (one, other))
    starts_agree = a[0].startswith(b[0]) or b[0].startswith(a[0])
    return starts_agree and (a[-1].endswith(b[-1]) or b[-1].endswith(a[-1]))
