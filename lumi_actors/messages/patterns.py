"""Gitignore-style patterns, as write sets and ignore files use them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from lumi_actors.messages.errors import BadUsage

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@lru_cache(maxsize=256)
def matcher(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # it is slow to import, and most processes have no pattern

    return GitIgnoreSpec.from_lines(patterns)


def is_valid(pattern: str) -> bool:
    try:
        parsed = matcher((pattern,)).patterns
    except (ValueError, re.error):
        return False
    # One with an unclosed bracket is not an error to pathspec, and matches nothing.
    is_void = "[" in pattern and all(each.include is None for each in parsed)
    return pattern.startswith("#") or not is_void


def has_wildcard(pattern: str) -> bool:
    return any(mark in pattern for mark in "*?[\\")


def rooted(pattern: str) -> str:
    """A write-set pattern in full: `a.txt` is the root's file, `*.txt` matches at any depth."""
    sign, body = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    if not body or ".." in body.split("/"):
        raise BadUsage(f"{pattern!r} is not a path inside the workspace")
    if has_wildcard(body) and "/" not in body.rstrip("/"):
        body = "**/" + body
    body = body.removeprefix("./").lstrip("/")
    full = f"{sign}/{'**' if body in ('', '.') else body}"
    if not is_valid(full):
        raise BadUsage(f"{pattern!r} is not a valid gitignore pattern")
    return full


def outside(write_set: tuple[str, ...], paths: Iterable[str]) -> list[str]:
    """The paths that a write set does not cover. An empty set covers everything."""
    return [path for path in paths if write_set and not matcher(write_set).match_file(path)]
