"""Running the tool calls of one reply: reads side by side, and everything else in order."""

import asyncio
from itertools import groupby

from lumi_actors.lanes.desk import Desk
from lumi_actors.lanes.tools.catalog import TOOLS, build
from lumi_actors.lanes.tools.tool import Outcome
from lumi_actors.messages.conversation import Call
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.events import Checklist, Concluded, Event, ToolFinished, ToolStarted
from lumi_actors.messages.options import Effect
from lumi_actors.messages.text import REDACTED, clip, one_line

WARN_AT_FAILURES, STOP_AT_FAILURES = 3, 6


async def run_calls(desk: Desk) -> None:
    def is_parallel(item: tuple[int, Call]) -> bool:
        return item[1].name in TOOLS and TOOLS[item[1].name].is_parallel

    pending = desk.history.pending()
    for together, calls in groupby(pending, is_parallel):
        if together:
            await asyncio.gather(*(_run(desk, position, call) for position, call in calls))
        else:
            for position, call in calls:
                if call.id not in desk.history.results:
                    await _run(desk, position, call)
    for _, call in pending:
        if desk.history.failures(call, _effect(call)) >= STOP_AT_FAILURES:
            error = one_line(desk.history.last_error, 300)
            raise Failed(f"Stopped: the same call of {call.name} keeps failing. {error}")


def _effect(call: Call) -> Effect:
    return TOOLS[call.name].effect if call.name in TOOLS else "read"


async def _run(desk: Desk, position: int, call: Call) -> None:
    lane, history = desk.lane.id, desk.history
    started: list[Event] = []
    try:
        if history.is_replay and REDACTED in call.arguments:
            raise Refused("This call held a provider key, which is never saved, so it cannot run.")
        tool, checklist = build(call, desk)
        started = [ToolStarted(lane, call.id, call.name, one_line(tool.subject, 300))]
        started += [Checklist(lane, checklist)] if checklist else []
        # The call itself is in the journal already, so there is no need to wait for this.
        await desk.mailbox.tell(Record(tuple(started)))
        outcome = await tool.run(desk, desk.key(position))
    except Refused as refusal:
        outcome = Outcome(f"Error: {clip(str(refusal), desk.page - 100)}", ok=False)
    text, effect = outcome.text, _effect(call)
    if not outcome.ok and history.failures(call, effect) + 1 >= WARN_AT_FAILURES:
        text += "\n\nThis very call keeps failing. Do something else, or the task will be stopped."
    events: list[Event] = [] if started else [ToolStarted(lane, call.id, call.name, "")]
    events += outcome.events
    events.append(
        ToolFinished(lane, call.id, effect, outcome.ok, text, outcome.seen, outcome.images)
    )
    if outcome.answer is not None:
        skipped = "Not run: the work was already complete."
        rest = [later for _, later in history.pending() if later.id != call.id]
        events += [ToolFinished(lane, later.id, "read", False, skipped) for later in rest]
        events.append(Concluded(lane, outcome.answer))
    await desk.record(*events)
