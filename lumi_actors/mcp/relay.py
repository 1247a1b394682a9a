"""A process that stands between LUMI and a server on standard input and output.

The SDK reads a line of any length, and cannot stop a server once LUMI has been killed. This
bounds the one, and does the other. It imports little, since each server has one.
"""

import contextlib
import os
import subprocess
import sys
import threading
from functools import partial
from typing import IO, NoReturn

from lumi_actors.runtime.process_tree import ProcessMark, end_group, end_process_tree

MARK = "LUMI_MCP_SERVER"  # a variable that all of a server's processes inherit
READ_ONLY = "LUMI_MCP_READ_ONLY"  # names a workspace that the server may not write
MAX_MESSAGE_BYTES = 32_000_000
TOO_LARGE = f"it sent a message of over {MAX_MESSAGE_BYTES // 1_000_000} MB"
_PARTING_SECONDS = 0.3
_CHUNK_BYTES = 65_536


def command(*words: str) -> list[str]:
    """Python's own variables and the folder are the server's, so the relay ignores them."""
    return [sys.executable, "-E", "-P", "-m", __name__, *words]


def end_server(mark: str) -> None:
    end_process_tree(marks=[ProcessMark(MARK, mark)])


def _relay(words: list[str]) -> NoReturn:
    try:
        server = _start(words)
    except OSError as error:
        sys.exit(f"{words[0]}: {error.strerror}")
    replies = threading.Thread(target=_pass_replies, args=[server.stdout], daemon=True)
    replies.start()
    threading.Thread(target=_pass_requests, args=[server.stdin], daemon=True).start()
    server.wait()
    replies.join(_PARTING_SECONDS)  # a child of the server may be holding the pipe open
    _end()


def _start(words: list[str]) -> subprocess.Popen[bytes]:
    workspace = os.environ.pop(READ_ONLY, None)
    if workspace is None:
        return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    from lumi_actors.mcp.confinement import start_confined

    return start_confined(words, workspace)


def _pass_requests(server: IO[bytes]) -> None:
    with contextlib.suppress(OSError), server:
        for chunk in iter(partial(os.read, 0, _CHUNK_BYTES), b""):
            server.write(chunk)
            server.flush()
    threading.Timer(_PARTING_SECONDS, _end).start()


def _pass_replies(server: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        for line in iter(partial(server.readline, MAX_MESSAGE_BYTES + 1), b""):
            if len(line) > MAX_MESSAGE_BYTES:
                print(f"LUMI stopped it, since {TOO_LARGE}.", file=sys.stderr)
                break
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
    threading.Timer(_PARTING_SECONDS, _end).start()


def _end() -> NoReturn:
    try:
        end_server(os.environ[MARK])
        end_group(os.getpid())  # the SDK made this the leader of a group
    finally:
        os._exit(0)


if __name__ == "__main__":
    _relay(sys.argv[1:])
