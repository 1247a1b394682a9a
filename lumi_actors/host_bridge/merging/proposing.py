"""What the target would become with a lane's changes. Nothing is written."""

from collections.abc import Mapping

from lumi_actors.host_bridge.dependencies.store import InstallStore
from lumi_actors.host_bridge.merging.diffs import paths_of, shown_diff
from lumi_actors.host_bridge.merging.repairs import line_conflicts
from lumi_actors.host_bridge.merging.target import MergeTarget
from lumi_actors.host_bridge.views.lane_view import LaneView
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.merge.files import Merged, MergeRules, TreeFiles, merge_files
from lumi_actors.messages.checks import Checkable
from lumi_actors.messages.landing import Proposal, Propose
from lumi_actors.messages.text import plain
from lumi_actors.substrate.db.views import ViewState
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.git.trees import sides_of


def propose(view: LaneView, request: Propose) -> Proposal:
    with view.workspace.held(), view.in_place():
        before = snapshot(view.target, view.installs) if request.with_snapshots else None
        merged = view.merge_with_target(request.allow_checked)
        landed = view.target.count()
    rules = IgnoreRules(view.workspace.root)
    unrepaired = [each.path for each in line_conflicts(view)]
    return Proposal(
        paths=paths_of(merged.changes),
        protected=paths_of([change for change in merged.changes if rules.hide(change.path)]),
        conflicts=tuple(dict.fromkeys([*unrepaired, *map(plain, merged.conflicts)])),
        joins=tuple(merged.joins),
        earlier_joins=view.state.joins,
        diff="" if merged.conflicts else shown_diff(view, merged.changes),
        files=sides_of(merged.changes),
        raced=landed != view.state.landed,
        landed=landed,
        before=before,
        after=before and _after_merge(view.workspace, before, merged, view.state),
    )


def snapshot(target: MergeTarget, installs: InstallStore) -> Checkable:
    """Needs the workspace's lock."""
    return Checkable(target.snapshot(), installs.landed())


def forecast(
    workspace: Workspace, start: Checkable, lanes: Mapping[str, ViewState]
) -> dict[str, Checkable]:
    trees = workspace.trees
    rules = MergeRules(True, IgnoreRules(workspace.root).hide)
    expected = {}
    latest = start
    for lane, state in lanes.items():
        ahead = TreeFiles(trees, latest.tree)
        merged = merge_files(trees, state.base, state.changes(trees), ahead, rules)
        if not merged.conflicts:
            latest = _after_merge(workspace, latest, merged, state)
            expected[lane] = latest
    return expected


def _after_merge(
    workspace: Workspace, before: Checkable, merged: Merged, state: ViewState
) -> Checkable:
    installs = dict.fromkeys((*before.installs, *state.installs))
    return Checkable(workspace.trees.edit(before.tree, merged.files), tuple(installs))
