"""Writing many files durably. A disk takes syncs that come together as one."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = 8


class SyncingThreads:
    """They mostly wait for the disk, and stay: to start them costs more than the syncs."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_AT_ONCE)

    def side_by_side(self, write: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """If one fails, its error is raised once no other is under way."""
        if len(items) < 2:
            return [write(item) for item in items]
        writes = [self._threads.submit(write, item) for item in items]
        wait(writes)
        return [each.result() for each in writes]

    def close(self) -> None:
        self._threads.shutdown()
