import asyncio
import signal
import socket
import subprocess
import sys

import pytest

from lumi_actors.runtime import stalls

PULSES_ONCE = """
import os, time
os.write(0, os.getpid().to_bytes(4))
"""


@pytest.mark.parametrize("blocker", ["while True: pass", "time.sleep(600)"])
def test_a_process_whose_loop_is_blocked_is_killed(monkeypatch, blocker):
    monkeypatch.setattr(stalls, "PULSE_SECONDS", 0.02)
    monkeypatch.setattr(stalls, "STALL_SECONDS", 0.1)
    ours, theirs = socket.socketpair()
    process = subprocess.Popen([sys.executable, "-c", PULSES_ONCE + blocker], stdin=theirs)

    async def watch():
        watching = stalls.StallWatch(ours)
        try:
            return await asyncio.to_thread(process.wait, 40)
        finally:
            watching.close()
            process.kill()

    with ours, theirs:
        assert asyncio.run(watch()) == -signal.SIGKILL
