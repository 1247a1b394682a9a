"""Between a lane's view and the workspace: proposing, landing, and moving the base."""

import os
import stat
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from lumi_actors.host_bridge import git_traces
from lumi_actors.host_bridge.lane_view import LaneView
from lumi_actors.host_bridge.view import View
from lumi_actors.messages.host import MAX_SIDES, SYMLINK, Land, Landing, Proposal, same_patch
from lumi_actors.messages.text import plain, readable, some
from lumi_actors.substrate import disk
from lumi_actors.substrate.checkpoints import Cause
from lumi_actors.substrate.ignore import IgnoreRules
from lumi_actors.substrate.patches import diff
from lumi_actors.substrate.trees import Change, Entry, sides_of


def propose(view: LaneView, with_snapshots: bool) -> Proposal:
    workspace, own = view.workspace, view.state.changes(view.trees)
    with workspace.held():
        before = workspace.snapshot() if with_snapshots else None
        merged, conflicts = workspace.merge(own)
        theirs = [Change(path, was, workspace.writes.current(path)) for path, was, _ in conflicts]
        landed = workspace.writes.count()
    rules, checkout, git = IgnoreRules(workspace.root), view.checkout, view.git_folder
    may_have_used_git = own and (checkout or git)
    at_risk, undone = git_traces.uncommitted(workspace.root, own) if may_have_used_git else ([], [])
    return Proposal(
        touched=_paths(own),
        hidden=_paths([change for change in own if rules.hide(change.path)]),
        unsaved=tuple(sorted(map(plain, checkout.unsaved))) if checkout else (),
        dropped=tuple(map(plain, checkout.dropped())) if checkout else (),
        left_behind=tuple(map(plain, git_traces.left_behind(git))) if git else (),
        left_base=git_traces.left_base(git) if git and at_risk else None,
        undone=_paths([change for change in undone if git or change.after]),
        conflicts=_paths(conflicts),
        paths=_paths(merged),
        diff=_diff(view, conflicts or merged),
        their_diff=_diff(view, theirs),
        raced=landed != view.state.landed,
        landed=landed,
        workspace=before,
        merged=before and view.trees.edit(before, {path: after for path, _, after in merged}),
        files=sides_of(merged),
    )


def stack(view: View, waiting: Mapping[str, tuple[Proposal, list[Change]]]) -> dict[str, Proposal]:
    workspace, stacked = view.workspace, dict[str, Proposal]()
    ahead, folders = dict[str, Entry | None](), set[str]()
    with workspace.held():
        tree = start = workspace.snapshot()
        for lane, (proposal, own) in waiting.items():
            merged, conflicts = workspace.merge(own, ahead)
            files = {path: after for path, _, after in merged}
            parents = disk.folders_of(files)
            is_in_the_way = not (parents.isdisjoint(ahead) and folders.isdisjoint(files))
            if conflicts or is_in_the_way or not _is_as_proposed(view, merged, proposal):
                continue
            ahead, folders, tree = ahead | files, folders | parents, view.trees.edit(tree, files)
            landed = workspace.writes.count() + len(stacked)
            before = None if stacked else start
            stacked[lane] = replace(proposal, workspace=before, merged=tree, landed=landed)
    return stacked


def land(view: LaneView, request: Land) -> Landing:
    """Merges once more under the lock, so that an unchecked proposal need not start over."""
    workspace, proposal = view.workspace, request.proposal
    with workspace.held():
        is_rival = workspace.writes.count() != proposal.landed
        if proposal.workspace:
            since = view.trees.changes(proposal.workspace, workspace.snapshot())
            moved = [change for change in since if plain(change.path) not in request.overlook]
            if moved:
                grown = [change for change in moved if _only_grew(view, change)]
                return Landing(False, is_rival, _paths(moved), _paths(grown))
        elif proposal.merged and is_rival:  # in a stack, and something has come between
            return Landing(False, is_rival, proposal.paths)
        merged, conflicts = workspace.merge(view.state.changes(view.trees))
        if conflicts or not _is_as_proposed(view, merged, proposal):
            return Landing(False, is_rival, proposal.paths)
        cause = Cause(
            view.session.task,
            "merge",
            request.lane,
            f"lane {request.lane}: {some(proposal.paths, 5)}",
        )
        if not workspace.apply(cause, request.key, merged, request.lease):
            return Landing(False, is_rival, proposal.paths)
    view.save(replace(view.state, is_merged=True))
    view.renew_git(keep_refs=False)
    return Landing(True)


def rebase(view: LaneView) -> None:
    """A file in conflict shows the workspace's version, and the lane's own change is owed."""
    workspace, trees, own = view.workspace, view.trees, view.state.changes(view.trees)
    with workspace.held():
        snapshot = workspace.snapshot()
        current = {change.path: workspace.writes.current(change.path) for change in own}
        merged, conflicts = workspace.merge(own)
        landed = workspace.writes.count()
    view.renew_git(keep_refs=True)
    base = trees.edit(snapshot, current)  # with the ignored files that the lane has edited
    head = trees.edit(base, {path: after for path, _, after in merged})
    view.move_to(replace(view.state, base=base, head=head, landed=landed, owed=tuple(conflicts)))


def revert(view: LaneView, given: Sequence[str] | None) -> None:
    root, state = view.workspace.root, view.state
    named = {os.path.relpath(root / path, root) for path in given or ()}

    def is_named(change: Change) -> bool:
        path = plain(change.path)
        return given is None or disk.is_among(path, named)

    undone = filter(is_named, view.trees.changes(state.base, state.head))
    head = view.trees.edit(state.head, {path: before for path, before, _ in undone})
    if given is None:
        view.renew_git(keep_refs=False)
    owed = tuple(change for change in state.owed if not is_named(change))
    view.move_to(replace(state, head=head, owed=owed))


def _is_as_proposed(view: View, merged: Sequence[Change], proposal: Proposal) -> bool:
    has_same_sides = len(merged) == len(proposal.paths) and sides_of(merged) == proposal.files
    is_identical = has_same_sides and len(merged) <= MAX_SIDES  # which spares a run of Git
    return is_identical or same_patch(_diff(view, merged), proposal.diff)


def _only_grew(view: LaneView, change: Change) -> bool:
    _, before, after = change
    read = view.trees.objects.read
    return bool(before and after and read(after.id).startswith(read(before.id)))


def _paths(changes: Sequence[Change]) -> tuple[str, ...]:
    return tuple(plain(change.path) for change in changes)


def _diff(view: View, changes: Sequence[Change]) -> str:
    text = readable(diff(view.trees, changes), view.session.options.encoding)
    return text + "".join(map(_unshown_permissions, changes))


def _unshown_permissions(change: Change) -> str:
    """Git's diff knows only whether a file is executable, and would hide `chmod a+w`."""
    path, before, after = change
    if not (before and after) or SYMLINK in (before.mode, after.mode):
        return ""
    flipped = disk.permissions(before.mode) ^ disk.permissions(after.mode)
    if not flipped or flipped & stat.S_IXUSR:
        return ""
    name = plain(path)
    return f"diff --git a/{name} b/{name}\nold mode {before.mode}\nnew mode {after.mode}\n"
