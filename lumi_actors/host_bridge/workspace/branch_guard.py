"""Keeps work off a branch that it was not meant for, and out of the person's rebase or merge."""

import contextlib
import re
from collections.abc import Collection, Iterator, Set
from pathlib import Path
from typing import NamedTuple

from lumi_actors.host_bridge.commands.scripts import script_lines
from lumi_actors.messages.errors import Waiting
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.text import plain
from lumi_actors.messages.wording import SWITCH_BACK
from lumi_actors.substrate.db.positions import Positions
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.git.position import Position, continues, read_position, unmerged_paths

_MOVES_HEAD = re.compile(
    r"\b(gh|glab|hub|jj|gt)\s"
    r"|\bgit\b.*\b(checkout|switch|branch|rebase|merge|pull|cherry-pick|revert|am|bisect|reset"
    r"|stash|init|flow|symbolic-ref|co|sw)\b"
)
_SWITCHES = re.compile(r"\bgit\W+(switch\b|checkout\W+-[bB]\b)")
_FINISH = "Finish or abort it, and resume."


class Objection(NamedTuple):
    reason: str
    advice: str  # for a task that waits


class BranchGuard:
    """For the root agent, or for one lane."""

    def __init__(self, workspace: Path, positions: Positions, lane: str = ROOT) -> None:
        self._workspace = workspace
        self._positions = positions
        self._lane = lane

    def start_with_the_task(self) -> None:
        """A lane keeps this position, though the conversation should move on to another branch."""
        self._positions.set(self._lane, self._positions.of(ROOT) or read_position(self._workspace))

    def watch_nested(self, folders: Set[str]) -> None:
        """Repositories inside the workspace hold up only the work on their own files."""
        for folder in folders - self._positions.nested().keys():
            self._positions.set_nested(folder, read_position(self._workspace / folder))

    def objection(self, paths: Collection[str] = ()) -> Objection | None:
        """Why this is not the place or the time to write these, if it is not."""
        now = read_position(self._workspace)
        meant = self._positions.of(self._lane) or self._positions.of(ROOT)
        objection = _objection(self._workspace, "the checkout", now, meant)
        if not objection and meant and meant.operation and not now.operation:
            self._positions.set(self._lane, now)  # the next operation will be another
        return objection or self._nested_objection(paths)

    def require(self, paths: Collection[str] = ()) -> None:
        objection = self.objection(paths)
        if objection:
            raise Waiting(f"Waiting: {objection.reason}. {objection.advice}")

    @contextlib.contextmanager
    def required(self, paths: Collection[str]) -> Iterator[None]:
        """Around a look at the files, during which the person may switch."""
        self.require(paths)
        yield
        self.require(paths)

    def require_no_new_operation(self) -> None:
        if read_position(self._workspace).operation:
            self.require()

    def require_no_operation(self, paths: Collection[str]) -> None:
        """Aborting it would take landed work along. Resolving its conflicts is part of it."""
        now = read_position(self._workspace)
        if now.operation and unmerged_paths(self._workspace).isdisjoint(paths):
            raise Waiting(f"Waiting: the checkout is in the middle of {now.operation}. {_FINISH}")

    def move_here(self) -> str | None:
        """Returns a notice, if that is another branch."""
        now = read_position(self._workspace)
        meant = self._positions.of(self._lane)
        if now != meant:
            self._positions.set(self._lane, now)
        for folder in self._positions.nested() if self._lane == ROOT else ():
            self._positions.set_nested(folder, read_position(self._workspace / folder))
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
        lines = script_lines(self._workspace, command)
        if _MOVES_HEAD.search(command) or any(map(_SWITCHES.search, lines)):
            self.move_here()

    def _nested_objection(self, paths: Collection[str]) -> Objection | None:
        nested = self._positions.nested() if paths else {}
        for folder in sorted(disk.folders_of(paths) & nested.keys()) if nested else ():
            place = self._workspace / folder
            if not disk.status(place / ".git"):  # it has moved, with its folder
                continue
            name = f"the repository in {plain(folder)}"
            objection = _objection(place, name, read_position(place), nested[folder])
            if objection:
                return objection
        return None


def _objection(folder: Path, name: str, now: Position, meant: Position | None) -> Objection | None:
    if now.operation and not (meant and meant.operation == now.operation):
        return Objection(f"{name} is in the middle of {now.operation}", _FINISH)
    if meant and not continues(folder, now, meant):
        advice = SWITCH_BACK.given(now)
        return Objection(f"this work is for {meant}, and {name} is now on {now}", advice)
    return None
