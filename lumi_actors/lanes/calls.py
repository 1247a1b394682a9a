"""Running the tool calls of one reply: reads side by side, and everything else in order."""

import asyncio
import time
from itertools import groupby

from msgspec import json

from lumi_actors.lanes import hooks
from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.catalog import TOOLS, build
from lumi_actors.lanes.tools.edit_errors import with_late_errors
from lumi_actors.lanes.tools.edit_steps import EditTool
from lumi_actors.lanes.tools.tool import Tool, ToolResult
from lumi_actors.messages.conversation import Call
from lumi_actors.messages.errors import (
    BadUsage,
    Blocked,
    Cancelled,
    CutOff,
    Declined,
    Failed,
    Refused,
)
from lumi_actors.messages.events import (
    Checklist,
    Concluded,
    Event,
    ToolEnding,
    ToolFinished,
    ToolStarted,
)
from lumi_actors.messages.host import HideSecrets
from lumi_actors.messages.options import Effect
from lumi_actors.messages.text import REDACTED, clip, one_line
from lumi_actors.messages.wording import REPEATING, worded
from lumi_actors.substrate.fs.ignore import IgnoreRules

WARN_AT_FAILURES = 3
STOP_AT_FAILURES = 6
_ENDINGS: dict[type[Refused], ToolEnding] = {Declined: "declined", CutOff: "cut off"}


async def run_calls(context: LaneContext) -> None:
    pending = context.history.pending()
    try:
        await _run_all(context, pending)
    except Cancelled as reason:
        await context.record(*_not_run(context, str(reason)))
        raise
    except Blocked:
        await context.record(*_handed_back(context))
        raise
    for _, call in pending:
        if context.history.failures(call, _effect(call)) >= STOP_AT_FAILURES:
            error = one_line(context.history.last_error, 300)
            cause = worded(terminal=f" {error}", editor="")  # which may name the model's tools
            raise Failed(f"Stopped: {REPEATING.given(call.name)}{cause}")


async def _run_all(context: LaneContext, pending: list[tuple[int, Call]]) -> None:
    def is_parallel(item: tuple[int, Call]) -> bool:
        return item[1].name in TOOLS and TOOLS[item[1].name].is_parallel

    for together, calls in groupby(pending, is_parallel):
        if together:
            runs = (_run(context, position, call) for position, call in calls)
            # Each gets to record its result, though another should end the lane.
            for error in filter(None, await asyncio.gather(*runs, return_exceptions=True)):
                raise error
        else:
            for position, call in calls:
                if call.id not in context.history.results:
                    await _run(context, position, call)


def _effect(call: Call) -> Effect:
    return TOOLS[call.name].effect if call.name in TOOLS else "read"


async def _run(context: LaneContext, position: int, call: Call) -> None:
    lane = context.lane.id
    history = context.history
    tool = None
    began = None
    try:
        tool = await _build_and_announce(context, call)
        await hooks.before_tool(context, tool.name, json.decode(call.arguments))
        began = time.monotonic()
        outcome = await tool.run(context, context.key(position))
        if tool.effect != "edit":
            outcome = await with_late_errors(context, outcome)
    except Refused as refusal:
        said = f"Error: {clip(str(refusal), context.page - 100)}"
        outcome = ToolResult(said, ok=False, ending=_ENDINGS.get(type(refusal)))
    effect = _effect(call)
    text = await _without_secrets(context, tool, outcome.text)
    if not outcome.ok and history.failures(call, effect) + 1 >= WARN_AT_FAILURES:
        text += "\n\nThis very call keeps failing. Do something else, or the task will be stopped."
    result = ToolFinished(
        lane=lane,
        call=call.id,
        effect=effect,
        ok=outcome.ok,
        text=text,
        seen=outcome.seen,
        images=outcome.images,
        excerpts=outcome.excerpts,
        ending=outcome.ending,
        exit_code=outcome.exit_code,
    )
    events: list[Event] = [] if tool else [ToolStarted(lane, call.id, call.name, "")]
    events += [*outcome.events, result]
    if outcome.answer is not None:
        events += _not_run(context, "the work was already complete.", call)
        events.append(Concluded(lane, outcome.answer))
    context.note(*events)
    if history.pending():  # another call may take long
        await context.record()
    if tool and began and tool.name != "attempt_completion":
        arguments = json.decode(call.arguments)
        seconds = time.monotonic() - began
        from_hooks = await hooks.after_tool(context, tool.name, arguments, result, seconds)
        context.note(*from_hooks)


async def _without_secrets(context: LaneContext, tool: Tool | None, text: str) -> str:
    """Most workspaces protect nothing, and are spared the exchange."""
    can_read_any_file = bool(tool and tool.can_read_any_file)
    try:
        if IgnoreRules(context.spec.places.workspace).patterns:
            return await context.ask(HideSecrets(text, can_read_any_file))
    except BadUsage as fault:  # file tools and commands do not run at all
        if can_read_any_file:
            return f"The result is withheld until the user mends the ignore file: {fault}."
    return text


async def _build_and_announce(context: LaneContext, call: Call) -> Tool:
    if context.history.is_replay and REDACTED in call.arguments:
        raise Refused("This call held a provider key, which is never saved, so it cannot run.")
    lane = context.lane.id
    tool, checklist = build(call, context)
    started: list[Event] = [ToolStarted(lane, call.id, call.name, one_line(tool.subject, 300))]
    if checklist:
        started.append(Checklist(lane, checklist))
    context.note(*started)
    if not isinstance(tool, EditTool):  # which begins by reading, while this is journalled
        await context.record()
    return tool


def _handed_back(context: LaneContext) -> list[Event]:
    """What a blocked agent reads if the user has it go on."""
    _, call = context.history.pending()[0]
    text = "The user was told, and has asked you to go on. See whether you are still blocked."
    result = ToolFinished(context.lane.id, call.id, "read", ok=True, text=text)
    return [result, *_not_run(context, "you had ended as blocked.", call)]


def _not_run(context: LaneContext, reason: str, but: Call | None = None) -> list[Event]:
    rest = [call for _, call in context.history.pending() if call != but]
    return [
        ToolFinished(
            context.lane.id, c.id, "read", ok=False, text=f"Not run: {reason}", ending="not run"
        )
        for c in rest
    ]
