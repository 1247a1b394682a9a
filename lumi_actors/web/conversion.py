"""Runs the converter. A hostile file can keep a parser busy for ever, so it gets a process."""

import asyncio
import contextlib
import sys
from asyncio.subprocess import DEVNULL, PIPE

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.text import readable
from lumi_actors.messages.web import DocumentKind

SECONDS = 30

_PROGRAM = (sys.executable, "-P", "-m", "lumi_actors.web.converter")
_slots = asyncio.Semaphore(4)


async def document_text(kind: DocumentKind, data: bytes) -> str:
    return await _converted(data, kind)


async def markdown(html: str, url: str) -> str:
    return await _converted(html.encode(), "html", url)


async def _converted(data: bytes, *words: str) -> str:
    async with _slots:
        process = await asyncio.create_subprocess_exec(
            *_PROGRAM, *words, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
        try:
            output, _ = await asyncio.wait_for(process.communicate(data), SECONDS)
        except TimeoutError:
            raise Refused(f"Its text could not be had in {SECONDS} s.") from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    if process.returncode:
        raise Refused(readable(output) or "It made the parser crash.")
    return readable(output)
