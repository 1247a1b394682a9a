"""A change to the files of a repository."""

from collections.abc import Callable
from typing import NamedTuple

# Gives a file's bytes by its path from the repository's root, or None if there is no such file.
Read = Callable[[str], bytes | None]


class FileChange(NamedTuple):
    path: str
    before: bytes | None
    after: bytes | None


def decoded(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
