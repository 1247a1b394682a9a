"""Writing many files durably. A disk takes syncs that come together as one."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = 8


def side_by_side(write: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """If one fails, its error is raised once no other is under way."""
    if len(items) < 2:
        return [write(item) for item in items]
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        return list(threads.map(write, items))


class FileSyncer:
    """Its threads only wait for the disk, and stay: to start them costs more than the syncs."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_AT_ONCE)

    def sync(self, descriptors: Sequence[int]) -> None:
        """If one fails, its error is raised once no other is under way."""
        if len(descriptors) == 1:
            os.fsync(descriptors[0])
            return
        syncs = [self._threads.submit(os.fsync, descriptor) for descriptor in descriptors]
        wait(syncs)
        for each in syncs:
            each.result()

    def close(self) -> None:
        self._threads.shutdown()
