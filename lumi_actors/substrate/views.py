"""The stored state of lanes' views. Only the host bridge writes it."""

import hashlib
import json
from typing import NamedTuple

import apsw
import msgspec
from msgspec import Struct

from lumi_actors.substrate.objects import EMPTY_TREE
from lumi_actors.substrate.trees import Change, Trees


class ViewKey(NamedTuple):
    task: str
    lane: str
    attempt: int


class ViewState(Struct, frozen=True):
    origin: str  # the first base
    base: str
    head: str  # the base with the lane's changes
    landed: int  # how many changes LUMI had made to the workspace when the base was taken
    owed: tuple[Change, ...] = ()  # lost to a conflict when the base moved, and not yet made again
    is_merged: bool = False

    def changes(self, trees: Trees) -> list[Change]:
        """All of the lane's work, so that a conflict never makes any of it vanish."""
        changes = {change.path: change for change in self.owed}
        for change in trees.changes(self.base, self.head):
            if change.path not in changes or not _is_reformatting(trees, change):
                changes[change.path] = change
        return [changes[path] for path in sorted(changes)]


def _is_reformatting(trees: Trees, change: Change) -> bool:
    if not (change.before and change.after) or change.before.id == change.after.id:
        return False
    old, new = (b"".join(trees.objects.read(e.id).split()) for e in (change.before, change.after))
    return old == new


def load_view(database: apsw.Connection, key: ViewKey) -> ViewState | None:
    query = "SELECT state FROM views WHERE task = ? AND lane = ? AND attempt = ?"
    saved = database.execute(query, key).get
    return _decoded(saved) if saved else None


def has_unmerged_work(database: apsw.Connection, task: str) -> bool:
    query = "SELECT state, max(attempt) FROM views WHERE task = ? GROUP BY lane"
    states = (_decoded(saved) for saved, _ in list(database.execute(query, (task,))))
    return any(not s.is_merged and (s.head != s.base or s.owed) for s in states)


def _decoded(saved: str) -> ViewState:
    return msgspec.convert(json.loads(saved), ViewState)


def save_view(database: apsw.Connection, trees: Trees, key: ViewKey, state: ViewState) -> None:
    # The standard library's JSON can hold file names that are not valid Unicode.
    saved = json.dumps(msgspec.structs.asdict(state))
    database.execute("REPLACE INTO views VALUES (?, ?, ?, ?)", (*key, saved))
    owed = [entry for change in state.owed for entry in (change.before, change.after)]
    kept = trees.edit(EMPTY_TREE, {str(number): entry for number, entry in enumerate(owed)})
    roots = {"origin": state.origin, "base": state.base, "head": state.head, "owed": kept}
    name = hashlib.sha256(key.lane.encode()).hexdigest()[:16]
    trees.objects.pin(f"{key.task}/lanes/{name}-{key.attempt}", trees.bundle(roots, {}))
