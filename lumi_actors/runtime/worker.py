"""Blocking state behind a pykka actor, so that the event loop only ever waits."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

import pykka

S = TypeVar("S")
T = TypeVar("T")


class _Owner(pykka.ThreadingActor):
    use_daemon_thread = True

    def __init__(self, state: object) -> None:
        super().__init__()
        self._state = state

    def on_receive(self, message: tuple[Callable[[Any], Any], asyncio.Future[Any]]) -> None:
        work, future = message
        if future.cancelled():
            return
        try:
            settle = partial(future.set_result, work(self._state))
        except Exception as error:
            settle = partial(future.set_exception, error)
        future.get_loop().call_soon_threadsafe(lambda: future.cancelled() or settle())


class Worker(Generic[S]):
    """Owns `state`, and runs work on it one piece at a time, in order."""

    def __init__(self, state: S) -> None:
        self._owner = _Owner.start(state)

    async def do(self, work: Callable[[S], T]) -> T:
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._owner.tell((work, future))
        return await future

    def stop(self) -> None:
        self._owner.stop(block=False)
