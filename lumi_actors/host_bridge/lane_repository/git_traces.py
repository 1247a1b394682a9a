"""What a lane's use of Git may have hidden or undone. Its Git directory is read as plain files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lumi_actors.host_bridge.lane_repository.private_git import repositories
from lumi_actors.messages.text import readable
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.survey import user_git
from lumi_actors.substrate.git.isolated import names
from lumi_actors.substrate.git.trees import Change

_JUMPS = ("checkout", "reset", "rebase (start)")  # moves of HEAD that carry no content along
_JOINS = ("merge", "pull", "rebase", "cherry-pick")


class _Move(NamedTuple):
    old: str
    new: str
    action: str


def is_used(folder: Path) -> bool:
    """Whether it may hold commits or a stash."""
    if not disk.is_folder(folder):
        return False
    return any(disk.is_folder(each / "logs") for each in repositories(folder))


def left_behind(folder: Path) -> list[str]:
    """The stash, and the branches with commits that HEAD does not seem to have."""
    _, *modules = repositories(folder)
    inner = [f"{place} of a submodule" for module in modules for place in _left_behind(module)]
    return _left_behind(folder) + inner


def _left_behind(folder: Path) -> list[str]:
    moves = _moves(folder / "logs/HEAD")
    places = ["the stash"] if _moves(folder / "logs/refs/stash") else []
    if not any(move.action.startswith(_JOINS) for move in moves):
        heads = folder / "logs/refs/heads"
        lineage = _lineage(moves)
        for log in sorted(heads.rglob("*")):
            commits = [move.new for move in _moves(log)[-1:] if move.action.startswith("commit")]
            if commits and commits[0] not in lineage:
                places.append(f"branch {log.relative_to(heads)}")
    return places


def left_base(folder: Path) -> str | None:
    """The base commit, if HEAD has moved to one that was not made from it."""
    moves = _moves(folder / "logs/HEAD")
    return moves[0].old if moves and moves[0].old not in _lineage(moves) else None


def uncommitted(workspace: Path, changes: Sequence[Change]) -> tuple[list[Change], list[Change]]:
    """The changes to files with uncommitted work, and those that put back the committed version."""
    rows = (row.partition("\t") for row in names(user_git(workspace, "ls-tree", "-rz", "HEAD")))
    committed = {path: header.split()[-1] for header, _, path in rows}
    at_risk = [
        c for c in changes if committed and c.before and c.before.id != committed.get(c.path)
    ]
    return at_risk, [c for c in at_risk if (c.after and c.after.id) == committed.get(c.path)]


def _moves(log: Path) -> list[_Move]:
    content = disk.load(log) if os.path.isfile(log) else None
    rows = (line.partition("\t") for line in readable(content[1] if content else b"").splitlines())
    fields = ((header.split(), action) for header, _, action in rows)
    return [_Move(words[0], words[1], action) for words, action in fields if len(words) > 1]


def _lineage(moves: Sequence[_Move]) -> set[str]:
    """The commits from which the last HEAD was made."""
    made_from = {m.new: m.old for m in reversed(moves) if not m.action.startswith(_JUMPS)}
    here = moves[-1].new if moves else None
    lineage = set()
    while here and here not in lineage:
        lineage.add(here)
        here = made_from.get(here)
    return lineage
