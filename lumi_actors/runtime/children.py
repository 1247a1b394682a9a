"""A supervisor's children: forking each on a lifeline, and leaving none of them running."""

import contextlib
import ctypes
import gc
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterable, Iterator

from lumi_actors.runtime.process import GRACE, fork
from lumi_actors.runtime.process_tree import ProcessMark, end_process_tree
from lumi_actors.runtime.sockets import hang_up

_PR_SET_CHILD_SUBREAPER = 36


class ToldToStop(Exception):
    """By SIGTERM, or by the end of the supervisor's own lifeline."""


class Children:
    """For a process that has one thread, and so can fork."""

    def __init__(self, mark: ProcessMark) -> None:
        """Where orphans cannot be adopted, they are known by `mark`."""
        self._marks = [] if _adopt_orphans() else [mark]
        os.environ.update(self._marks)
        self._private: list[socket.socket] = []
        self._lifelines: dict[socket.socket, int] = {}  # with each child's process id
        self._signals, wakeup = socket.socketpair()
        self.keep_private(self._signals)
        self.keep_private(wakeup)
        wakeup.setblocking(False)
        signal.set_wakeup_fd(wakeup.fileno())
        for number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, lambda *_: None)

    def keep_private(self, line: socket.socket) -> socket.socket:
        """No child inherits it."""
        self._private = [each for each in self._private if _is_open(each)]
        self._private.append(line)
        return line

    def start(self, main: Callable[[socket.socket], None]) -> socket.socket:
        """`main` gets one end of a new lifeline, and the caller the other."""
        ours, theirs = socket.socketpair()
        self._lifelines = self._open_lifelines()
        self.keep_private(ours)
        self._lifelines[ours] = self.start_on(theirs, main)
        return ours

    def start_on(self, lifeline: socket.socket, main: Callable[[socket.socket], None]) -> int:
        """For a child whose life is tied to that of some other process."""
        with lifeline:
            return fork(lambda: main(lifeline), close=self._private)

    def wait_for(self, lines: Iterable[socket.socket]) -> list[socket.socket]:
        """Those that can be read. None may be, if a child has just ended."""
        ready, _, _ = select.select([self._signals, *lines], [], [])
        if self._signals in ready and signal.SIGTERM in self._signals.recv(4096):
            raise ToldToStop
        _reap()
        return ready

    def end_all(self) -> None:
        """Each has a moment to clean up."""
        lifelines = self._open_lifelines()
        for line in lifelines:
            hang_up(line)
        deadline = time.monotonic() + GRACE
        for line, pid in lifelines.items():
            with line, contextlib.suppress(ChildProcessError):
                ended, _, _ = select.select([line], [], [], max(0, deadline - time.monotonic()))
                if ended:  # it is exiting, and waiting costs less than the search below
                    os.waitpid(pid, 0)
        # A process may fork between being listed and being killed, so look until none is left.
        while _reap() and time.monotonic() < deadline + GRACE:
            end_process_tree(os.getpid())
        if self._marks:
            end_process_tree(marks=self._marks)

    def _open_lifelines(self) -> dict[socket.socket, int]:
        return {line: pid for line, pid in self._lifelines.items() if _is_open(line)}


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """What is imported is never collected: that would write to, and so copy, every shared page."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def _is_open(line: socket.socket) -> bool:
    return line.fileno() >= 0


def _adopt_orphans() -> bool:
    """Returns whether they stay descendants of this process, as they can only on Linux."""
    if sys.platform != "linux":
        return False
    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def _reap() -> bool:
    """Collects dead children; returns whether any are alive."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
