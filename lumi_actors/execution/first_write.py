"""Holds a command at its first write until all is ready for it. Many commands make none."""

import time
from collections.abc import Callable

from lumi_actors.execution.linux.attempts import AttemptedChange
from lumi_actors.execution.write_log import WriteObserver, is_daemon_call

_DEVICES = ("/dev/null", "/dev/tty", "/dev/stdout", "/dev/stderr")


class FirstWrite:
    def __init__(self, prepare: Callable[[], object]) -> None:
        """`prepare` runs on the thread that answers the command's calls."""
        self._prepare = prepare
        self._is_awaited = True
        self._came_at: float | None = None
        self._prepared_at: float | None = None
        self.failure: Exception | None = None  # of `prepare`

    @property
    def has_come(self) -> bool:
        return self._came_at is not None

    @property
    def seconds_held(self) -> float:
        if self._came_at is None:
            return 0.0
        return (self._prepared_at or time.monotonic()) - self._came_at

    def is_prepared_for(self) -> bool:
        """Returns once the command may write, or never may."""
        if self._is_awaited:
            self._is_awaited = False
            self._came_at = time.monotonic()
            try:
                self._prepare()
            except Exception as error:
                self.failure = error
            self._prepared_at = time.monotonic()
        return self.failure is None

    def stop_waiting(self) -> None:
        """The command has ended. What it has left running counts as a background job."""
        self._is_awaited = False


class PreparingObserver:
    def __init__(self, first_write: FirstWrite, observer: WriteObserver) -> None:
        self._first_write = first_write
        self._observer = observer

    def see(self, attempt: AttemptedChange) -> bool:
        if not _may_change_a_file(attempt):
            return True
        return self._first_write.is_prepared_for() and self._observer.see(attempt)

    def lose_sight(self) -> bool:
        return self._first_write.is_prepared_for() and self._observer.lose_sight()

    def end(self) -> None:
        self._observer.end()


def _may_change_a_file(attempt: AttemptedChange) -> bool:
    if attempt.kind == "connect":
        return is_daemon_call(attempt)
    return str(attempt.path) not in _DEVICES
