"""What joins the conversation before a request: commands, mentions, the brief, and rules."""

import asyncio
import contextlib
import os
from collections.abc import Collection

from lumi_actors.lanes import hooks, slash
from lumi_actors.lanes.history import LaneHistory
from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.mentions import mentioned
from lumi_actors.messages.customization import Rule
from lumi_actors.messages.editor import ListOpen
from lumi_actors.messages.errors import Cancelled, Failed, LumiError, Refused
from lumi_actors.messages.events import Expanded, Informed, UserMessage
from lumi_actors.messages.knowledge import STORE, Brief
from lumi_actors.messages.markup import mentions_in, paths_in
from lumi_actors.roadmap import for_lanes

BRIEF_SECONDS = 5


async def take_in(context: LaneContext) -> None:
    history = context.history
    while history.expanded < len(history.unanswered):
        await _expand(context, history.expanded, history.unanswered[history.expanded])
    await _brief(context)
    if _is_roadmap_due(context.history):
        await for_lanes.tell_excerpt(context)
    await _bring_in_rules(context)


async def _bring_in_rules(context: LaneContext) -> None:
    """Those that wait for a path or a mention. Two may have the same text."""
    history = context.history
    touched = history.touched
    history.touched = set()
    rules = [rule for rule in context.custom.rules if rule.paths or rule.mention]
    told = {rule.text for rule in rules if rule.name in history.informed}
    waiting = [rule for rule in rules if rule.text not in told]
    if not waiting:
        return
    if history.unanswered:
        touched |= await _in_view(context)
    mentions = {each.target for said in history.unanswered for each in mentions_in(said.text)}
    due = {r.text: r for r in waiting if r.mention in mentions or _applies(r, touched)}
    context.note(*(_applied(context, rule) for rule in due.values()))


async def _expand(context: LaneContext, position: int, message: UserMessage) -> None:
    lane = context.lane.id
    key = context.key(-1 - position)
    try:
        told = [] if message.by_model else await hooks.submitted(context, message)
        command = await slash.expanded(context, message)
    except (Cancelled, Refused) as reason:  # without its command, it would mean something else
        await context.record(Expanded(lane, position, withheld=True))
        if isinstance(reason, Refused):
            raise Failed(f"Your message was not sent. {reason}") from None
        raise
    added = await mentioned(context, key, message.text, message.by_model)
    expanded = Expanded(
        lane=lane,
        position=position,
        before=command.text,
        after=added.text,
        seen=added.seen,
        images=added.images,
        excerpts=added.excerpts,
    )
    if command.text or added.text or context.custom.has_hook("UserPromptSubmit"):
        await context.record(expanded, *command.events, *told)
    else:  # a plain message costs the journal nothing more
        context.history.add(expanded)


async def _brief(context: LaneContext) -> None:
    """Once, before the first reply. A probe must find things out for itself."""
    history = context.history
    store = context.spec.places.knowledge / STORE
    is_due = not (history.turn or "knowledge" in history.informed or context.lane.is_probe)
    if is_due and context.options.knowledge and os.path.exists(store):
        history.informed.add("knowledge")
        with contextlib.suppress(LumiError, TimeoutError, OSError):  # the log has the cause
            request = Brief(" ".join(message.text[:4000] for message in history.unanswered))
            text = await asyncio.wait_for(context.ask(request), BRIEF_SECONDS)
            if text:
                await context.record(Informed(context.lane.id, "knowledge", text))


async def _in_view(context: LaneContext) -> set[str]:
    """The paths that the new messages name, and those that the person has open."""
    root = f"{context.spec.places.workspace}/"
    named = (paths_in(each.text.replace(root, "")) for each in context.history.unanswered)
    paths = {path.removeprefix("./").lstrip("/") for found in named for path in found}
    if context.spec.front.is_extended and context.lane.is_root:
        paths.update(await context.ask(ListOpen()))
    return paths


def _applies(rule: Rule, paths: Collection[str]) -> bool:
    from wcmatch import glob  # only a project with such rules pays for it

    globs = [pattern.removeprefix("./").lstrip("/") for pattern in rule.paths or ()]
    globs = [f"{pattern}**" if pattern.endswith("/") else pattern for pattern in globs]
    # Routing folders, such as app/[id], have brackets in their names.
    globs += [pattern.replace("[", "\\[") for pattern in globs if "[" in pattern]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.NEGATE
    paths = [rule.prefix + path for path in paths]
    try:
        return bool(paths and glob.globfilter(paths, globs, flags=flags))
    except Exception:  # such as too many braces; a rule that cannot be judged applies
        return True


def _applied(context: LaneContext, rule: Rule) -> Informed:
    scope = f", for {', '.join(rule.paths)}," if rule.paths else ""
    text = f"The user's rule {rule.name}{scope} applies from now on:\n{rule.text}"
    return Informed(context.lane.id, rule.name, text, stays=True)


def _is_roadmap_due(history: LaneHistory) -> bool:
    """Once, beside a message."""
    is_told = for_lanes.TOPIC in history.informed or history.command == for_lanes.TOPIC
    return bool(history.unanswered) and not is_told
