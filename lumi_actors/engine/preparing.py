"""Refuses a run that cannot work, and holds the task for one that can."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from msgspec.structs import replace

from lumi_actors.config import customization
from lumi_actors.config.agents import agents_keys, require_installed
from lumi_actors.coordinator.addressing import addressee
from lumi_actors.engine import stored
from lumi_actors.engine.message_queue import MessageQueue, PlannedRun
from lumi_actors.engine.orders import require_no_rival
from lumi_actors.messages.customization import McpServer
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.github import TOKEN_VARIABLES
from lumi_actors.messages.jobs import ROOT, Job, Lane
from lumi_actors.messages.markup import command_in
from lumi_actors.messages.options import Options
from lumi_actors.messages.orders import Apply, Order, Resume, Retry, Start, Stop
from lumi_actors.messages.places import Places
from lumi_actors.messages.run_spec import FrontendAbilities, RunSpec
from lumi_actors.messages.task_state import JOB, TaskState
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.wording import AGENT_UNCONFINED, worded
from lumi_actors.providers.catalog import freshened
from lumi_actors.providers.keys import cloud_secrets, secrets
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.git.branch import check_usable
from lumi_actors.substrate.requirements import require_git
from lumi_actors.substrate.workspaces import remember


class PreparedRun(NamedTuple):
    spec: RunSpec
    state: TaskState  # before it
    locks: list[BinaryIO]


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What the session gives each of its runs."""

    places: Places
    abilities: FrontendAbilities
    servers: Mapping[str, McpServer]  # the editor's own
    sockets: Path
    port: int


@contextlib.contextmanager
def prepared(
    surroundings: Surroundings, task: Task, before: stored.Reading, planned: PlannedRun
) -> Iterator[PreparedRun]:
    require_git()
    order = planned.order
    state = before.state
    places = surroundings.places
    options = _options_for(order, task.options, places)
    _require_a_reader(order, state, options)
    require_no_rival(places, task.id, state, order)
    speakers = _speakers(order, state, options)
    _require_agents(speakers, options, places)
    endpoints = freshened(options, [lane for lane in speakers if not lane.agent], places.home)
    cloud_keys = cloud_secrets(each.provider for each in endpoints)
    keys = secrets(places.home, *cloud_keys, *_github_tokens(options), *agents_keys(options))
    IgnoreRules(places.workspace)  # so that a faulty rule is named before anything runs
    custom = customization.load(places, options, surroundings.servers)
    if options.cluster and not isinstance(order, Apply | Stop):
        from lumi_actors.engine.cluster_choice import usable_cluster  # few runs have one

        choice = usable_cluster(options)
        options = replace(options, cluster=choice.address)
        custom = replace(custom, notices=(*custom.notices, *choice.notices))
    for lane in speakers:
        custom.role_of(lane)  # likewise for a role that is missing
    spec = RunSpec(
        places=places,
        task=task.id,
        run=os.urandom(4).hex(),
        began=task.began,
        order=order,
        options=options,
        custom=custom,
        front=surroundings.abilities,
        sockets=surroundings.sockets,
        port=surroundings.port,
        url_schemes=tuple(endpoint.server.base_url.scheme for endpoint in endpoints),
        has_outside_agents=any(lane.agent for lane in speakers),
        first_speaker=_first_to_ask(speakers),
        dequeued=planned.dequeued,
        secrets=keys,
    )
    with stored.prepare(places) as in_use, stored.claim(places, task.id) as claimed, _linked(spec):
        now = stored.read_task(places, task.id, before)  # another run may have just ended
        _require_still_waiting(places, task.id, planned.dequeued)
        yield PreparedRun(spec, now.state, [in_use, claimed])
        with contextlib.suppress(OSError):  # a full disk must not hide the result
            remember(places)  # as the run has left it


def _github_tokens(options: Options) -> list[str]:
    """They are set for LUMI's own use of `gh`, and an issue could talk a lane into using them."""
    names = TOKEN_VARIABLES if options.uses_github else ()
    return [os.environ.get(name, "").strip() for name in names]


def _require_a_reader(order: Order, state: TaskState, options: Options) -> None:
    """A message that nobody would get is refused before anything runs."""
    if isinstance(order, Resume) and order.message:
        reader = addressee(order, state)
        if options.branch and order.images and reader is None:
            raise BadUsage("an image is not for a branch; a lane can read an image file")
    # The root agent would work in the person's checkout.
    if isinstance(order, Start) and options.branch and not isinstance(order.work, Job):
        raise BadUsage("the message was not sent, since the task's first one was refused")


def _require_still_waiting(places: Places, task: str, messages: tuple[str, ...]) -> None:
    """Two sessions may have one task open, and only one of them may deliver a message."""
    if not (messages and stored.saved_task(places, task)):
        return
    waiting = {each.id for each in MessageQueue(places, task).waiting()}
    if not waiting.issuperset(messages):
        raise BadUsage(f"another session of task {task} has just sent the messages that waited")


def _options_for(order: Order, options: Options, places: Places) -> Options:
    if _asks_to_replan(order):
        options = replace(options, mode="plan")
    if options.branch:
        check_usable(places.workspace, options.branch)
        # The roadmap's own commit would be written to the person's checkout.
        options = replace(options, roadmap=replace(options.roadmap, enabled=False))
    if options.confines_all:
        _require_sandbox(options)
    return options


def _require_sandbox(options: Options) -> None:
    from lumi_actors.execution.choice import find_sandbox  # which most launches need not wait for
    from lumi_actors.execution.sandbox import Unconfined

    sandbox = find_sandbox(Path("/tmp").resolve(), options.network)
    if isinstance(sandbox, Unconfined):
        advice = worded(terminal="; see `lumi-swarm doctor`", editor="")
        raise BadUsage(f"{options.unmet_confinement}: {sandbox.reason}{advice}")


def _require_agents(lanes: list[Lane], options: Options, places: Places) -> None:
    agents = dict.fromkeys(lane.agent for lane in lanes if lane.agent)
    if not agents:
        return
    from lumi_actors.execution.choice import find_sandbox  # which most launches need not wait for
    from lumi_actors.execution.sandbox import Unconfined

    if any(lane.agent and lane.provider for lane in lanes):
        raise BadUsage("an agent has its own provider, so leave that out")
    for agent in agents:
        require_installed(agent, options, places.workspace)
    if options.sandbox != "off" and "unconfined" not in options.approve:
        sandbox = find_sandbox(Path("/tmp").resolve(), options.network)
        if isinstance(sandbox, Unconfined):
            raise BadUsage(f"no sandbox works here ({sandbox.reason}). {AGENT_UNCONFINED.given()}")


def _asks_to_replan(order: Order) -> bool:
    match order:
        case Start(str() as text) | Resume(str() as text):
            command = command_in(text)
            return bool(command and command.name == "replan")
    return False


def _speakers(order: Order, state: TaskState, options: Options) -> list[Lane]:
    """The lanes that may call a model."""
    match order:
        case Start(Job() as job):
            return list(job.lanes)
        case Start():
            return [Lane(id=ROOT)]
        case Resume(message):
            left = [lane.lane for lane in state.unfinished()]
            if left or not message:
                return left
            first = state.jobs.get(JOB) if options.branch else None  # there, a lane follows up
            return [Lane(id=ROOT, agent=first.only_agent if first else None)]
        case Retry():
            return [state.lanes[order.lane].lane.rerouted(order.model, order.provider)]
    return []


def _first_to_ask(speakers: list[Lane]) -> Lane | None:
    """An outside agent might get the process that has connected, and would not use it."""
    if any(lane.agent for lane in speakers):
        return None
    return min(speakers, key=lambda lane: len(lane.depends_on), default=None)


@contextlib.contextmanager
def _linked(spec: RunSpec) -> Iterator[None]:
    """Other terminals find the run's actors by this link."""
    link = spec.places.sockets(spec.task)
    if link.is_symlink():  # the last run was killed outright, and so was its session
        shutil.rmtree(link.readlink(), ignore_errors=True)
        link.unlink()
    link.symlink_to(spec.sockets)
    try:
        yield
    finally:
        link.unlink(missing_ok=True)
