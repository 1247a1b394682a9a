"""The commands that show or change one conversation, with no call to a model."""

import asyncio
import contextlib
import difflib
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from lumi_actors.cli.board import Board
from lumi_actors.cli.chat.command_names import help_text
from lumi_actors.cli.chat.conversation import ChatConversation
from lumi_actors.cli.diffs import rendered_diff
from lumi_actors.engine import stored
from lumi_actors.engine.failures import FAILURES, described
from lumi_actors.engine.history.diffs import TaskDiff, lane_attempt_diff, task_diff
from lumi_actors.engine.setup.models import list_models
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.options import Route
from lumi_actors.messages.text import one_line, readable, some

_MODELS_SHOWN = 30


async def _diff(conversation: ChatConversation, lane: str) -> None:
    places = conversation.places
    task = conversation.session.task
    if not conversation.session.has_begun:
        found = TaskDiff(b"", [])
    elif lane:
        found = TaskDiff(await asyncio.to_thread(lane_attempt_diff, places, task, lane, None), [])
    else:
        found = await asyncio.to_thread(task_diff, places, task)
    console = conversation.person.console
    console.print(rendered_diff(readable(found.patch) or "No changes.", console))
    for note in found.notes:
        conversation.say(note)


async def _model(conversation: ChatConversation, given: str) -> None:
    words = given.split()
    if len(words) > 2:
        raise BadUsage("use: /model, or /model ID [PROVIDER]")
    if not words:
        await _show_models(conversation)
        return
    route = Route(model=words[0], provider=words[1] if len(words) == 2 else None)
    conversation.set_options(conversation.session.options.rerouted(route))
    conversation.say(f"From the next message on, the model is {conversation.model}.")
    with contextlib.suppress(*FAILURES):  # any id may be tried, listed or not
        known = await _listed_models(conversation)
        if known and route.model not in known:
            nearest = some(difflib.get_close_matches(words[0], known))
            advice = f" The nearest: {nearest}." if nearest else ""
            conversation.say(f"The provider does not list it.{advice}")


async def _show_models(conversation: ChatConversation) -> None:
    conversation.say(f"The model is {conversation.model}. To switch: /model ID [PROVIDER]")
    try:
        known = await _listed_models(conversation)
    except FAILURES as error:
        conversation.say(f"No others are known: {described(error)}")
        return
    for name in known[:_MODELS_SHOWN]:
        conversation.say(f"  {one_line(name)}")
    if len(known) > _MODELS_SHOWN:
        conversation.say(f"  and {len(known) - _MODELS_SHOWN} more: see `lumi-swarm models FILTER`")


async def _listed_models(conversation: ChatConversation) -> list[str]:
    options = conversation.session.options
    listed = await asyncio.to_thread(list_models, options, options.route, conversation.places.home)
    return list(listed.models)


async def _cost(conversation: ChatConversation, _: str) -> None:
    state = conversation.session.state
    conversation.say(f"This task: {state.spending}")
    spenders = [lane for lane in state.lanes.values() if lane.usage.tokens]
    if len(spenders) > 1:
        for lane in spenders:
            name = "the agent" if lane.lane.id == ROOT else lane.lane.id
            conversation.say(f"  {name}: {lane.usage}")
    if state.usage.tokens and state.usage.cost is None:
        conversation.say("The model's price is not known; --price IN,OUT gives it.")


async def _lanes(conversation: ChatConversation, _: str) -> None:
    frontend = conversation.frontend
    board = frontend.screen.board if frontend.is_running else Board(conversation.session.state)
    console = conversation.person.console
    if board.lanes:
        console.print(board.table(console.width, rows=len(board.lanes)))
    else:
        conversation.say("This task has no lanes.")


async def _steer(conversation: ChatConversation, given: str) -> None:
    words = given.split(maxsplit=1)
    if len(words) != 2:
        raise BadUsage("use: /steer LANE MESSAGE")
    lane = stored.find_lane(conversation.session.state, words[0]).lane.id
    await conversation.session.steer(words[1], lane)


async def _stop(conversation: ChatConversation, name: str) -> None:
    if not name:
        raise BadUsage("use: /stop LANE")
    lane = stored.find_lane(conversation.session.state, name).lane.id
    await conversation.session.stop_lane(lane)
    conversation.say(f"Lane {lane} has stopped.")


async def _jobs(conversation: ChatConversation, given: str) -> None:
    session = conversation.session
    match given.lower().split():
        case []:
            listed = [f"{job.number}  {one_line(job.command)}" for job in await session.jobs()]
            conversation.say("\n".join(listed) or "No background job is running.")
        case ["stop", number] if number.isdecimal() and len(number) < 10:
            await session.stop_job(int(number))
            conversation.say(f"Stopped background job {number}.")
        case _:
            raise BadUsage("use: /jobs, or /jobs stop N")


async def _design(conversation: ChatConversation, _: str) -> None:
    options = conversation.session.options
    is_on = not options.master_of_design
    conversation.set_options(replace(options, master_of_design=is_on))
    conversation.say(f"Master of Design is {'on' if is_on else 'off'}.")


async def _help(conversation: ChatConversation, _: str) -> None:
    conversation.say(help_text(conversation.places, conversation.person.console.width))


# Each takes the rest of its line.
COMMANDS: dict[str, Callable[[ChatConversation, str], Awaitable[None]]] = {
    "/diff": _diff,
    "/model": _model,
    "/cost": _cost,
    "/lanes": _lanes,
    "/steer": _steer,
    "/stop": _stop,
    "/jobs": _jobs,
    "/design": _design,
    "/help": _help,
}
