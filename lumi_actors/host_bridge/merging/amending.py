"""Taking the person's amendments into a lane's view."""

from msgspec.structs import replace

from lumi_actors.host_bridge.merging.repairs import rebase
from lumi_actors.host_bridge.views.lane_view import LaneView
from lumi_actors.messages.host import REGULAR
from lumi_actors.messages.landing import Amend, Rebase
from lumi_actors.substrate.git.trees import Entry


def amend(view: LaneView, request: Amend) -> None:
    """Each file's base becomes the one that the person saw.

    So whatever has reached the target since merges with their version, or collides with it and is
    repaired, as with any change of the lane's.
    """
    trees = view.trees
    own = {change.path for change in view.state.changes(trees)}
    if not own.issuperset(request.files):  # the file has been moved in the target
        rebase(view, Rebase(request.lane))
    state = view.state
    bases: dict[str, Entry | None] = {}
    heads: dict[str, Entry | None] = {}
    for sides in request.reviewed:
        if sides.path in request.files:
            blob = trees.objects.write(request.files[sides.path])
            heads[sides.path] = _as(trees.file(state.head, sides.path), blob)
            base = trees.file(state.base, sides.path)
            bases[sides.path] = _as(base, sides.before) if sides.before else None
    view.renew_git(keep_refs=True)
    view.move_to(
        replace(
            state,
            base=trees.edit(state.base, bases),
            head=trees.edit(state.head, heads),
            owed=tuple(change for change in state.owed if change.path not in heads),
            repairs=tuple(repair for repair in state.repairs if repair.path not in heads),
        )
    )


def _as(old: Entry | None, blob: str) -> Entry:
    return Entry(old.mode if old else REGULAR, blob)
