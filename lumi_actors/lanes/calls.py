"""Running the tool calls of one reply: reads side by side, and everything else in order."""

import asyncio
import time
from itertools import groupby

from msgspec import json

from lumi_actors.lanes import hooks
from lumi_actors.lanes.lane_context import Desk
from lumi_actors.lanes.tools.catalog import TOOLS, build
from lumi_actors.lanes.tools.tool import Outcome, Tool
from lumi_actors.messages.conversation import Call
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import BadUsage, Blocked, Cancelled, Failed, Refused
from lumi_actors.messages.events import Checklist, Concluded, Event, ToolFinished, ToolStarted
from lumi_actors.messages.host import HideSecrets
from lumi_actors.messages.options import Effect
from lumi_actors.messages.text import REDACTED, clip, one_line
from lumi_actors.substrate.fs.ignore import IgnoreRules

WARN_AT_FAILURES = 3
STOP_AT_FAILURES = 6


async def run_calls(desk: Desk) -> None:
    pending = desk.history.pending()
    try:
        await _run_all(desk, pending)
    except Cancelled as reason:
        await desk.record(*_not_run(desk, str(reason)))
        raise
    except Blocked:
        await desk.record(*_handed_back(desk))
        raise
    for _, call in pending:
        if desk.history.failures(call, _effect(call)) >= STOP_AT_FAILURES:
            error = one_line(desk.history.last_error, 300)
            raise Failed(f"Stopped: the same call of {call.name} keeps failing. {error}")


async def _run_all(desk: Desk, pending: list[tuple[int, Call]]) -> None:
    def is_parallel(item: tuple[int, Call]) -> bool:
        return item[1].name in TOOLS and TOOLS[item[1].name].is_parallel

    for together, calls in groupby(pending, is_parallel):
        if together:
            runs = (_run(desk, position, call) for position, call in calls)
            # Each gets to record its result, though another should end the lane.
            for error in filter(None, await asyncio.gather(*runs, return_exceptions=True)):
                raise error
        else:
            for position, call in calls:
                if call.id not in desk.history.results:
                    await _run(desk, position, call)


def _effect(call: Call) -> Effect:
    return TOOLS[call.name].effect if call.name in TOOLS else "read"


async def _run(desk: Desk, position: int, call: Call) -> None:
    lane = desk.lane.id
    history = desk.history
    tool = None
    began = None
    try:
        tool = await _announced(desk, call)
        await hooks.before_tool(desk, tool.name, json.decode(call.arguments))
        began = time.monotonic()
        outcome = await tool.run(desk, desk.key(position))
    except Refused as refusal:
        outcome = Outcome(f"Error: {clip(str(refusal), desk.page - 100)}", ok=False)
    effect = _effect(call)
    text = await _without_secrets(desk, tool, outcome.text)
    if not outcome.ok and history.failures(call, effect) + 1 >= WARN_AT_FAILURES:
        text += "\n\nThis very call keeps failing. Do something else, or the task will be stopped."
    result = ToolFinished(
        lane, call.id, effect, outcome.ok, text, outcome.seen, outcome.images, outcome.excerpts
    )
    events: list[Event] = [] if tool else [ToolStarted(lane, call.id, call.name, "")]
    events += [*outcome.events, result]
    if outcome.answer is not None:
        events += _not_run(desk, "the work was already complete.", call)
        events.append(Concluded(lane, outcome.answer))
    await desk.record(*events)
    if tool and began and tool.name != "attempt_completion":
        arguments = json.decode(call.arguments)
        seconds = time.monotonic() - began
        await desk.record(*await hooks.after_tool(desk, tool.name, arguments, result, seconds))


async def _without_secrets(desk: Desk, tool: Tool | None, text: str) -> str:
    """Most workspaces protect nothing, and are spared the exchange."""
    can_read_any_file = bool(tool and tool.can_read_any_file)
    try:
        if IgnoreRules(desk.session.places.workspace).patterns:
            return await desk.ask(HideSecrets(text, can_read_any_file))
    except BadUsage as fault:  # file tools and commands do not run at all
        if can_read_any_file:
            return f"The result is withheld until the user mends the ignore file: {fault}."
    return text


async def _announced(desk: Desk, call: Call) -> Tool:
    if desk.history.is_replay and REDACTED in call.arguments:
        raise Refused("This call held a provider key, which is never saved, so it cannot run.")
    lane = desk.lane.id
    (tool, checklist) = build(call, desk)
    started: list[Event] = [ToolStarted(lane, call.id, call.name, one_line(tool.subject, 300))]
    started += [Checklist(lane, checklist)] if checklist else []
    # The call itself is in the journal already, so there is no need to wait for this.
    await desk.mailbox.tell(Record(tuple(started)))
    return tool


def _handed_back(desk: Desk) -> list[Event]:
    """What a blocked agent reads if the user has it go on."""
    (_, call), *_ = desk.history.pending()
    text = "The user was told, and has asked you to go on. See whether you are still blocked."
    result = ToolFinished(desk.lane.id, call.id, "read", True, text)
    return [result, *_not_run(desk, "you had ended as blocked.", call)]


def _not_run(desk: Desk, reason: str, but: Call | None = None) -> list[Event]:
    rest = [call for _, call in desk.history.pending() if call != but]
    return [ToolFinished(desk.lane.id, c.id, "read", False, f"Not run: {reason}") for c in rest]
