"""What a command says, with the project's scripts that it names."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from lumi_actors.messages.text import readable
from lumi_actors.substrate.fs import disk

_WORD = re.compile(r"[\w./+@*?-]+")
_MAX_WORDS = 100
_MAX_SCRIPT_BYTES = 100_000
_SCRIPT_SUFFIXES = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".rb", ".pl")


def words_of(command: str) -> list[str]:
    """Those that may be paths or patterns."""
    return _WORD.findall(command)


def script_lines(folder: Path, command: str) -> Iterator[str]:
    """Of the scripts in this folder that the command names, less their comments."""
    for word in words_of(command)[:_MAX_WORDS]:
        text = _text(folder, os.path.normpath(word))
        if word.endswith(_SCRIPT_SUFFIXES) or text.startswith("#!"):
            yield from (line for line in text.splitlines() if not line.lstrip().startswith("#"))


def _text(folder: Path, path: str) -> str:
    if path.startswith(("/", "..")):
        return ""
    file = folder / path
    with contextlib.suppress(OSError):
        if not disk.obstacle(folder, path) and not file.is_symlink() and file.is_file():
            with file.open("rb") as stream:
                return readable(stream.read(_MAX_SCRIPT_BYTES))
    return ""
