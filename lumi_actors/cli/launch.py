"""Checks that a task can run, starts the actors, and stays with the terminal until the result."""

import contextlib
import logging
import os
import resource
import shutil
import signal
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

import uvloop

from lumi_actors.cli import stored, upkeep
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
from lumi_actors.providers.catalog import freshened, secrets
from lumi_actors.providers.client import warm_up
from lumi_actors.runtime import supervisor
from lumi_actors.substrate.journal import Task

ACTORS = (Coordinator, Context, HostBridge, Governance)
_OPEN_FILES = 10_000


def launch(
    places: Places, task: Task, order: Order, lanes: list[Lane], keyboard: int | None, as_json: bool
) -> Result:
    """`lanes` are those that may call a model; `keyboard` is where a person's answers come from."""
    signals: list[int] = []
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: signals.append(number))
    keys, limits = secrets(places.home), upkeep.storage_settings(places)
    _check(places, task, lanes)
    with (
        stored.prepare(places),
        stored.claim(places, task.id),
        _sockets(places, task.id) as sockets,
    ):
        run, interactive = os.urandom(4).hex(), keyboard is not None
        session = Session(
            places, task.id, run, task.began, order, task.options, interactive, sockets, keys
        )
        result = _attend(session, keyboard, as_json, signals)
    if result.status != "interrupted":
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            upkeep.sweep_after_run(places, limits)
    return result


def _attend(session: Session, keyboard: int | None, as_json: bool, signals: list[int]) -> Result:
    state = stored.state_of(session.places, session.task)
    logging.basicConfig(filename=session.log, format="%(asctime)s %(process)d %(message)s")
    logging.raiseExceptions = False  # on a full disk, the log cannot be written either
    pid, lifeline = supervisor.start(session, ACTORS, run_lane)
    closers = contextlib.ExitStack()
    try:
        display = make_display(as_json)

        async def attend() -> Result:
            terminal = Terminal(session, state, display, keyboard)
            closers.callback(terminal.mailbox.close)
            return await terminal.attend(lifeline, signals)

        return uvloop.run(attend())
    finally:
        closers.close()
        with lifeline, contextlib.suppress(OSError):
            lifeline.shutdown(socket.SHUT_WR)
        os.waitpid(pid, 0)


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


def make_display(as_json: bool) -> Display:
    if as_json:
        return JsonDisplay()
    from lumi_actors.cli.narration import Narration  # after the fork: the actors need no rich

    return Narration()


def _check(places: Places, task: Task, lanes: list[Lane]) -> None:
    """Refuses what cannot work, and loads what every lane would otherwise load for itself."""
    warm_up(freshened(task.options, lanes, places.home))
    schemas()
    IgnoreRules(places.workspace)
    if not shutil.which("git"):
        raise BadUsage("Git is not installed, and LUMI needs it")
    flag = task.options.confining_flag
    if flag and (problem := probe(Path("/tmp"), task.options.network).problem):
        raise BadUsage(f"{flag} cannot be met: {problem}; see `lumi-swarm doctor`")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:  # each lane has a socket in every actor
        wanted = min(hard, _OPEN_FILES) if hard >= 0 else _OPEN_FILES
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
