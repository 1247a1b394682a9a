"""Checks that a task can run, starts the actors, and stays with the terminal until the result."""

import contextlib
import logging
import os
import resource
import shutil
import signal
import socket
import tempfile
import time
from pathlib import Path
from typing import BinaryIO

import uvloop

from lumi_actors.cli import stored
from lumi_actors.cli.display import Display, JsonDisplay
from lumi_actors.cli.terminal import STOP_SIGNALS, Terminal
from lumi_actors.context.actor import Context
from lumi_actors.coordinator.actor import Coordinator
from lumi_actors.governance.actor import Governance
from lumi_actors.host_bridge.actor import HostBridge
from lumi_actors.host_bridge.ignore import IgnoreRules
from lumi_actors.host_bridge.sandbox import probe
from lumi_actors.lanes.agent import run_lane
from lumi_actors.lanes.tools.catalog import schemas
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.events import Result
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.session import Order, Places, Session
from lumi_actors.providers.catalog import endpoint, secrets
from lumi_actors.providers.chat import warm_up
from lumi_actors.runtime import supervisor
from lumi_actors.substrate.journal import Task
from lumi_actors.substrate.locks import try_lock

ACTORS = (Coordinator, Context, HostBridge, Governance)
_LOCK_SECONDS = 3  # the processes of a run that was just killed take a moment to go
_OPEN_FILES = 10_000


def launch(
    places: Places, task: Task, order: Order, lanes: list[Lane], keyboard: int | None, as_json: bool
) -> Result:
    """`lanes` are those that may call a model; `keyboard` is where a person's answers come from."""
    signals: list[int] = []
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: signals.append(number))
    keys = secrets(places.home)
    _check(places, task, lanes)
    stored.prepare(places)
    with _claim(places, task.id):
        state = stored.state_of(places, task.id)
        # A socket's path has about 100 bytes at most, which $TMPDIR may not leave.
        sockets = Path(tempfile.mkdtemp(prefix="lumi-", dir="/tmp")).resolve()
        run, interactive = os.urandom(4).hex(), keyboard is not None
        session = Session(
            places, task.id, run, task.began, order, task.options, interactive, sockets, keys
        )
        logging.basicConfig(filename=session.log, format="%(asctime)s %(process)d %(message)s")
        pid, lifeline = supervisor.start(session, ACTORS, run_lane)
        try:
            display = make_display(as_json)

            async def attend() -> Result:
                return await Terminal(session, state, display, keyboard).attend(lifeline, signals)

            return uvloop.run(attend())
        finally:
            with lifeline, contextlib.suppress(OSError):
                lifeline.shutdown(socket.SHUT_WR)
            os.waitpid(pid, 0)
            shutil.rmtree(sockets, ignore_errors=True)


def make_display(as_json: bool) -> Display:
    if as_json:
        return JsonDisplay()
    from lumi_actors.cli.narration import Narration  # after the fork: the actors need no rich

    return Narration()


def _check(places: Places, task: Task, lanes: list[Lane]) -> None:
    """Refuses what cannot work, and loads what every lane would otherwise load for itself."""
    routes = {(lane.provider, lane.model): lane for lane in lanes}
    warm_up([endpoint(task.options, lane, places.home) for lane in routes.values()])
    schemas()
    IgnoreRules(places.workspace)
    if not shutil.which("git"):
        raise BadUsage("Git is not installed, and LUMI needs it")
    if task.options.sandbox == "require" and (problem := probe(Path("/tmp")).problem):
        raise BadUsage(f"--sandbox require cannot be met: {problem}")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:  # each lane has a socket in every actor
        wanted = min(hard, _OPEN_FILES) if hard >= 0 else _OPEN_FILES
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _claim(places: Places, task: str) -> BinaryIO:
    places.task(task).mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + _LOCK_SECONDS
    while not (lock := try_lock(places.task_lock(task))):
        if time.monotonic() > deadline:
            raise BadUsage(f"task {task} is still running in another process")
        time.sleep(0.02)
    return lock
