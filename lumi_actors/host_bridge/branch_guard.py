"""Keeps work off a branch that it was not meant for, and out of the person's rebase or merge."""

import contextlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from lumi_actors.messages.errors import Waiting
from lumi_actors.messages.jobs import ROOT
from lumi_actors.substrate.git.position import Position, continues, read_position, unmerged_paths
from lumi_actors.substrate.positions import Positions

_MOVES_HEAD = re.compile(
    r"\b(gh|glab|hub|jj|gt)\s"
    r"|\bgit\b.*\b(checkout|switch|branch|rebase|merge|pull|cherry-pick|revert|am|bisect|reset"
    r"|stash|init|flow|symbolic-ref|co|sw)\b"
)


class BranchGuard:
    """For the root agent, or for one lane."""

    def __init__(self, workspace: Path, positions: Positions, lane: str = ROOT) -> None:
        self._workspace = workspace
        self._positions = positions
        self._lane = lane

    def start_with_the_task(self) -> None:
        """A lane keeps this position, though the conversation should move on to another branch."""
        self._positions.set(self._lane, self._positions.of(ROOT) or read_position(self._workspace))

    def objection(self) -> str | None:
        """Why this is not the place or the time, if it is not."""
        return self._objection(read_position(self._workspace))

    def require(self) -> None:
        now = read_position(self._workspace)
        objection = self._objection(now)
        if objection:
            raise Waiting(f"Waiting: {objection}. {_advice(now)}")

    @contextlib.contextmanager
    def required(self) -> Iterator[None]:
        """Around a look at the files, during which the person may switch."""
        self.require()
        yield
        self.require()

    def require_no_new_operation(self) -> None:
        if read_position(self._workspace).operation:
            self.require()

    def require_no_operation(self, paths: Collection[str]) -> None:
        """Aborting it would take landed work along. Resolving its conflicts is part of it."""
        now = read_position(self._workspace)
        if now.operation and unmerged_paths(self._workspace).isdisjoint(paths):
            raise Waiting(f"Waiting: {_in_the_middle(now)}. Finish or abort it, and resume.")

    def move_here(self) -> str | None:
        """Returns a notice, if that is another branch."""
        now = read_position(self._workspace)
        meant = self._positions.of(self._lane)
        if now != meant:
            self._positions.set(self._lane, now)
        if meant is None or continues(self._workspace, now, meant):
            return None
        return f"This work began on {meant}, and now continues on {now}."

    def follow_message(self, seq: int) -> str | None:
        """A new message is about the checkout as the person sees it. Returns a notice."""
        if seq <= (self._positions.last_message() or -1):
            return None
        notice = self.move_here()
        self._positions.note_message(seq)
        return notice

    def follow_command(self, command: str) -> None:
        """A switch during any other command of the root agent is taken for the person's."""
        if _MOVES_HEAD.search(command):
            self.move_here()

    def _objection(self, now: Position) -> str | None:
        meant = self._positions.of(self._lane) or self._positions.of(ROOT)
        if now.operation and not (meant and meant.operation == now.operation):
            return _in_the_middle(now)
        if meant and not continues(self._workspace, now, meant):
            return f"this work is for {meant}, and the checkout is now on {now}"
        if meant and meant.operation and not now.operation:  # the next one will be another
            self._positions.set(self._lane, now)
        return None


def _in_the_middle(now: Position) -> str:
    return f"Git is in the middle of {now.operation}"


def _advice(now: Position) -> str:
    if now.operation:
        return "Finish or abort it, and resume."
    return f"Switch back and resume, or continue on {now} with `lumi-swarm resume --here`."
