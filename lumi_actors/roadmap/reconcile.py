"""Which of a swarm's patches stand, and the file that they make. No I/O happens here.

A patch is refused if it is unsound, if a lane that ran in no order with its own has a rival patch
to the item, or if it is stale. The rest apply in the order of the lanes' dependencies.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from graphlib import TopologicalSorter
from itertools import combinations

from msgspec.structs import replace

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.roadmap import ADDITIONS, PATCHES, PatchRuling, RoadmapEntry
from lumi_actors.messages.roadmap_requests import Proposer, ReconcilePatches, Reconciliation
from lumi_actors.messages.text import some
from lumi_actors.roadmap import patches
from lumi_actors.roadmap.document import Document
from lumi_actors.roadmap.review import errors

NOT_COMPLETING = "Lanes may not complete items while `roadmap.completion_update` is off."
SMUGGLED = "A note cannot change the roadmap. That takes a patch."
_UNMANAGED = "There is no roadmap in LUMI's format, and no other is ever changed."
_COMPATIBLE = (
    {"attach_evidence"},
    {"attach_evidence", "mark_complete"},
    {"add_blocked_reason", "mark_complete"},
    {"update_dependency", "move_lane"},
)


def reconcile(request: ReconcilePatches, may_complete: bool, today: date) -> Reconciliation:
    start = Document(request.source.data or b"", request.source.encoding)
    document = start
    seen = [Document(snapshot.text.encode()) for snapshot in request.snapshots]
    before = _ancestors(request.needs)
    version = start.version
    rulings = list[PatchRuling]()
    stale = set[str]()
    for each in sorted(request.proposers, key=lambda each: len(before[each.lane])):
        is_managed = start.is_managed and each.snapshot is not None
        rulings += _vetted(each, seen[each.snapshot or 0] if is_managed else None)
        if is_managed and request.snapshots[each.snapshot or 0].version != version:
            stale.add(each.lane)
    for at, rivals in _rivals(rulings, before).items():
        reason = f"It conflicts with a patch of lane {some(sorted(rivals))}; neither was made."
        rulings[at] = _refused(rulings[at], reason, "roadmap_projection_conflict")
    for at, ruling in enumerate(rulings):
        if ruling.outcome == "committed":
            is_stale = ruling.lane in stale
            try:
                _check_allowed(ruling.patch, is_stale, may_complete)
                changed = patches.applied(document, ruling.patch, today)
            except Refused as reason:
                rulings[at] = _refused(ruling, str(reason))
                continue
            if _is_damaged(document, changed, ruling.patch):
                said = "It would damage the file. Look for a code fence or comment left open."
                rulings[at] = _refused(ruling, said, "roadmap_seal_integrity")
            else:
                document = changed
                rulings[at] = replace(ruling, outcome="rebased") if is_stale else ruling
    return Reconciliation(tuple(rulings), None if document.data == start.data else document.data)


def _vetted(proposer: Proposer, seen: Document | None) -> Iterator[PatchRuling]:
    entries = [_pinned(entry, seen) for entry in proposer.entries]
    entries += list(patches.implied(entries, proposer.merged))
    for entry in reversed(dict.fromkeys(reversed(entries))):  # of repeats, the last
        ruling = PatchRuling(proposer.lane, entry, "committed")
        if seen and patches.smuggles(entry):
            yield _refused(ruling, SMUGGLED, "roadmap_merge_safety")
        elif entry.kind == "advisory_only":
            yield replace(ruling, outcome="noted", reason=entry.text)
        elif entry.kind in PATCHES:
            try:
                if not seen:
                    raise Refused(_UNMANAGED)
                patches.vet(seen, entry)
                yield ruling
            except Refused as reason:
                yield _refused(ruling, str(reason))


def _pinned(entry: RoadmapEntry, seen: Document | None) -> RoadmapEntry:
    """One name for an item, which still means it once items have moved."""
    item = seen.find(entry.item) if seen else None
    if not (seen and item):
        return entry
    return replace(entry, item=item.id if seen.find(item.id) == item else item.title)


def _ancestors(needs: dict[str, tuple[str, ...]]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for lane in TopologicalSorter(needs).static_order():
        found[lane] = {lane}.union(*(found[need] for need in needs[lane]))
    return found


def _rivals(rulings: list[PatchRuling], before: dict[str, set[str]]) -> dict[int, set[str]]:
    by_item = defaultdict[str, list[int]](list)
    for at, ruling in enumerate(rulings):
        if ruling.outcome == "committed" and ruling.patch.kind not in patches.TARGETLESS:
            by_item[ruling.patch.item].append(at)
    rivals = defaultdict[int, set[str]](set)
    for first, second in (pair for places in by_item.values() for pair in combinations(places, 2)):
        one = rulings[first]
        other = rulings[second]
        is_ordered = one.lane in before[other.lane] or other.lane in before[one.lane]
        if not is_ordered and {one.patch.kind, other.patch.kind} not in _COMPATIBLE:
            rivals[first].add(other.lane)
            rivals[second].add(one.lane)
    return rivals


def _check_allowed(patch: RoadmapEntry, is_stale: bool, may_complete: bool) -> None:
    if is_stale and (patch.kind not in ADDITIONS or patch.policy == "fail_on_conflict"):
        raise Refused("It is stale: the roadmap has changed since the lane saw it.")
    if patch.kind == "mark_complete" and not may_complete:
        raise Refused(NOT_COMPLETING)


def _is_damaged(old: Document, new: Document, patch: RoadmapEntry) -> bool:
    items = len(old.items)
    if patch.kind == "suggest_follow_up":
        items += 1
    return len(new.items) != items or len([*errors(new)]) > len([*errors(old)])


def _refused(ruling: PatchRuling, reason: str, violation: str | None = None) -> PatchRuling:
    return replace(ruling, outcome="refused", reason=reason, violation=violation)
