"""Starting a process whose attempts to change files are seen, and can be denied, as it makes them.

Landlock and seccomp bind one thread and all that it starts. So a thread that is thrown away
afterwards starts the process, and no code need run between fork and exec.
"""

import contextlib
import functools
import os
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

from lumi_actors.execution.linux import seccomp
from lumi_actors.execution.linux.attempts import CALLS, AttemptedChange, Kind, attempts_of


class Observer(Protocol):
    def see(self, attempt: AttemptedChange) -> bool:
        """The process waits for this, which returns whether its call may go on."""

    def lose_sight(self) -> bool:
        """Likewise. From now on, it may write anything unseen."""

    def end(self) -> None:
        """The process has ended, and so has all that it started."""


class Guard(Protocol):
    @property
    def kinds(self) -> set[Kind]:
        """Those that it must judge."""

    def allows(self, attempt: AttemptedChange) -> bool: ...


@dataclass(frozen=True, kw_only=True)
class InterceptionRules:
    observer: Observer | None = None
    guard: Guard | None = None
    restrict: Callable[[], None] | None = None  # runs in the thread that starts the process


@functools.cache
def is_available() -> bool:
    """Not on other systems, before Linux 5.19, or under another program that intercepts calls."""
    with ThreadPoolExecutor(1) as thread:
        try:
            os.close(thread.submit(seccomp.hold_calls_of_this_thread, ()).result())
        except OSError:
            return False
    return True


def start(
    spawn: Callable[[], subprocess.Popen[bytes]],
    rules: InterceptionRules,
    keeps_thread: bool = False,
) -> subprocess.Popen[bytes]:
    """`keeps_thread` is for a program that ends when the thread that started it does."""
    thread = ThreadPoolExecutor(1)
    try:
        if rules.restrict:
            thread.submit(rules.restrict).result()
        if is_available():
            _intercept(thread, rules)
        elif rules.observer:
            rules.observer.lose_sight()
        process = thread.submit(spawn).result()
        if keeps_thread:
            thread.submit(_outlast, process)
        return process
    finally:
        thread.shutdown(wait=False)


def _intercept(thread: ThreadPoolExecutor, rules: InterceptionRules) -> None:
    judged = rules.guard.kinds if rules.guard else set()
    calls = [call for call in CALLS if rules.observer or call.kind in judged]
    by_number = {call.number: call for call in calls}

    def allows(process: int, number: int, arguments: list[int]) -> bool:
        try:
            attempts = attempts_of(process, by_number[number], arguments)
        except PermissionError:
            if rules.observer and not rules.observer.lose_sight():
                return False
            return not (rules.guard and by_number[number].kind != "connect")
        if rules.guard and not all(map(rules.guard.allows, attempts)):
            return False
        return not rules.observer or all(map(rules.observer.see, attempts))

    def answer(listener: int) -> None:
        seccomp.answer_calls(listener, allows)
        if rules.observer:
            rules.observer.end()

    if calls:
        listener = thread.submit(seccomp.hold_calls_of_this_thread, calls).result()
        threading.Thread(target=answer, args=(listener,)).start()


def _outlast(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        process.wait()
