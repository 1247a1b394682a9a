"""Standard input that goes with a prompt: `cat log | lumi-swarm run "Explain"`.

A silent pipe may come from a slow command, or from a caller that left it open and will never
write. So LUMI waits long only while it can see a command that writes to the pipe.
"""

import contextlib
import os
import re
import select
import stat
import sys
import time

from msgspec.structs import replace

from lumi_actors.cli.display import write_aside
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.jobs import Job
from lumi_actors.messages.markdown import fenced
from lumi_actors.messages.markup import with_fence_closed
from lumi_actors.messages.text import counted, readable, without_colours

HEAD_BYTES = 30_000
TAIL_BYTES = 70_000  # a log's verdict is at its end
MAX_READ_BYTES = 1_000_000_000
FIRST_BYTE_SECONDS = 0.5
QUIET_SECONDS = 3
MAX_WAIT_SECONDS = 600
_STDIN = 0
_STARTED_TOGETHER_SECONDS = 2


class _Ends:
    """The start and the end of a stream of any length."""

    def __init__(self) -> None:
        self.size = 0
        self._head = b""
        self._tail = b""

    def add(self, data: bytes) -> None:
        self.size += len(data)
        room = HEAD_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-TAIL_BYTES:]

    @property
    def left_out(self) -> int:
        return self.size - len(self._head) - len(self._tail)

    @property
    def text(self) -> str:
        gap = f"\n[{self.left_out:,} bytes left out]\n" if self.left_out else ""
        return readable(self._head + gap.encode() + self._tail)


def is_piped() -> bool:
    """Whether standard input is a pipe, or a file that nobody else is in the middle of."""
    mode = os.fstat(_STDIN).st_mode
    if stat.S_ISREG(mode):  # in `while read …; done < list`, the rest is the loop's
        return os.lseek(_STDIN, 0, os.SEEK_CUR) == 0
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def read_piped_input() -> str:
    """Says on standard error what it did. The text is empty if there is nothing to attach."""
    ends = _Ends()
    if stat.S_ISREG(os.fstat(_STDIN).st_mode):
        _read_file(ends)
        has_ended = True
    else:
        has_ended = _read_pipe(ends)
    text = re.sub("\r+\n", "\n", without_colours(ends.text))
    if "\0" in text:
        raise BadUsage("standard input is not text; to leave it out, add < /dev/null")
    if not text.strip():
        state = "is empty" if has_ended else "is open but silent"
        write_aside(f"Standard input {state}, so nothing is attached.")
        return ""
    said = f"Attached standard input: {counted(ends.size, 'byte')}"
    if ends.left_out:
        said += f", of which the first {HEAD_BYTES:,} and the last {TAIL_BYTES:,} are kept"
    write_aside(f"{said}." if has_ended else f"{said}. It is still open; the rest is not read.")
    return text


def with_piped_input(work: str | Job, piped: str) -> str | Job:
    """Of a job, every lane gets it."""
    if not piped:
        return work
    if isinstance(work, str):
        return _after_prompt(work, piped)
    lanes = (replace(lane, prompt=_after_prompt(lane.prompt, piped)) for lane in work.lanes)
    return replace(work, lanes=tuple(lanes))


def _after_prompt(prompt: str, piped: str) -> str:
    """The fence keeps its words from acting as commands or mentions."""
    return f"{with_fence_closed(prompt)}\n\nFrom standard input:\n{fenced(piped)}"


def _read_file(ends: _Ends) -> None:
    ends.add(os.read(_STDIN, HEAD_BYTES))
    middle = os.fstat(_STDIN).st_size - HEAD_BYTES - TAIL_BYTES
    if middle > 0:
        os.lseek(_STDIN, middle, os.SEEK_CUR)
        ends.size += middle
    ends.add(os.read(_STDIN, TAIL_BYTES))


def _read_pipe(ends: _Ends) -> bool:
    """Returns whether it came to its end."""
    began = time.monotonic()
    has_said_why = False
    while time.monotonic() - began < MAX_WAIT_SECONDS and ends.size < MAX_READ_BYTES:
        if _is_readable(QUIET_SECONDS if ends.size else FIRST_BYTE_SECONDS):
            data = os.read(_STDIN, 1 << 20)
            if not data:
                return True
            ends.add(data)
        elif not _has_writing_command() and not _is_readable(0):  # it may just have ended
            return False
        if not has_said_why and time.monotonic() - began > QUIET_SECONDS:
            minutes = MAX_WAIT_SECONDS // 60
            write_aside(f"Waiting for standard input to end, for {minutes} minutes at most.")
            has_said_why = True
    return False


def _is_readable(seconds: float) -> bool:
    return bool(select.select([_STDIN], [], [], seconds)[0])


def _has_writing_command() -> bool:
    """Whether a process other than our callers has the pipe as its output."""
    import psutil  # most runs never wait

    own = psutil.Process()
    callers = {own.pid, *(parent.pid for parent in own.parents())}
    for pid in set(psutil.pids()) - callers:
        with contextlib.suppress(OSError, psutil.Error):
            if sys.platform == "linux":
                is_writer = os.readlink(f"/proc/{pid}/fd/1") == os.readlink("/proc/self/fd/0")
            else:  # its files cannot be seen, but a shell starts a pipeline all at once
                other = psutil.Process(pid)
                apart = abs(other.create_time() - own.create_time())
                is_beside = other.ppid() == own.ppid() and os.getpgid(pid) == os.getpgrp()
                is_writer = is_beside and apart < _STARTED_TOGETHER_SECONDS
            if is_writer:
                return True
    return False
