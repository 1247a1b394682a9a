"""Finding and ending what a run has started, after its parent has died."""

import contextlib
import ctypes
import os
import sys

_PR_SET_CHILD_SUBREAPER = 36
_RUN_VARIABLE = "LUMI_RUN"


def adopt_or_mark(run: str) -> bool:
    """Returns whether orphans stay descendants of this process, as they can only on Linux.

    Elsewhere they can be known by a variable that they inherit.
    """
    if (
        sys.platform == "linux"
        and ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    ):
        return True
    os.environ[_RUN_VARIABLE] = run
    return False


def kill_descendants() -> None:
    import psutil  # most runs leave none

    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            process.kill()


def kill_marked(run: str) -> None:
    import psutil

    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and process.environ().get(_RUN_VARIABLE) == run:
                process.kill()


def reap() -> bool:
    """Collects dead children; returns whether any are alive."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
