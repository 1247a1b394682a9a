"""A program that runs a command under a watch, for when LUMI is not the one that starts it.

Its arguments are the workspace, the task's folder, the time of the last scan, and the command.
"""

import os
import signal
import sys
from pathlib import Path

from lumi_actors.execution.sandbox import Launch
from lumi_actors.execution.write_log import WriteLog, WriteObserver


def main(workspace: str, task_folder: str, scanned_at: str, *words: str) -> int:
    """A daemon that the command leaves cannot write without its watcher, so a child stays on."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    status_in, status_out = os.pipe()
    if os.fork():
        os.close(status_out)
        status = os.read(status_in, 1)
        return status[0] if status else 1
    log = WriteLog(Path(workspace), Path(task_folder))
    launch = Launch(
        words=words,
        folder=Path.cwd(),
        variables=os.environ,
        stdin=None,
        stdout=None,
        stderr=None,
        has_own_session=False,
        observer=WriteObserver(log, int(scanned_at)),
    )
    process = launch.spawn_observed()
    _leave_the_terminal()
    code = process.wait()
    os.write(status_out, bytes([code if code >= 0 else 128 - code]))
    return 0


def _leave_the_terminal() -> None:
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
