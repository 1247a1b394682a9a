"""The stored state of lanes' views. Only the host bridge writes it."""

import hashlib
import json
from typing import NamedTuple

import apsw
import msgspec
from msgspec import Struct

from lumi_actors.messages.events import FilesChanged
from lumi_actors.messages.merging import Collision, Join
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.trees import Change, Entry, Trees


class ViewKey(NamedTuple):
    task: str
    lane: str
    attempt: int


class Repair(Struct, frozen=True):
    """A file that lacks some of the lane's lines, since they collided when the base moved."""

    path: str
    shown: Entry  # the file as the lane got it back
    collisions: tuple[Collision, ...]
    given_up: tuple[int, ...] = ()  # indices of those that the lane has abandoned


class ViewState(Struct, frozen=True):
    origin: str  # the first base
    base: str
    head: str  # the base with the lane's changes
    landed: int  # how many changes LUMI had made to the workspace when the base was taken
    owed: tuple[Change, ...] = ()  # lost whole to a conflict when the base moved
    is_merged: bool = False
    repairs: tuple[Repair, ...] = ()
    joins: tuple[Join, ...] = ()  # made when the base moved
    installs: tuple[str, ...] = ()  # of its commands
    failed_at: str | None = None  # the head when a check first failed for it
    installs_at_failure: int = 0  # how many it had made by then
    landing: FilesChanged | None = None  # noted just before it lands

    def changes(self, trees: Trees) -> list[Change]:
        """With those that are owed, so that a conflict never makes one vanish."""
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
    return any(not s.is_merged and (s.head != s.base or s.owed or s.repairs) for s in states)


def merged_views(database: apsw.Connection, task: str) -> list[tuple[str, ViewState]]:
    """Each with its lane, and after any whose work it started from."""
    rows = database.execute("SELECT lane, state FROM views WHERE task = ?", (task,))
    views = [(lane, _decoded(saved)) for lane, saved in rows]
    return sorted((view for view in views if view[1].is_merged), key=lambda view: view[1].landed)


def landed_paths(database: apsw.Connection, task: str) -> list[str]:
    query = "SELECT value FROM views, json_each(state, '$.landing.paths') WHERE task = ?"
    return [path for (path,) in database.execute(query, (task,))]


def _decoded(saved: str) -> ViewState:
    return msgspec.convert(json.loads(saved), ViewState)


def bundle_view(trees: Trees, state: ViewState) -> str:
    """One tree that holds all that the state refers to."""
    owed = [entry for change in state.owed for entry in (change.before, change.after)]
    owed += [repair.shown for repair in state.repairs]
    kept = trees.edit(EMPTY_TREE, {str(number): entry for number, entry in enumerate(owed)})
    roots = {"origin": state.origin, "base": state.base, "head": state.head, "owed": kept}
    if state.failed_at:
        roots["failed-at"] = state.failed_at
    return trees.bundle(roots, {})


def pin_view(trees: Trees, key: ViewKey, bundle: str) -> None:
    name = hashlib.sha256(key.lane.encode()).hexdigest()[:16]
    trees.objects.pin(f"{key.task}/lanes/{name}-{key.attempt}", bundle)


def save_view(database: apsw.Connection, key: ViewKey, state: ViewState) -> None:
    # The standard library's JSON can hold file names that are not valid Unicode.
    saved = json.dumps(msgspec.to_builtins(state))
    database.execute("REPLACE INTO views VALUES (?, ?, ?, ?)", (*key, saved))
