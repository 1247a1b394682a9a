"""Checks that a task can run, starts the actors, and stays with the terminal until the result."""

import contextlib
import os
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

import uvloop
from msgspec.structs import replace

from lumi_actors.cli.display import Display
from lumi_actors.cli.terminal import STOP_SIGNALS, Terminal
from lumi_actors.config import customization
from lumi_actors.coordinator.addressing import addressee
from lumi_actors.engine import cleanup, stored, wiring
from lumi_actors.messages.customization import McpServer
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.events import Result
from lumi_actors.messages.jobs import ROOT, Job, Lane
from lumi_actors.messages.markup import command_in
from lumi_actors.messages.options import Options
from lumi_actors.messages.orders import Order, Resume, Retry, Start
from lumi_actors.messages.places import Places
from lumi_actors.messages.run_spec import FrontendAbilities, RunSpec
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.tasks import Task
from lumi_actors.providers.catalog import freshened
from lumi_actors.providers.keys import secrets
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.git.branch import check_usable
from lumi_actors.substrate.requirements import require_git
from lumi_actors.substrate.workspaces import remember


class Run(NamedTuple):
    spec: RunSpec
    state: TaskState  # before it
    schemes: list[str]  # of the URLs that it will ask
    locks: list[BinaryIO]


def launch(
    places: Places,
    task: Task,
    order: Order,
    keyboard: int | None,
    display: Callable[[], Display],
    streams: bool = False,
    spare: Callable[[], wiring.Spare] = wiring.ForkedSpare,
) -> Result:
    """`keyboard` is where a person's answers come from. The display is made after the fork.

    A caller that has started a thread or made a request must give a `spare` that is not forked.
    """
    signals: list[int] = []
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: signals.append(number))
    limits = cleanup.storage_settings(places)
    with contextlib.ExitStack() as held:
        supervisor = spare()  # first, since opening a run may ask for a list of models
        try:
            front = FrontendAbilities(keyboard is not None, streams)
            run = held.enter_context(opened(places, task, order, front, {}))
            wiring.log_to_task(run.spec)
            supervisor.start(run.spec, run.schemes, run.locks)

            async def watch() -> Result:
                terminal = Terminal(run.spec, run.state, display(), keyboard)
                return await terminal.watch(supervisor.lifeline, signals)

            result = uvloop.run(watch())
        finally:
            supervisor.end()
    if result.status != "interrupted":
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            cleanup.sweep_after_run(places, limits)
    if streams and set(signals) - {signal.SIGINT}:  # a conversation outlasts only Ctrl-C
        raise KeyboardInterrupt
    return result


@contextlib.contextmanager
def opened(
    places: Places,
    task: Task,
    order: Order,
    front: FrontendAbilities,
    servers: Mapping[str, McpServer],
) -> Iterator[Run]:
    """Refuses what cannot work, and holds the task for one run. `servers` are the editor's."""
    require_git()
    keys = secrets(places.home)
    options = task.options
    if _asks_to_replan(order):
        options = replace(options, mode="plan")
    state = TaskState() if isinstance(order, Start) else stored.state_of(places, task.id)
    if isinstance(order, Resume) and order.message:
        addressee(order, state)  # a message that has none is refused before anything runs
    endpoints = freshened(options, _speakers(order, state), places.home)
    IgnoreRules(places.workspace)  # so that a faulty rule is named before anything runs
    custom = customization.load(places, options, servers)
    if options.branch:
        check_usable(places.workspace, options.branch)
        # The roadmap's own commit would be written to the person's checkout.
        options = replace(options, roadmap=replace(options.roadmap, enabled=False))
    if options.confining_flag:
        _require_sandbox(options)
    with (
        stored.prepare(places) as in_use,
        stored.claim(places, task.id) as claimed,
        _sockets(places, task.id) as sockets,
    ):
        run = os.urandom(4).hex()
        spec = RunSpec(
            places, task.id, run, task.began, order, options, custom, front, sockets, keys
        )
        schemes = [endpoint.server.base_url.scheme for endpoint in endpoints]
        yield Run(spec, stored.state_of(places, task.id), schemes, [in_use, claimed])
        with contextlib.suppress(OSError):  # a full disk must not hide the result
            remember(places)  # as the run has left it


def _require_sandbox(options: Options) -> None:
    from lumi_actors.execution.choice import find_sandbox  # which most launches need not wait for
    from lumi_actors.execution.sandbox import Unconfined

    sandbox = find_sandbox(Path("/tmp").resolve(), options.network)
    if isinstance(sandbox, Unconfined):
        raise BadUsage(
            f"{options.confining_flag} cannot be met: {sandbox.reason}; see `lumi-swarm doctor`"
        )


def _asks_to_replan(order: Order) -> bool:
    match order:
        case Start(str() as text) | Resume(str() as text):
            command = command_in(text)
            return bool(command and command.name == "replan")
    return False


def _speakers(order: Order, state: TaskState) -> list[Lane]:
    """The lanes that may call a model."""
    match order:
        case Start(Job() as job):
            return list(job.lanes)
        case Start():
            return [Lane(id=ROOT)]
        case Resume(message):
            left = [lane.lane for lane in state.unfinished()]
            return [Lane(id=ROOT)] if message and not left else left
        case Retry():
            return [state.lanes[order.lane].lane.rerouted(order.model, order.provider)]
    return []


@contextlib.contextmanager
def _sockets(places: Places, task: str) -> Iterator[Path]:
    """In /tmp, since a socket's path has about 100 bytes at most, which $TMPDIR may not leave."""
    link = places.sockets(task)
    if link.is_symlink():  # the last run was killed outright
        shutil.rmtree(link.readlink(), ignore_errors=True)
        link.unlink()
    folder = Path(tempfile.mkdtemp(prefix="lumi-", dir="/tmp")).resolve()
    try:
        link.symlink_to(folder)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        link.unlink(missing_ok=True)
