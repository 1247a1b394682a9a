"""The lines of an ignore file, read as Git reads them. No I/O happens here.

Git judges each folder of a path by itself, from the top, and the last line that matches decides.
So `!*/` opens every folder and none of the files in it, which `pathspec` gets wrong.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_SPECIAL = re.compile(r"[\\*?\[ ]")


class _Line(NamedTuple):
    pattern: re.Pattern[str]
    is_exception: bool
    is_for_folders: bool


class GitIgnore:
    def __init__(self, lines: Iterable[str]) -> None:
        parsed = [_parse(line) for line in lines]
        self._last_first = [line for line in reversed(parsed) if line]
        self._folders: dict[str, bool] = {"": False}

    def ignores(self, path: str, is_folder: bool = False) -> bool:
        """No exception reaches inside a folder that is ignored."""
        if not (path and self._last_first):
            return False
        parent = path.rpartition("/")[0]
        return self._ignores_folder(parent) or self._matches(path, is_folder)

    def _ignores_folder(self, folder: str) -> bool:
        if folder not in self._folders:
            parts = folder.split("/")
            levels = ("/".join(parts[: end + 1]) for end in range(len(parts)))
            self._folders[folder] = any(self._matches(level, True) for level in levels)
        return self._folders[folder]

    def _matches(self, path: str, is_folder: bool) -> bool:
        for line in self._last_first:
            if (is_folder or not line.is_for_folders) and line.pattern.fullmatch(path):
                return not line.is_exception
        return False


def literal(path: str) -> str:
    """The line that matches this path from the top, and no other."""
    escaped = _SPECIAL.sub(r"\\\g<0>", path)
    return "/" + re.sub("[\r\n]", "?", escaped)  # a line cannot hold these


def trimmed(line: str) -> str:
    """Without the white space at its end, unless a backslash keeps it."""
    short = line.rstrip()
    backslashes = len(short) - len(short.rstrip("\\"))
    return line[: len(short) + 1] if backslashes % 2 else short


@lru_cache(maxsize=4096)
def _parse(line: str) -> _Line | None:
    line = trimmed(line)
    body = line.removeprefix("!").removesuffix("/")
    if line.startswith("#") or not body.strip("/"):
        return None
    from wcmatch import glob  # it is slow to import, and most projects have no such file

    is_anchored = "/" in body
    full = body.removeprefix("/") if is_anchored else f"**/{body}"
    full = re.sub(r"(?<![^/])\*{3,}(?![^/])", "**", full)
    if full.endswith("/**"):
        full += "/*"  # all that is inside the folder, and not the folder itself
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.CASE | glob.FORCEUNIX
    (expression,), _ = glob.translate(full, flags=flags)
    return _Line(re.compile(expression), line.startswith("!"), line.endswith("/"))
