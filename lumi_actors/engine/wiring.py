"""Which actors there are. Run as a program, this is the supervisor of a session."""

import importlib
import os
import pkgutil
import resource
import signal
import socket
import sys
from collections.abc import Sequence

from lumi_actors.runtime.actor_specs import ActorSpecs, LaneCode
from lumi_actors.runtime.children import importing
from lumi_actors.runtime.mailbox import learn_request_types
from lumi_actors.runtime.session_supervisor import SessionSupervisor

_OPEN_FILES = 10_000
# A command and the supervisor that it forks both need these.
_MODULES_OF_BOTH = (
    "lumi_actors.providers.catalog",
    "lumi_actors.messages.task_state",
    "lumi_actors.messages.editor",
    "lumi_actors.config.agents",
    "lumi_actors.substrate.db.journal",
    "lumi_actors.substrate.fs.ignore",
)


def _load_lane(schemes: Sequence[str], has_outside_agents: bool) -> LaneCode:
    from lumi_actors.lanes.forking import warmed

    return warmed(schemes, has_outside_agents)


ACTORS = ActorSpecs(
    actors=(
        "lumi_actors.host_bridge.actor:HostBridge",
        "lumi_actors.coordinator.actor:Coordinator",
        "lumi_actors.governance.actor:Governance",
    ),
    standbys_of_run={"knowledge": "lumi_actors.knowledge.actor:Knowledge"},
    standbys_of_session={
        "background": "lumi_actors.host_bridge.commands.background_actor:Background",
        "mcp": "lumi_actors.mcp.actor:Mcp",
        "web": "lumi_actors.web.actor:Web",
    },
    load_lane=_load_lane,
)


def import_for_both() -> None:
    for module in _MODULES_OF_BOTH:
        importlib.import_module(module)


def supervise(engine: socket.socket) -> None:
    allow_more_open_files()
    with importing():  # once for all, while the engine prepares the run
        ACTORS.load_lane([], False)
        importlib.import_module("lumi_actors.runtime.thread_actor")
    SessionSupervisor(ACTORS, engine).run()


def allow_more_open_files() -> None:
    """Each lane has a socket in every actor, and macOS begins with a limit of 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        wanted = min(hard, _OPEN_FILES) if hard >= 0 else _OPEN_FILES
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _import_ahead() -> None:
    """Every run is forked from this process, so no message waits for these."""
    with importing():
        ACTORS.load_lane(["http", "https"], False)
        for actor in [*ACTORS.actors, *ACTORS.standbys_of_run.values()]:
            pkgutil.resolve_name(actor)
        learn_request_types()


def _shed_callers_state() -> None:
    """A program may have blocked signals, or closed its standard error."""
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    if sys.stderr is None:
        os.dup2(1, 2)  # or a socket would get that number, and the log would then replace it


if __name__ == "__main__":
    _shed_callers_state()
    _import_ahead()
    supervise(socket.socket(fileno=os.dup(sys.stdin.fileno())))
