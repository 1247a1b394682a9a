"""Finds the changes that let a check test less than it did."""

from collections.abc import Callable, Sequence
from posixpath import basename
from typing import NamedTuple

from lumi_actors.messages.checks import Weakening


class FileChange(NamedTuple):
    path: str
    before: bytes | None
    after: bytes | None


def weakenings(
    commands: Sequence[str], changes: Sequence[FileChange], read: Callable[[str], bytes | None]
) -> list[Weakening]:
    """`read` gives any file as it was before the changes."""
    found = []
    for change in changes:
        if change.after is None and basename(change.path).startswith("test_"):
            found.append(Weakening(change.path, "deletes the test file"))
        elif any(f"sh {change.path}" in command for command in commands):
            found.append(Weakening(change.path, "edits the check's script"))
    return found
