"""Reaching a task that another process is running."""

import asyncio
import contextlib
import os

from lumi_actors.engine import stored
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.places import Places
from lumi_actors.messages.request import Address, Request, T
from lumi_actors.messages.text import some
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.substrate.fs.locks import is_held

PATIENCE_SECONDS = 20
_LOOKS_IN_A_SECOND = 10


def running_task(places: Places, name: str | None) -> str | None:
    """With no name, the only one that is running."""
    tasks = [stored.find_task(places, name)] if name else stored.all_tasks(places)
    running = [task.id for task in tasks if is_held(places.task_lock(task.id))]
    if len(running) > 1:
        raise BadUsage(f"several tasks are running; name one: {some(running)}")
    return running[0] if running else None


async def ask_running_task(places: Places, task: str, request: Request[T]) -> T:
    mailbox = Mailbox(places.sockets(task).resolve(), Address("operator", str(os.getpid())))
    with contextlib.closing(mailbox):
        reply = asyncio.create_task(mailbox.ask(request))
        for _ in range(PATIENCE_SECONDS * _LOOKS_IN_A_SECOND):
            await asyncio.wait([reply], timeout=1 / _LOOKS_IN_A_SECOND)
            if reply.done():
                return reply.result()
            if not is_held(places.task_lock(task)):
                raise Failed(f"task {task} ended before it answered; see `lumi-swarm show {task}`")
        raise Failed(f"task {task} does not answer; it may be suspended")
