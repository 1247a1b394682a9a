"""The coordinator's side of the lanes' processes: which lane runs in which."""

import asyncio
import socket
from dataclasses import dataclass
from pathlib import Path

from lumi_actors.runtime.lane_host import hand_over
from lumi_actors.runtime.process import GRACE
from lumi_actors.runtime.sockets import connected, hang_up, until_closed
from lumi_actors.runtime.stalls import StallWatch

LANES_IN_A_PROCESS = 32  # more would save little memory, and leave cores unused


def fork_server_of(sockets: Path) -> Path:
    """Each connection to it becomes the lifeline of a new process."""
    return sockets / "fork"


@dataclass
class _LaneProcess:
    lifeline: socket.socket
    watch: StallWatch
    room: int
    lanes: int = 0

    @property
    def takes_another(self) -> bool:
        return self.lanes < self.room and self.watch.is_alive()


class LaneProcesses:
    """A process is forked when no other has room, and ends with its last lane."""

    def __init__(self, sockets: Path) -> None:
        self._sockets = sockets
        self._processes: list[_LaneProcess] = []

    async def run(self, lane: str, is_alone: bool) -> None:
        """Returns when the lane has ended, or its process has. Cancelling this ends the lane."""
        process = self._fork(room=1) if is_alone else self._shared()
        process.lanes += 1
        try:
            with hand_over(process.lifeline, lane) as lifeline:
                await _until_it_ends(lifeline, process)
        finally:
            process.lanes -= 1
            if not process.lanes:
                self._processes.remove(process)
                process.watch.close()
                process.lifeline.close()

    def _shared(self) -> _LaneProcess:
        with_room = (process for process in self._processes if process.takes_another)
        return next(with_room, None) or self._fork(LANES_IN_A_PROCESS)

    def _fork(self, room: int) -> _LaneProcess:
        lifeline = connected(fork_server_of(self._sockets))
        process = _LaneProcess(lifeline, StallWatch(lifeline), room)
        self._processes.append(process)
        return process


async def _until_it_ends(lifeline: socket.socket, process: _LaneProcess) -> None:
    try:
        await until_closed(lifeline)
    except asyncio.CancelledError:
        hang_up(lifeline)
        try:
            await asyncio.wait_for(until_closed(lifeline), GRACE)
        except TimeoutError:
            process.room = 0  # it has stalled, and so would any lane that it were given
        raise
