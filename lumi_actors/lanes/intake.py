"""What joins the conversation before a request: commands, mentions, the brief, and rules."""

import asyncio
import contextlib
import os
from collections.abc import Collection

from lumi_actors.lanes import hooks, roadmap, slash
from lumi_actors.lanes.lane_context import Desk
from lumi_actors.lanes.mentions import mentioned
from lumi_actors.messages.customization import Rule
from lumi_actors.messages.editor import ListOpen
from lumi_actors.messages.errors import Cancelled, Failed, LumiError, Refused
from lumi_actors.messages.events import Expanded, Informed, UserMessage
from lumi_actors.messages.knowledge import STORE, Brief
from lumi_actors.messages.landing import AskForNews
from lumi_actors.messages.markup import paths_in

BRIEF_SECONDS = 5


async def take_in(desk: Desk) -> None:
    history = desk.history
    while history.expanded < len(history.unanswered):
        await _expand(desk, history.expanded, history.unanswered[history.expanded])
    await _brief(desk)
    await roadmap.steer(desk)
    await _hear_of_other_changes(desk)
    touched = history.touched
    history.touched = set()
    waiting = [r for r in desk.custom.rules if r.paths and r.name not in history.informed]
    if waiting:
        touched |= await _in_view(desk) if history.unanswered else set()
        await desk.record(*(_applied(desk, rule) for rule in waiting if _applies(rule, touched)))


async def _expand(desk: Desk, position: int, message: UserMessage) -> None:
    lane = desk.lane.id
    key = desk.key(-1 - position)
    try:
        told = [] if message.by_model else await hooks.submitted(desk, message)
        command = await slash.expanded(desk, message)
    except (Cancelled, Refused) as reason:  # without its command, it would mean something else
        await desk.record(Expanded(lane, position, withheld=True))
        if isinstance(reason, Refused):
            raise Failed(f"Your message was not sent. {reason}") from None
        raise
    added = await mentioned(desk, key, message.text, message.by_model)
    expanded = Expanded(
        lane, position, command.text, added.text, added.seen, added.images, excerpts=added.excerpts
    )
    if command.text or added.text or desk.custom.has_hook("UserPromptSubmit"):
        await desk.record(expanded, *command.events, *told)
    else:  # a plain message costs the journal nothing more
        desk.history.add(expanded)


async def _hear_of_other_changes(desk: Desk) -> None:
    lane = desk.lane
    if lane.writes and not lane.is_root and desk.history.may_have_changed_files:
        text = await desk.ask(AskForNews(lane.id))
        if text:
            await desk.record(Informed(lane.id, "merge", text))


async def _brief(desk: Desk) -> None:
    """Once, before the first reply. A probe must find things out for itself."""
    history = desk.history
    store = desk.session.places.knowledge / STORE
    is_due = not (history.turn or "knowledge" in history.informed or desk.lane.is_probe)
    if is_due and desk.options.knowledge and os.path.exists(store):
        history.informed.add("knowledge")
        with contextlib.suppress(LumiError, TimeoutError, OSError):  # the log has the cause
            request = Brief(" ".join(message.text[:4000] for message in history.unanswered))
            text = await asyncio.wait_for(desk.ask(request), BRIEF_SECONDS)
            if text:
                await desk.record(Informed(desk.lane.id, "knowledge", text))


async def _in_view(desk: Desk) -> set[str]:
    """The paths that the new messages name, and those that the person has open."""
    root = f"{desk.session.places.workspace}/"
    named = (paths_in(each.text.replace(root, "")) for each in desk.history.unanswered)
    paths = {path.removeprefix("./").lstrip("/") for found in named for path in found}
    if desk.session.front.is_extended and desk.lane.is_root:
        paths.update(await desk.ask(ListOpen()))
    return paths


def _applies(rule: Rule, paths: Collection[str]) -> bool:
    from wcmatch import glob  # only a project with such rules pays for it

    globs = [pattern.removeprefix("./").lstrip("/") for pattern in rule.paths or ()]
    globs = [pattern + "**" * pattern.endswith("/") for pattern in globs]
    # Routing folders, such as app/[id], have brackets in their names.
    globs += [pattern.replace("[", "\\[") for pattern in globs if "[" in pattern]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.NEGATE
    paths = [rule.prefix + path for path in paths]
    try:
        return bool(paths and glob.globfilter(paths, globs, flags=flags))
    except Exception:  # such as too many braces; a rule that cannot be judged applies
        return True


def _applied(desk: Desk, rule: Rule) -> Informed:
    scope = f"The user's rule {rule.name}, for {', '.join(rule.paths or ())}"
    return Informed(desk.lane.id, rule.name, f"{scope}, applies from now on:\n{rule.text}", True)
