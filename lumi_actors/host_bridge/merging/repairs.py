"""Moving a lane's base, and keeping account of what it must then repair."""

import os
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lumi_actors.host_bridge.merging.diffs import shown_diff
from lumi_actors.host_bridge.views.lane_view import LaneView
from lumi_actors.merge.files import Merged, Unmerged
from lumi_actors.merge.repair import still_open, with_own_lines
from lumi_actors.messages.landing import Rebase
from lumi_actors.messages.merging import (
    Collision,
    Conflicts,
    FileConflict,
    LineConflict,
    collision_name,
)
from lumi_actors.messages.text import plain, readable
from lumi_actors.substrate.db.views import Repair, ViewState
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.git.trees import Change, Entry, Trees


def rebase(view: LaneView, request: Rebase) -> Conflicts:
    """The lane keeps every clean hunk. Where it collides, its file has the target's lines."""
    trees = view.trees
    state = view.state
    unrepaired = line_conflicts(view)
    if unrepaired:  # their places are those of the present base
        return Conflicts(unrepaired)
    with view.workspace.held(), view.in_place():
        own, refused = view.landable()
        target = view.target.files()
        merged = view.merge_with_target(request.allow_checked)
        # Ignored files that the lane has edited are in no snapshot.
        edited = {change.path: target.current(change.path) for change in own}
        edited |= {change.path: change.before for change in refused}
        base = trees.edit(target.snapshot(), edited)
        landed = view.target.count()
    head = trees.edit(base, merged.files | {change.path: change.after for change in refused})
    view.renew_git(keep_refs=True)
    view.move_to(
        replace(
            state,
            base=base,
            head=head,
            landed=landed,
            owed=tuple(each.change for each in merged.unmerged),
            repairs=tuple(_repairs(trees, head, merged)),
            joins=(*state.joins, *merged.joins),
        )
    )
    if request.after_failed_check:
        view.note_failed_check()
    files = tuple(_file_conflict(view, each) for each in merged.unmerged)
    return Conflicts(line_conflicts(view), files)


def line_conflicts(view: LaneView) -> tuple[LineConflict, ...]:
    """The collisions that the lane has neither redone nor given up."""
    encoding = view.spec.options.encoding
    found = []
    for repair in view.state.repairs:
        text = _text(view.trees, view.state.head, repair.path)
        lines = (text or b"").split(b"\n")
        for index, collision in _open(view.trees, repair, text).items():
            conflict = LineConflict(
                path=plain(repair.path),
                number=index + 1,
                line=collision.start + 1,
                base=readable(collision.base, encoding),
                theirs=readable(b"\n".join(lines[collision.start : collision.end]), encoding),
                own=readable(collision.own, encoding),
                reason=collision.reason,
            )
            found.append(conflict)
    return tuple(found)


def all_work(trees: Trees, state: ViewState) -> list[Change]:
    """A lane's changes, with its own lines in place at each collision that is still open."""
    changes = {change.path: change for change in state.changes(trees)}
    for repair in state.repairs:
        file = trees.file(state.head, repair.path)
        text = _text(trees, state.head, repair.path)
        if file and text is not None:
            whole = with_own_lines(text, _open(trees, repair, text).values())
            after = Entry(file.mode, trees.objects.write(whole))
            changes[repair.path] = Change(repair.path, trees.file(state.base, repair.path), after)
    return [changes[path] for path in sorted(changes)]


def abandon(view: LaneView, given: Sequence[str] | None) -> list[str]:
    """In a file under repair only collisions are given up, so its clean hunks stay."""
    if given is None:
        _abandon_all(view)
        return []
    root = view.workspace.root
    state = view.state
    named = {os.path.relpath(root / name, root) for name in given}
    dropped = []
    repairs = []
    for repair in state.repairs:
        indices = _named_collisions(view, repair, named)
        dropped += [collision_name(plain(repair.path), index + 1) for index in indices]
        repairs.append(replace(repair, given_up=(*repair.given_up, *indices)))
    under_repair = {repair.path for repair in repairs}

    def is_named(change: Change) -> bool:
        return change.path not in under_repair and disk.is_among(plain(change.path), named)

    dropped += [plain(change.path) for change in state.changes(view.trees) if is_named(change)]
    undone = filter(is_named, view.trees.changes(state.base, state.head))
    head = view.trees.edit(state.head, {change.path: change.before for change in undone})
    owed = tuple(change for change in state.owed if not is_named(change))
    joins = tuple(join for join in state.joins if join.path not in dropped)
    view.move_to(replace(state, head=head, owed=owed, repairs=tuple(repairs), joins=joins))
    return dropped


def _abandon_all(view: LaneView) -> None:
    view.renew_git(keep_refs=False)
    state = view.state
    view.move_to(replace(state, head=state.base, owed=(), repairs=(), joins=(), installs=()))


def _named_collisions(view: LaneView, repair: Repair, named: set[str]) -> list[int]:
    path = plain(repair.path)
    still = _open(view.trees, repair, _text(view.trees, view.state.head, repair.path))
    if disk.is_among(path, named):
        return list(still)
    return [index for index in still if collision_name(path, index + 1) in named]


def _repairs(trees: Trees, head: str, merged: Merged) -> Iterator[Repair]:
    for path, collisions in merged.collisions.items():
        shown = trees.file(head, path)
        assert shown
        yield Repair(path, shown, collisions)


def _open(trees: Trees, repair: Repair, text: bytes | None) -> dict[int, Collision]:
    """By index. Moving or deleting the file repairs nothing."""
    if text is None:
        found = dict(enumerate(repair.collisions))
    else:
        found = still_open(trees.objects.read(repair.shown.id), text, repair.collisions)
    return {index: each for index, each in found.items() if index not in repair.given_up}


def _text(trees: Trees, tree: str, path: str) -> bytes | None:
    file = trees.file(tree, path)
    return trees.objects.read(file.id) if file else None


def _file_conflict(view: LaneView, unmerged: Unmerged) -> FileConflict:
    own = unmerged.change
    theirs = own._replace(after=view.trees.file(view.state.base, own.path))
    their_diff = shown_diff(view, [theirs]) if theirs.before != theirs.after else ""
    return FileConflict(plain(own.path), unmerged.reason, shown_diff(view, [own]), their_diff)
