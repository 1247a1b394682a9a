"""What the completion gates hold against a lane, and what it can do. No I/O happens here."""

import re
from collections.abc import Sequence

from lumi_actors.coordinator.orders import report
from lumi_actors.messages.governance import Violation
from lumi_actors.messages.lane_state import LaneState
from lumi_actors.messages.text import one_line, some

# Models mark a step that is under way as [-], [~], [/] or [>].
_OPEN_ITEM = re.compile(
    r"^[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]*)?(?:\[[ \t~/>-]?\](?!\()|\N{BALLOT BOX})(.*)", re.MULTILINE
)


def unticked(checklist: str) -> Violation | None:
    items = [f"“{one_line(item)}”" for item in _OPEN_ITEM.findall(checklist)]
    if not items:
        return None
    advice = (
        "Do what is open. Then send the whole list with focus_chain, ticking what is done and"
        " leaving out what is no longer wanted, and say in your result what you left out."
    )
    return Violation("checklist_open", f"Your checklist has open items: {some(items, 10)}.", advice)


def late(lanes: Sequence[LaneState]) -> Violation | None:
    if not lanes:
        return None
    reason = f"Lanes were unfinished, and have only now ended: {some([s.lane.id for s in lanes])}."
    advice = f"Take their reports into account, and attempt completion again.\n\n{report(lanes)}"
    return Violation("lanes_unfinished", reason, advice, counts=False)


def passed_by_luck(lane: LaneState) -> Violation | None:
    """It objects once, since the cause may lie outside the workspace and be gone for good."""
    if not (lane.is_idle_since_refusal and lane.refusals[-1:] == ["verification_failed"]):
        return None
    reason = "The check failed and then passed, though you did nothing in between."
    advice = "It may be flaky. Find the cause, or say so in your result; then attempt completion."
    return Violation("loop_guard", reason, advice)


def undecided(gate: str, error: str) -> Violation:
    advice = "Attempt completion again. If this goes on, ask the user to put it right."
    return Violation("gate_error", f"The {gate} gate could not decide. {error}", advice)
