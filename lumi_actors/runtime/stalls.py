"""Killing a process whose event loop has stalled, so that its lanes go on as after a crash.

The loop sends its process id on the lifeline, as a pulse. Without one, only the time in which the
process could have run counts against it, so neither a sleep of the machine nor its load does.
"""

import asyncio
import contextlib
import logging
import os
import signal
import socket

PULSE_SECONDS = 1.0
STALL_SECONDS = 20.0
_PULSE_BYTES = 4


def keep_pulsing(loop: asyncio.AbstractEventLoop, lifeline: socket.socket) -> None:
    with contextlib.suppress(OSError):  # the other side has gone, or is not reading
        lifeline.send(os.getpid().to_bytes(_PULSE_BYTES), socket.MSG_DONTWAIT)
    loop.call_later(PULSE_SECONDS, keep_pulsing, loop, lifeline)


class StallWatch:
    """Over the process at the other end of a lifeline, until it is closed."""

    def __init__(self, lifeline: socket.socket) -> None:
        self._lifeline = lifeline
        self._pid: int | None = None
        self._silent_looks = 0
        self._stalled_seconds = 0.0
        self._cpu_seconds: float | None = None  # at the last look, if that heard no pulse
        self._look_later()

    def close(self) -> None:
        self._timer.cancel()

    def is_alive(self) -> bool:
        """Takes in its pulses."""
        while True:
            try:
                pulse = self._lifeline.recv(_PULSE_BYTES, socket.MSG_DONTWAIT)
            except BlockingIOError:
                return True
            except ConnectionError:
                return False
            if not pulse:
                return False
            self._pid = int.from_bytes(pulse)
            self._silent_looks = 0
            self._stalled_seconds = 0
            self._cpu_seconds = None

    def _look_later(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(PULSE_SECONDS, self._look)

    def _look(self) -> None:
        self._silent_looks += 1
        if not self.is_alive():
            return
        if self._pid and self._silent_looks > 1:  # a pulse may just miss one
            self._stalled_seconds += self._seconds_wasted(self._pid)
        if self._pid and self._stalled_seconds >= STALL_SECONDS:
            logging.error("Process %d has stalled, and is killed", self._pid)
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        else:
            self._look_later()

    def _seconds_wasted(self, pid: int) -> float:
        """Since the last look, by computing, being blocked or being stopped."""
        import psutil  # few runs come to this

        try:
            process = psutil.Process(pid)
            times = process.cpu_times()
            status = process.status()
        except psutil.Error:
            return 0
        before = self._cpu_seconds
        self._cpu_seconds = times.user + times.system
        if before is None:
            return 0
        if self._cpu_seconds > before:
            return min(self._cpu_seconds - before, PULSE_SECONDS)
        return PULSE_SECONDS if status in (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED) else 0
