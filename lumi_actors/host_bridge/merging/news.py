"""Telling a running lane that someone else has changed a file which it has changed too."""

import contextlib
from collections.abc import Sequence

from lumi_actors.host_bridge.merging.diffs import paths_of, shown_diff
from lumi_actors.host_bridge.views.lane_view import LaneView
from lumi_actors.messages.errors import Refused, Waiting
from lumi_actors.messages.text import clip, some
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.git.trees import Change

MAX_WATCHED_FILES = 200  # each is read before every step of the lane
MAX_DIFF_CHARACTERS = 2000


def news(view: LaneView) -> str:
    """Each version of a file is told once."""
    state = view.state
    if state.head == state.base or state.is_merged:
        return ""
    own = list(view.trees.changes(state.base, state.head))[:MAX_WATCHED_FILES]
    try:
        moved = _moved(view, own)
    except Waiting:  # another branch's files are no news
        return ""
    view.heard |= {change.path: change.after for change in moved}
    if moved:
        rules = IgnoreRules(view.workspace.root)
        moved = [change for change in moved if not rules.hide(change.path)]
    if not moved:
        return ""
    return (
        f"Someone else has changed {some(paths_of(moved))}, which you have changed too. Your copy"
        " does not have their change, shown below. Do not copy it in: the two are merged when you"
        " finish, and you repair only what collides. Keep clear of their lines if you can, and do"
        f" not add what they have added.\n\n{clip(shown_diff(view, moved), MAX_DIFF_CHARACTERS)}"
    )


def _moved(view: LaneView, own: Sequence[Change]) -> list[Change]:
    moved = []
    with view.workspace.held(), view.target.in_place(view.lane, [each.path for each in own]):
        target = view.target.files()
        for path, base, _ in own:
            known = view.heard.get(path, base)
            with contextlib.suppress(Refused, OSError):  # the merge will say what is wrong
                current = target.current(path)
                if current != known:
                    moved.append(Change(path, known, current))
        refused = view.target.refuses([change.path for change in moved])
    return [change for change in moved if change.path not in refused]
