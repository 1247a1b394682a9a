"""Writing a lane's changes to its target, once."""

from collections.abc import Sequence

from msgspec.structs import replace

from lumi_actors.host_bridge.dependencies.advice import Installer, changes_dependencies, is_manifest
from lumi_actors.host_bridge.dependencies.folders import shown_name
from lumi_actors.host_bridge.merging.diffs import paths_of, shown_diff
from lumi_actors.host_bridge.merging.target import Written
from lumi_actors.host_bridge.views.lane_view import LaneView
from lumi_actors.host_bridge.views.shared import SharedByViews
from lumi_actors.host_bridge.views.view import View
from lumi_actors.messages.events import FilesChanged
from lumi_actors.messages.host import MAX_SIDES, same_patch
from lumi_actors.messages.landing import InstallAdvice, Land, Landing, Proposal
from lumi_actors.messages.text import plain
from lumi_actors.substrate.db.views import ViewKey, ViewState, load_view
from lumi_actors.substrate.git.trees import Change, sides_of


def land(view: LaneView, request: Land) -> Landing:
    """Merges once more under the lock, so that an unchecked proposal need not start over."""
    proposal = request.proposal
    with view.workspace.held():
        is_rival = view.target.count() != proposal.landed  # LUMI has written there since
        has_checked_join = any(join.kind == "checked" for join in proposal.joins)
        with view.in_place():
            merged = view.merge_with_target(allow_checked=has_checked_join)
            moved = _moved_since_checks(view, request)
        if proposal.before and proposal.before.installs != view.installs.landed():
            return Landing(None, is_rival=True)
        if moved:
            grown = [change for change in moved if _only_grew(view, change)]
            return Landing(None, is_rival, moved=paths_of(moved), grown=paths_of(grown))
        is_same = tuple(merged.joins) == proposal.joins and not merged.conflicts
        if not (is_same and _is_as_proposed(view, merged.changes, proposal)):
            return Landing(None, is_rival, moved=proposal.paths)
        event = _event(view, request, merged.changes)
        view.save(replace(view.state, landing=event))  # for the journal, should a crash follow
        written: Written | None = Written()
        if merged.changes:
            written = view.target.write(request, merged.changes, is_repeat=view.state.is_merged)
        if written is None:
            return Landing(None, is_rival, moved=proposal.paths)
        _note_landed(view, written)
    view.renew_git(keep_refs=False)
    return Landing(replace(event, diff=proposal.diff, commit=written.commit), notes=written.notes)


def find_landing(view: LaneView, key: str) -> FilesChanged | None:
    """Also finishes what a crash cut off after the write."""
    with view.workspace.held():
        written = view.target.find(key)
        if written is None:
            return None
        _note_landed(view, written)
    return _landing_of(view, view.lane, view.state)


def last_landing(view: View, key: ViewKey) -> FilesChanged | None:
    state = load_view(view.database, key)
    return _landing_of(view, key.lane, state) if state and state.is_merged else None


def install_advice(shared: SharedByViews, manifests: Sequence[str]) -> InstallAdvice:
    root = shared.workspace.root
    with shared.workspace.held():
        files = shared.target.files()
        installer = Installer(root, lambda path: files.current(path) is not None)
        commands = dict.fromkeys(filter(None, map(installer.command, manifests)))
    installs = map(shared.installs.load, shared.installs.landed())
    folders = {shown_name(root, folder) for install in installs for folder in install.folders}
    return InstallAdvice(tuple(commands), tuple(sorted(folders)))


def _landing_of(view: View, lane: str, state: ViewState) -> FilesChanged:
    """Of a lane that has merged, from what its view has kept."""
    own = state.changes(view.trees)
    event = state.landing or FilesChanged(lane, paths_of(own), "")
    return replace(event, diff=shown_diff(view, own))


def _event(view: View, request: Land, changes: Sequence[Change]) -> FilesChanged:
    """Without its diff, which may be large."""
    return FilesChanged(
        lane=request.lane,
        paths=request.proposal.paths,
        diff="",
        token=request.lease[-1].token if request.lease else "",
        joins=request.proposal.all_joins,
        weakened=request.weakened,
        manifests=paths_of([change for change in changes if _needs_installing(view, change)]),
    )


def _needs_installing(view: View, change: Change) -> bool:
    path, before, after = change
    if not (after and is_manifest(path)):
        return False
    read = view.trees.objects.read
    return changes_dependencies(path, read(before.id) if before else b"", read(after.id))


def _note_landed(view: LaneView, written: Written) -> None:
    state = view.state
    view.installs.land(state.installs)
    landing = state.landing and replace(state.landing, commit=written.commit)
    view.save(replace(state, is_merged=True, landing=landing))


def _moved_since_checks(view: LaneView, request: Land) -> list[Change]:
    checked_on = request.proposal.before
    if checked_on is None:
        return []
    since = view.trees.changes(checked_on.tree, view.target.snapshot())
    return [change for change in since if plain(change.path) not in request.overlook]


def _is_as_proposed(view: View, merged: Sequence[Change], proposal: Proposal) -> bool:
    has_same_sides = len(merged) == len(proposal.paths) and sides_of(merged) == proposal.files
    is_identical = has_same_sides and len(merged) <= MAX_SIDES  # which spares a run of Git
    return is_identical or same_patch(shown_diff(view, merged), proposal.diff)


def _only_grew(view: View, change: Change) -> bool:
    _, before, after = change
    read = view.trees.objects.read
    return bool(before and after and read(after.id).startswith(read(before.id)))
