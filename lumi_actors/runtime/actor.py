"""The base of an actor that serves requests. Each request runs as a task of its own."""

import asyncio
import inspect
import logging
import operator
from collections.abc import Awaitable, Callable
from functools import reduce
from typing import Any, ClassVar, TypeVar, get_type_hints

import apsw
from msgspec import msgpack

from lumi_actors.messages.errors import Failed, LumiError
from lumi_actors.messages.request import Dismiss
from lumi_actors.messages.session import Session
from lumi_actors.messages.text import plain
from lumi_actors.runtime.mailbox import Mailbox

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


def handles(method: Handler) -> Handler:
    """Marks a method as the handler of the type of its `request` parameter."""
    method.__dict__["request_type"] = get_type_hints(method)["request"]
    return method


def explained(error: Exception, session: Session) -> LumiError:
    """Any error, in words for the user. A defect leaves its traceback in the task's log."""
    if isinstance(error, LumiError):
        return error
    if isinstance(error, apsw.Error):
        return Failed(f"The database {session.places.database} cannot be used: {error}.")
    logging.error("Unexpected error", exc_info=error)
    if isinstance(error, OSError):
        return Failed(f"{error.strerror or error}: {error.filename or session.places.data}.")
    return Failed(f"LUMI hit a defect ({type(error).__name__}); see {session.log}.")


class Actor:
    name: ClassVar[str]

    def __init__(self, session: Session) -> None:
        self.session = session
        self.mailbox = Mailbox(session.sockets, self.name)
        self._inbox = self.mailbox.listen()
        self._handlers = {
            method.request_type: getattr(self, name)
            for name, method in inspect.getmembers(type(self))
            if hasattr(method, "request_type")
        }
        self._decoder = msgpack.Decoder(reduce(operator.or_, self._handlers))
        self._serving: dict[asyncio.Task[None], tuple[str, bytes]] = {}

    async def run(self) -> None:
        """Serves until it is cancelled."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self.work())
            while True:
                route, ticket, sender, body = await self._inbox.recv_multipart()
                origin = (sender.decode(), ticket)
                if body:
                    task = group.create_task(self._serve(route, ticket, body))
                    self._serving[task] = origin
                    task.add_done_callback(self._serving.pop)
                else:
                    for task in [task for task, its in self._serving.items() if its == origin]:
                        task.cancel()

    async def work(self) -> None:
        """What the actor does of its own accord."""

    async def forget(self, name: str) -> None:
        """Frees what was held for a process that has ended."""

    @handles
    async def dismiss(self, request: Dismiss) -> None:
        theirs = [task for task, (sender, _) in self._serving.items() if sender == request.name]
        theirs = [task for task in theirs if task is not asyncio.current_task()]
        for task in theirs:
            task.cancel()
        await asyncio.gather(*theirs, return_exceptions=True)
        await self.forget(request.name)

    async def _serve(self, route: bytes, ticket: bytes, body: bytes) -> None:
        try:
            request = self._decoder.decode(body)
            reply = [b"", msgpack.encode(await self._handlers[type(request)](request))]
        except Exception as error:
            known = explained(error, self.session)
            reply = [type(known).__name__.encode(), msgpack.encode(plain(str(known)))]
        if ticket:
            await self._inbox.send_multipart([route, ticket, *reply])
