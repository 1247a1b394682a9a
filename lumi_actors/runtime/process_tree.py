"""Ending a process with all that it has started, wherever that has gone since."""

import contextlib
import os
import signal
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import psutil

_CLOCK_MARGIN = 2  # seconds; start times are reckoned from a boot time that is rounded


class ProcessMark(NamedTuple):
    """A variable that processes inherit. It finds those that have left their parent and group."""

    variable: str
    value: str


def end_process_tree(
    root: int | None = None, marks: Collection[ProcessMark] = (), started_after: float = 0
) -> None:
    """Kills `root`, the group that it leads, whatever has a mark, and the descendants of all.

    The caller and its own group are spared. `started_after` only makes the search shorter.
    """
    import psutil  # most runs leave nothing to end

    ancestors = list(_marked(marks, started_after)) if marks else []
    if root is not None:
        with contextlib.suppress(psutil.Error):
            ancestors.append(psutil.Process(root))
    doomed = set(ancestors)
    for process in ancestors:
        with contextlib.suppress(psutil.Error):
            doomed.update(process.children(recursive=True))
    for process in doomed:
        if process.pid != os.getpid():
            with contextlib.suppress(psutil.Error):
                process.kill()
    if root is not None and root != os.getpid():
        end_group(root)


def end_group(leader: int) -> bool:
    """Returns whether any of the group was left. It is safe after the leader has been reaped."""
    try:
        os.killpg(leader, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _marked(marks: Collection[ProcessMark], started_after: float) -> Iterator["psutil.Process"]:
    import psutil

    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.create_time() > started_after - _CLOCK_MARGIN:
                variables = process.environ()
                if any(variables.get(mark.variable) == mark.value for mark in marks):
                    yield process
