"""Running the person's own command on their terminal, as a shell would."""

import asyncio
import contextlib
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path

from lumi_actors.runtime.process_tree import end_process_tree

_FROM_THE_TERMINAL = (signal.SIGINT, signal.SIGQUIT, signal.SIGWINCH)


async def run_in_foreground(words: Sequence[str], folder: Path) -> int:
    """It shares our process group, so Ctrl-Z stops both. Cancelling it ends the command."""
    process = await asyncio.create_subprocess_exec(*words, cwd=folder)
    try:
        with _signals_left_to_command():
            return await process.wait()
    except asyncio.CancelledError:
        end_process_tree(process.pid)
        await process.wait()
        raise


@contextlib.contextmanager
def _signals_left_to_command() -> Iterator[None]:
    """Only once it has started, or it would ignore them too."""
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in _FROM_THE_TERMINAL}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
