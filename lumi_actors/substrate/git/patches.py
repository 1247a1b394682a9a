"""Diffs and three-way merges of stored files."""

import operator
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from lumi_actors.messages.host import SYMLINK
from lumi_actors.substrate.git.isolated import git
from lumi_actors.substrate.git.merge_file import merge_file
from lumi_actors.substrate.git.objects import EMPTY_TREE, PIECE_BYTES, Objects
from lumi_actors.substrate.git.trees import Change, Entry, Trees

LARGE_BYTES = 8_000_000  # to compare files line by line takes twenty times their size in memory
_CONTEXT = 3
_BINARY_BYTES = 8000  # Git takes a file with a NUL among its first for binary
_FULL_IDS = re.compile(rb"^index (\w{7})\w{33}\.\.(\w{7})\w{33}", re.MULTILINE)
_PLAIN_PATH = re.compile(r"[\w.-][\w./-]*")  # that Git would not quote


class Conflict(Exception):
    pass


def diff(trees: Trees, changes: Sequence[Change], binary: bool = False) -> bytes:
    """A unified diff. A large file is shown as Git shows a binary one.

    With `binary`, `git apply` can take it whatever the files hold.
    """
    if not changes:
        return b""
    small = _small_diff(trees.objects, changes[0]) if len(changes) == 1 else None
    if small:
        return small
    old = trees.edit(EMPTY_TREE, {change.path.lstrip("/"): change.before for change in changes})
    new = trees.edit(EMPTY_TREE, {change.path.lstrip("/"): change.after for change in changes})
    folder = trees.objects.folder
    if binary:
        return git("diff-tree", "--binary", "-M", old, new, cwd=folder, GIT_DIR=".")
    # To shorten an id itself, Git would list the stored objects, which takes longer than the diff.
    words = ("-c", f"core.bigFileThreshold={LARGE_BYTES}", "diff-tree", "--patch", "--full-index")
    patch = git(*words, "-M", old, new, cwd=folder, GIT_DIR=".")
    return _FULL_IDS.sub(rb"index \1..\2", patch)


def _small_diff(objects: Objects, change: Change) -> bytes | None:
    """Most edits change a few neighbouring lines, and starting Git would double their cost."""
    path, before, after = change
    if not (before and after and before.mode == after.mode and _PLAIN_PATH.fullmatch(path)):
        return None
    texts = [objects.start_of(entry.id, PIECE_BYTES) for entry in (before, after)]
    if any(len(text) == PIECE_BYTES for text in texts):
        return None
    if any(b"\0" in text or not text.endswith(b"\n") for text in texts):
        return None
    old, new = (text.split(b"\n")[:-1] for text in texts)
    head = common_prefix_length(old, new)
    tail = common_prefix_length(old[head:][::-1], new[head:][::-1])
    gone = old[head : len(old) - tail]
    come = new[head : len(new) - tail]
    if not (gone or come) or not set(gone).isdisjoint(come):
        return None
    above = old[max(0, head - _CONTEXT) : head]
    below = old[len(old) - tail :][:_CONTEXT]
    first = head - len(above) + 1
    shared = len(above) + len(below)
    header = f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n"
    header += f"@@ -{first},{shared + len(gone)} +{first},{shared + len(come)} @@\n"
    sides = ((b" ", above), (b"-", gone), (b"+", come), (b" ", below))
    return header.encode() + b"".join(
        sign + line + b"\n" for sign, lines in sides for line in lines
    )


def common_prefix_length(one: Iterable[object], other: Iterable[object]) -> int:
    return sum(takewhile(bool, map(operator.eq, one, other)))


def merge(objects: Objects, change: Change, current: Entry | None) -> Entry | None:
    """What the file becomes if the change is made to its current version. Raises `Conflict`."""
    base = change.before
    wanted = change.after
    if current in (base, wanted):
        return wanted
    if not (base and wanted and current) or SYMLINK in (base.mode, wanted.mode, current.mode):
        raise Conflict
    mode = wanted.mode if current.mode == base.mode else current.mode
    if wanted.id in (base.id, current.id):
        return Entry(mode, current.id)
    if current.id == base.id:
        return Entry(mode, wanted.id)
    texts = [objects.read(entry.id) for entry in (base, current, wanted)]
    if any(b"\0" in text[:_BINARY_BYTES] for text in texts):
        raise Conflict
    merged = merge_file(*texts)
    if merged.has_conflicts:
        raise Conflict
    return Entry(mode, objects.write(merged.text))
