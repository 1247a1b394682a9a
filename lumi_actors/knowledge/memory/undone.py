"""Withdrawing what was learned from work that has since been restored away or undone.

It is judged afresh from the journal and the checkpoints, so the facts come back with the work.
"""

import contextlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from lumi_actors.knowledge.memory.fact import Provenance
from lumi_actors.knowledge.memory.lessons import CHECK, is_completion
from lumi_actors.knowledge.memory.store import Store
from lumi_actors.messages.events import RunStarted
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.checkpoints import (
    Checkpoint,
    checkpoints_after,
    standing,
    undone_merges,
    without_repeats,
)
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.db.journal import Journal, Rows, in_force


def undone_lanes(places: Places, task: str) -> set[str]:
    """Those that have landed work, of which none stands."""
    checkpoints = _checkpoints(places, task)
    kept = {each.lane for each in standing(checkpoints)}
    return {each.lane for each in undone_merges(checkpoints)} - kept


def reconsider(places: Places, store: Store, task: str) -> None:
    """A fact stays while anyone who said it, in any task, has work that stands."""
    with contextlib.closing(Journal(places.database)) as journal:
        undone = _UndoneWork(task, journal.all_rows(task), _checkpoints(places, task))
    for fact in store.all():
        if fact.subject == CHECK:  # the user chose it, whatever became of the work
            continue
        sources = [undone.taught(source) for source in fact.provenance]
        if fact.lifecycle == "active" and all(sources):
            store.put(replace(fact, lifecycle="withdrawn"))
        elif fact.lifecycle == "withdrawn" and fact.provenance[-1].ref == task and not all(sources):
            store.reinstate(fact)


class _UndoneWork:
    """A completion teaches from all the runs since the last one, so they are judged together.

    Such a stretch of the journal ends at a completion or at a restore.
    """

    def __init__(self, task: str, rows: Rows, checkpoints: Sequence[Checkpoint]) -> None:
        self._task = task
        completions = [seq for seq, event in rows if is_completion(event)]
        restores = [_last_row(rows, each) for each in checkpoints if each.kind == "restore"]
        self._ends = sorted(completions + restores)
        self._starts = {event.run: seq for seq, event in rows if isinstance(event, RunStarted)}
        self._in_conversation = {seq for seq, _ in in_force(rows)}
        self._standing = set(standing(checkpoints))
        self._work = defaultdict[int, list[Checkpoint]](list)  # by stretch
        for each in without_repeats(checkpoints):
            if each.after and each.kind in ("edit", "command", "merge"):
                self._work[self._stretch_of(each.seq)].append(each)

    def taught(self, source: Provenance) -> bool:
        """Whether the source is work that has been undone."""
        if source.ref != self._task or source.run_id not in self._starts:
            return False
        stretch = self._stretch_of(self._starts[source.run_id])
        work = self._work[stretch]
        if not work:  # it was only talk, which goes with the conversation
            return stretch < len(self._ends) and self._ends[stretch] not in self._in_conversation
        lost = [each for each in work if each not in self._standing]
        if source.lane in (None, ROOT):  # it may speak of any lane's work
            return bool(lost)
        return lost == work or any(each.lane == source.lane for each in lost)

    def _stretch_of(self, seq: int) -> int:
        return bisect_left(self._ends, seq)


def _last_row(rows: Rows, checkpoint: Checkpoint) -> int:
    """Of this task. A checkpoint's own place in the journal may be another task's row."""
    return max((seq for seq, _ in rows if seq <= checkpoint.seq), default=0)


def _checkpoints(places: Places, task: str) -> list[Checkpoint]:
    with contextlib.closing(connect(places.database)) as database:
        return checkpoints_after(database, task, 0)
