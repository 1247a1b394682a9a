"""A task's life cycle. No I/O happens here.

    registered -> active <-> suspended        any of them -> a terminal state

A suspended task resumes in its generation, and a terminal one begins a new generation. A request
to cancel blocks everything but its own settlement, so only a completion that came before it wins.
"""

import hashlib
import json
from typing import Literal

from lumi_actors.messages.errors import Failed
from lumi_actors.substrate.db.lifecycle import Lifecycle, State

Intent = Literal["activate", "suspend", "request_cancel", "cancel", "complete", "fail", "time_out"]

TERMINAL: tuple[State, ...] = ("completed", "cancelled", "failed", "timed_out")
_LEADS_TO: dict[Intent, State] = {
    "activate": "active",
    "suspend": "suspended",
    "cancel": "cancelled",
    "complete": "completed",
    "fail": "failed",
    "time_out": "timed_out",
}
_SCHEMA_VERSION = 1


def _rejected(reason: str) -> Failed:
    return Failed(f"The task's state cannot change: {reason}.")


def advance(current: Lifecycle, intent: Intent, has_live_lanes: bool = False) -> Lifecycle:
    next_revision = current._replace(revision=current.revision + 1)
    if current.state in TERMINAL:
        if intent != "activate":
            is_repeat = _LEADS_TO.get(intent) == current.state
            raise _rejected("duplicate_intent" if is_repeat else "terminal_generation")
        return Lifecycle(current.generation + 1, next_revision.revision, "active")
    if current.is_cancelling and intent != "cancel":
        raise _rejected("duplicate_intent" if intent == "request_cancel" else "cancellation_fenced")
    if intent == "request_cancel":
        return next_revision._replace(is_cancelling=True)
    if _LEADS_TO[intent] == current.state:
        raise _rejected("duplicate_intent")
    if intent == "complete" and has_live_lanes:
        raise _rejected("parent_constraint")
    return next_revision._replace(state=_LEADS_TO[intent], is_cancelling=False)


def decision_id(task: str, current: Lifecycle, checkpoint: int | None, outcome: str) -> str:
    facts = [task, current.generation, current.revision, checkpoint, outcome, _SCHEMA_VERSION]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()
