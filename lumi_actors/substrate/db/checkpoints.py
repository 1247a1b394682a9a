"""Checkpoints: the workspace just before and just after each thing that a task did to it.

So the task's own change is always `before` to `after`, and what others did lies between one
checkpoint's `after` and the next one's `before`.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import apsw

from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.text import some
from lumi_actors.substrate.git.trees import Change, Trees

# "restore" is the state before a restore. "restored" is what the restore did, and is not listed.
# Undoing one lane makes the same two, and its "restored" has that lane in place of the root agent.
# "ignored" comes just before a command, and holds only the ignored files that it changed.
# Its `left_out` names the files that the task had removed by then.
Kind = Literal["message", "edit", "command", "merge", "restore", "restored", "ignored"]

_RESTORE_LABEL = "before restoring checkpoint "
_REPEAT_LABEL = "again, "


class Cause(NamedTuple):
    task: str
    kind: Kind
    lane: str
    label: str


class Checkpoint(NamedTuple):
    id: int
    task: str
    kind: Kind
    lane: str
    label: str
    at: float
    seq: int  # how far the journal had come
    before: str
    after: str | None  # None while a command runs
    left_out: str  # a blob that names the ignored and oversized paths

    @property
    def tree(self) -> str:
        return self.after or self.before

    @property
    def undoes_lane(self) -> bool:
        return self.kind == "restored" and self.lane != ROOT


def merge_label(lane: str, paths: Sequence[str], is_repeat: bool) -> str:
    return f"{_REPEAT_LABEL if is_repeat else ''}lane {lane}: {some(paths, 5)}"


def without_repeats(checkpoints: Sequence[Checkpoint]) -> list[Checkpoint]:
    """Work that the person stashed, and then applied again, is still one piece of work."""
    kept = []
    landed: set[str] = set()
    for checkpoint in checkpoints:
        if checkpoint.kind == "restored":  # after which the first landing may be gone
            landed.clear()
        elif checkpoint.kind == "merge":
            if checkpoint.label.startswith(_REPEAT_LABEL) and checkpoint.lane in landed:
                continue
            landed.add(checkpoint.lane)
        kept.append(checkpoint)
    return kept


def restore_label(target: Checkpoint) -> str:
    """`not_restored_away` reads the target back from it."""
    return f"{_RESTORE_LABEL}{target.id}"


def not_restored_away(checkpoints: Sequence[Checkpoint]) -> list[Checkpoint]:
    """A task's changes, less those that a restore undid. A restore can itself be undone."""
    kept = []
    limit = None
    for checkpoint in reversed(checkpoints):
        if limit is not None and checkpoint.id > limit:
            continue
        if checkpoint.kind == "restored" and not checkpoint.undoes_lane:
            limit = int(checkpoint.label.removeprefix(_RESTORE_LABEL))
        elif checkpoint.after and checkpoint.kind not in ("message", "restore"):
            kept.append(checkpoint)
    return kept[::-1]


def standing(checkpoints: Sequence[Checkpoint]) -> list[Checkpoint]:
    """The edits, commands and merges that have been neither restored away nor undone."""
    kept: list[Checkpoint] = []
    for checkpoint in not_restored_away(checkpoints):
        if checkpoint.undoes_lane:
            kept = [earlier for earlier in kept if earlier.lane != checkpoint.lane]
        else:
            kept.append(checkpoint)
    return without_repeats(kept)


def undone_merges(checkpoints: Sequence[Checkpoint]) -> list[Checkpoint]:
    """Those that have been restored away or undone."""
    kept = set(standing(checkpoints))
    merges = (each for each in without_repeats(checkpoints) if each.kind == "merge")
    return [each for each in merges if each not in kept]


def changes_of(trees: Trees, checkpoints: Iterable[Checkpoint]) -> list[Change]:
    """Oldest first, so a file can come several times."""
    return [change for each in checkpoints for change in trees.changes(each.before, each.tree)]


def by_file(changes: Iterable[Change]) -> dict[str, list[Change]]:
    """For each file, oldest first. Changes with nobody else's between them become one."""
    chains = defaultdict[str, list[Change]](list)
    for path, before, after in changes:
        if chains[path] and chains[path][-1].after == before:
            before = chains[path].pop().before
        chains[path].append(Change(path, before, after))
    return dict(chains)


def checkpoints_after(database: apsw.Connection, task: str, number: int) -> list[Checkpoint]:
    query = "SELECT * FROM checkpoints WHERE task = ? AND id > ? AND kind != 'ignored' ORDER BY id"
    return [Checkpoint(*row) for row in database.execute(query, (task, number))]


class Checkpoints:
    def __init__(self, database: apsw.Connection, trees: Trees) -> None:
        self._database = database
        self._trees = trees

    def of(self, task: str) -> list[Checkpoint]:
        return checkpoints_after(self._database, task, 0)

    def ignored(self, task: str) -> list[Checkpoint]:
        """No other method returns these."""
        query = "SELECT * FROM checkpoints WHERE task = ? AND kind = 'ignored' ORDER BY id"
        return [Checkpoint(*row) for row in self._database.execute(query, (task,))]

    def find(self, number: int) -> Checkpoint | None:
        return next(iter(self._select("id = ? AND kind != 'restored'", number)), None)

    def last(self, task: str) -> Checkpoint | None:
        return next(iter(self._select("task = ? ORDER BY id DESC LIMIT 1", task)), None)

    def has_message(self, task: str, seq: int) -> bool:
        return bool(self._select("task = ? AND kind = 'message' AND seq = ?", task, seq))

    def unfinished(self, task: str) -> list[Checkpoint]:
        return self._select("task = ? AND after IS NULL", task)

    def of_others_since(self, checkpoint: Checkpoint) -> list[Checkpoint]:
        since = "id > ? AND task != ? AND kind != 'command' ORDER BY id"
        return self._select(since, checkpoint.id, checkpoint.task)

    def add(
        self, cause: Cause, before: str, after: str | None, left_out: str, seq: int | None = None
    ) -> int:
        number = self._database.execute(
            "INSERT INTO checkpoints (task, kind, lane, label, at, seq, before, after, left_out)"
            " VALUES (?, ?, ?, ?, ?, coalesce(?, (SELECT max(seq) FROM journal), 0), ?, ?, ?)"
            " RETURNING id",
            (*cause, time.time(), seq, before, after, left_out),
        ).get
        self._pin(cause.task, number, before, after or before, left_out)
        return int(number)

    def add_change(self, cause: Cause, changes: Sequence[Change]) -> None:
        """Needs no scan. A task with no checkpoint yet has them switched off."""
        inside = [change for change in changes if not change.path.startswith("/")]
        last = self.last(cause.task) if inside else None
        if last:
            before = self._trees.edit(last.tree, {path: old for path, old, _ in inside})
            after = self._trees.edit(before, {path: new for path, _, new in inside})
            self.add(cause, before, after, last.left_out)

    def finish(self, checkpoint: Checkpoint, before: str, after: str, left_out: str) -> None:
        """A command that changed nothing leaves no checkpoint."""
        if before == after:
            self.drop(checkpoint)
        else:
            self._pin(checkpoint.task, checkpoint.id, before, after, left_out)
            self._database.execute(
                "UPDATE checkpoints SET before = ?, after = ?, left_out = ? WHERE id = ?",
                (before, after, left_out, checkpoint.id),
            )

    def drop(self, checkpoint: Checkpoint) -> None:
        self._database.execute("DELETE FROM checkpoints WHERE id = ?", (checkpoint.id,))
        self._trees.objects.unpin(f"{checkpoint.task}/checkpoints/{checkpoint.id}")

    def _pin(self, task: str, number: int, before: str, after: str, left_out: str) -> None:
        bundle = self._trees.bundle({"before": before, "after": after}, {"left-out": left_out})
        self._trees.objects.pin(f"{task}/checkpoints/{number}", bundle)

    def _select(self, condition: str, *values: str | int) -> list[Checkpoint]:
        query = f"SELECT * FROM checkpoints WHERE kind != 'ignored' AND {condition}"
        return [Checkpoint(*row) for row in self._database.execute(query, values)]
