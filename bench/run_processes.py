"""The processes of a run, for those who kill or watch one."""

import contextlib
from pathlib import Path
from typing import NamedTuple

import psutil

ACTORS = ("host", "coordinator", "governance")


class RunProcesses(NamedTuple):
    actors: dict[str, psutil.Process]  # those that have begun to listen
    lanes: list[psutil.Process]  # and any other fork, oldest first


def processes_of(supervisor: psutil.Process) -> RunProcesses:
    """An actor is known by the socket that it listens on."""
    found = RunProcesses({}, [])
    for child in sorted(supervisor.children(), key=lambda child: (child.create_time(), child.pid)):
        with contextlib.suppress(psutil.Error):
            if child.name() != supervisor.name() or child.status() == psutil.STATUS_ZOMBIE:
                continue
            addresses = {Path(str(each.laddr)).name for each in child.net_connections("unix")}
            names = addresses.intersection(ACTORS)
            if names:
                found.actors[names.pop()] = child
            else:
                found.lanes.append(child)
    return found
