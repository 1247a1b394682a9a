"""What a lane has done to its view, before that is merged with anything."""

from collections.abc import Sequence
from functools import partial

from lumi_actors.checks.changes import FileChange
from lumi_actors.host_bridge import git_traces
from lumi_actors.host_bridge.lane_view import LaneView
from lumi_actors.host_bridge.merging.diffs import paths_of
from lumi_actors.host_bridge.merging.repairs import line_conflicts
from lumi_actors.merge.repair import adds_conflict_markers
from lumi_actors.messages.checks import Weakening
from lumi_actors.messages.landing import Inspection
from lumi_actors.messages.merging import Conflicts
from lumi_actors.messages.text import plain
from lumi_actors.substrate.ignore import IgnoreRules
from lumi_actors.substrate.trees import Change, Entry, Trees

MAX_READ_BYTES = 5_000_000  # a larger file is neither a test nor a check's configuration


def inspect(view: LaneView) -> Inspection:
    checkout = view.checkout
    git = view.git_folder
    with view.workspace.held():
        own, refused = view.landable()
    at_risk, undone = _uncommitted(view, own)
    rules = IgnoreRules(view.workspace.root)
    dropped = [*(checkout.dropped() if checkout else ()), *(change.path for change in refused)]
    weakened = _weakenings(view, own)
    return Inspection(
        touched=paths_of(own),
        protected=paths_of([change for change in own if rules.hide(change.path)]),
        with_markers=paths_of([change for change in own if _adds_markers(view.trees, change)]),
        unsaved=tuple(sorted(map(plain, checkout.unsaved))) if checkout else (),
        dropped=tuple(map(plain, dropped)),
        left_behind=tuple(map(plain, git_traces.left_behind(git))) if git else (),
        left_base=git_traces.left_base(git) if git and at_risk else None,
        undone=paths_of([change for change in undone if git or change.after]),
        unrepaired=Conflicts(lines=line_conflicts(view)),
        weakened=weakened,
        has_failed_a_check=view.state.failed_at is not None,
        weakened_after_failure=_is_after_failure(view, weakened),
        has_installs=bool(view.state.installs),
    )


def runs_check(command: str, check: str) -> bool:
    """Whether a command has all of a check's words in it, in a row."""
    return f" {' '.join(check.split())} " in f" {' '.join(command.replace(';', ' ; ').split())} "


def _uncommitted(view: LaneView, own: Sequence[Change]) -> tuple[list[Change], list[Change]]:
    """A branch holds no uncommitted work, and a lane that ran no command has not used Git."""
    if view.target.branch or not own or not (view.checkout or view.git_folder):
        return [], []
    return git_traces.uncommitted(view.workspace.root, own)


def _adds_markers(trees: Trees, change: Change) -> bool:
    after = trees.objects.read(change.after.id) if change.after else b""
    if b"<<<<<<<" not in after:
        return False
    before = trees.objects.read(change.before.id) if change.before else b""
    return adds_conflict_markers(before, after)


def _weakenings(view: LaneView, changes: Sequence[Change]) -> tuple[Weakening, ...]:
    from lumi_actors.checks.weakening import weakenings  # which a launch need not wait for

    trees = view.trees
    text = partial(_content, trees)
    files = [FileChange(plain(path), text(before), text(after)) for path, before, after in changes]
    found = weakenings(view.checks, files, lambda path: text(trees.file(view.state.base, path)))
    return tuple(found)


def _is_after_failure(view: LaneView, weakened: Sequence[Weakening]) -> bool:
    failed_at = view.state.failed_at
    if not (failed_at and weakened):
        return False
    paths = {each.path for each in weakened}
    since = view.trees.changes(failed_at, view.state.head)
    return bool(_weakenings(view, [change for change in since if plain(change.path) in paths]))


def _content(trees: Trees, entry: Entry | None) -> bytes | None:
    return trees.objects.read(entry.id)[:MAX_READ_BYTES] if entry else None
