"""Keeps one scope's conversation within its allowance. What it changes is published first."""

import logging
from collections.abc import Sequence

import apsw

from lumi_actors.context import tiers
from lumi_actors.context.conversation import LaneConversation
from lumi_actors.context.tiers import EMERGENCY, STUB, Shortening, Tier
from lumi_actors.messages.errors import Failed
from lumi_actors.substrate.db.compactions import CompactionRun, Compactions, Cursor, ShortenedResult
from lumi_actors.substrate.fs.blobs import digest

# Shares of the allowance.
GOAL = 0.30  # what a pass aims to leave
EXCERPTS = 0.08  # that excerpts may take, however long the rest is
WORTHWHILE = 0.20  # that a pass must save, short of an emergency
ROLLOVER = 0.78


class HeldBack(Exception):
    """The conversation would now be shortened, in the way that this names."""


class Compactor:
    def __init__(
        self, compactions: Compactions, task: str, scope: str, conversation: LaneConversation
    ) -> None:
        self._compactions = compactions
        self._task = task
        self._scope = scope
        self._conversation = conversation
        self._cursor = Cursor()
        self.basis = 0
        self.may_compact = True
        self.trouble: str | None = None  # why something could not be published

    def restore(self, standing: set[int], window: int) -> None:
        """`standing` are the events in force. Going back, or a larger window, undoes everything."""
        cursor = self._compactions.cursor(self._scope)
        self._cursor = Cursor(window=window)
        if cursor.basis and (cursor.basis not in standing or window > cursor.window):
            self._compactions.reset(self._scope)
            return
        saved = self._compactions.projections(self._scope)
        self._cursor = cursor._replace(window=window)
        self._conversation.hide(cursor.hidden)
        for block in (block for entry in self._conversation.entries for block in entry.blocks):
            if block.ref in saved:
                level, text, source = saved[block.ref]
                if source == digest(block.source):
                    block.show(level, text)

    def fit(self, allowance: float, overhead: int, tier: Tier, is_lane: bool) -> None:
        """Both sizes are in bytes."""

        def pressure() -> float:
            return (overhead + self._conversation.size) / allowance

        is_far_over = pressure() > 2
        self._make_pass(allowance, overhead, tier)
        while tier is EMERGENCY and pressure() >= ROLLOVER:
            if not self._roll_over(0.75 if is_lane or is_far_over else 0.5):
                break
        turns = [entry for entry in self._conversation.entries if entry.is_turn]
        if pressure() > 1 and turns and turns[-1].own_size > EXCERPTS * allowance:
            turns[-1].elide()
        if pressure() > 1:
            self._shorten_the_newest(overhead + self._conversation.size - allowance)

    def _make_pass(self, allowance: float, overhead: int, tier: Tier) -> None:
        entries = [
            entry for entry in self._conversation.entries if entry.seq >= self._cursor.message
        ]
        blocks = tiers.shortenable(entries, tier.recent)
        most = sum(change.saving for change in tiers.planned(blocks, self._scope, tier, 0))
        room = max(
            EXCERPTS * allowance, GOAL * allowance - (overhead + self._conversation.size - most)
        )
        least = 1 if tier is EMERGENCY else WORTHWHILE * allowance
        changes = list(tiers.planned(blocks, self._scope, tier, room)) if most >= least else []
        is_worth_it = sum(change.saving for change in changes) >= least
        self._publish(tier.name, changes if is_worth_it else [])

    def _shorten_the_newest(self, excess: float) -> None:
        """For many long results at once. The model can recall what it has not seen."""
        changes: dict[str, Shortening] = {}
        for level in (STUB - 1, STUB):
            for block in tiers.shortenable(self._conversation.entries, recent=0):
                is_needed = sum(change.saving for change in changes.values()) < excess
                change = tiers.changed(block, self._scope, level) if is_needed else None
                if change:
                    changes[block.ref] = change
        self._publish(EMERGENCY.name, list(changes.values()))

    def _roll_over(self, share: float) -> bool:
        turns = [entry for entry in self._conversation.entries if entry.is_turn]
        return len(turns) > 1 and self._hide(turns[max(1, int(len(turns) * share))].seq)

    def _hide(self, before: int) -> bool:
        cursor = Cursor(self.basis, before, window=self._cursor.window)
        size = self._conversation.size
        hidden = [entry for entry in self._conversation.entries if entry.seq < before]
        gone = sum(e.own_size + sum(b.size for b in e.blocks) for e in hidden if e.is_turn)
        is_saved = bool(gone) and self._save(
            [], cursor, CompactionRun("rollover", size, size - gone)
        )
        if is_saved:
            self._conversation.hide(before)
        return is_saved

    def _publish(self, tier: str, changes: Sequence[Shortening]) -> None:
        cursor = self._advanced({change.block.ref for change in changes if change.level == STUB})
        size = self._conversation.size
        saving = sum(change.saving for change in changes)
        has_moved = cursor != self._cursor._replace(basis=cursor.basis)
        if changes or has_moved:
            made = [
                ShortenedResult(b.ref, b.seq, level, text, b.source)
                for b, level, text, _ in changes
            ]
            if self._save(
                made, cursor, CompactionRun(tier, size, size - saving) if changes else None
            ):
                for change in changes:
                    change.block.show(change.level, change.text)

    def _advanced(self, finished: set[str]) -> Cursor:
        """Up to the first block that could still be made shorter."""
        cursor = self._cursor._replace(basis=self.basis)
        entries = [entry for entry in self._conversation.entries if entry.seq >= cursor.message]
        unfinished = set(tiers.shortenable(entries, recent=0))
        for entry in entries:
            start = cursor.block if entry.seq == cursor.message else 0
            for offset, block in enumerate(entry.blocks[start:], start):
                is_open = block in unfinished and block.ref not in finished
                if is_open and tiers.changed(block, self._scope, STUB):
                    return cursor._replace(message=entry.seq, block=offset)
        return cursor._replace(message=self.basis, block=0)

    def _save(
        self, made: Sequence[ShortenedResult], cursor: Cursor, run: CompactionRun | None
    ) -> bool:
        if run and not self.may_compact:
            raise HeldBack(run.tier)
        try:
            self._compactions.publish(self._task, self._scope, made, cursor, run)
        except (OSError, apsw.Error, Failed) as error:
            logging.warning("Compaction was not published: %s", error)
            self.trouble = str(error)
            return False
        self._cursor = cursor
        return True
