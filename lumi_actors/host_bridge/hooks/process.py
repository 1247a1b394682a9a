"""One run of one hook's program."""

import asyncio
import os
import tempfile
import time
from typing import IO

from lumi_actors.execution.command import SHELL
from lumi_actors.execution.sandbox import Launch, Process
from lumi_actors.execution.site import Site
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.text import one_line, readable
from lumi_actors.runtime.process_tree import end_process_tree

MAX_OUTPUT_BYTES = 1 << 20
_LOOK_SECONDS = 0.05
_COMPLAINT_BYTES = 500


async def run(program: str, site: Site, env: dict[str, str], given: bytes, seconds: float) -> str:
    """Returns what it printed. Files stand in for pipes, which a child could hold open."""
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(given)
        stdin.seek(0)
        launch = Launch(
            words=[SHELL, "-c", 'exec "$0"', program],
            folder=site.folder,
            variables=env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
        )
        process = site.start(launch)
        code = await _ended(process, seconds, stdout, stderr)
        if code:
            stderr.seek(max(0, _size(stderr) - _COMPLAINT_BYTES))
            said = one_line(readable(stderr.read()), _COMPLAINT_BYTES)
            raise Refused(f"it ended with status {code}{f' ({said})' if said else ''}")
        stdout.seek(0)
        return readable(stdout.read(MAX_OUTPUT_BYTES))


async def _ended(process: Process, seconds: float, *outputs: IO[bytes]) -> int:
    waiting = asyncio.create_task(asyncio.to_thread(process.wait))
    deadline = time.time() + seconds
    try:
        while not waiting.done():
            if time.time() > deadline:
                raise Refused(f"it took more than {seconds:g} s")
            await asyncio.wait([waiting], timeout=_LOOK_SECONDS)
            if sum(map(_size, outputs)) > MAX_OUTPUT_BYTES:
                raise Refused("it printed more than 1 MB")
        return waiting.result()
    except BaseException:
        end_process_tree(process.pid)
        raise


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
