"""`!COMMAND`: the person's own command, in their own shell. No sandbox applies."""

import asyncio
import codecs
import contextlib
import os
import signal
from pathlib import Path

from rich.console import Console
from rich.segment import Segment, Segments

from lumi_actors.cli.chat.person import Person
from lumi_actors.cli.styles import text
from lumi_actors.engine.foreground import run_in_foreground
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import printable, without_colours

_GRACE_SECONDS = 0.5
_LONGEST_LINE = 10_000
_INTERRUPTED = "Your command was interrupted."


async def run_shell_command(command: str, folder: Path, person: Person, has_terminal: bool) -> None:
    """Cancelling it ends the command, with what it has started."""
    if not command or "\0" in command:
        raise BadUsage("use: !COMMAND, such as !git status")
    words = [os.environ.get("SHELL") or "/bin/sh", "-c", command]
    if has_terminal:
        async with person.lend_terminal():
            status = await run_in_foreground(words, folder)
    else:
        status = await _run_beside_prompt(words, folder, person.console)
    if status == -signal.SIGINT:
        person.console.print(text(_INTERRUPTED, "yellow"))
    elif status:
        person.console.print(text(f"Exit status {status}.", "red"))


async def _run_beside_prompt(words: list[str], folder: Path, console: Console) -> int:
    process = await asyncio.create_subprocess_exec(
        *words,
        cwd=folder,
        stdin=asyncio.subprocess.DEVNULL,  # the prompt keeps the keyboard
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    try:
        assert process.stdout
        await _show_output(process.stdout, console)
        return await process.wait()
    except asyncio.CancelledError:
        console.print(text(_INTERRUPTED, "yellow"))
        await _end(process)
        raise


async def _show_output(output: asyncio.StreamReader, console: Console) -> None:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    unfinished = ""
    while True:
        data = await output.read(16_384)
        *lines, unfinished = (unfinished + decoder.decode(data, final=not data)).split("\n")
        if unfinished and (not data or len(unfinished) > _LONGEST_LINE):
            lines.append(unfinished)
            unfinished = ""
        if lines:
            # Of a progress bar, only its last state.
            last_states = (line.rstrip("\r").rpartition("\r")[2] for line in lines)
            shown = printable(without_colours("\n".join(last_states)))
            console.print(Segments([Segment(f"{shown}\n")]))  # laying out text is too slow here
        if not data:
            return


async def _end(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        try:
            os.killpg(process.pid, signal.SIGINT)
            await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
        except TimeoutError:
            pass
        finally:
            os.killpg(process.pid, signal.SIGKILL)
