"""`.dietcodeignore`: paths that a model may not read, write or search."""

import sys
from pathlib import Path

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.patterns import matcher, validate
from lumi_actors.messages.text import readable

NAME = ".dietcodeignore"
_INCLUDE = "!include "


def _folded(text: str) -> str:
    return text.lower() if sys.platform == "darwin" else text  # whose disks ignore letter case


class IgnoreRules:
    """The rules as they are on disk now. A faulty rule is an error, never a gap."""

    def __init__(self, workspace: Path) -> None:
        patterns, sources = [], [NAME]
        for line in _lines(workspace / NAME):
            if line.startswith(_INCLUDE):
                sources.append(line.removeprefix(_INCLUDE).strip().removeprefix("./").lstrip("/"))
                patterns += _lines(workspace / sources[-1])
            else:
                patterns.append(line)
        # The rules hide themselves, so that a model cannot loosen them.
        patterns += [f"/{source}" for source in sources]
        self._rules = matcher(tuple(map(_folded, patterns)))

    def hide(self, path: str, folder: bool = False) -> bool:
        return bool(path) and self._rules.match_file(_folded(path) + "/" * folder)


def _lines(file: Path) -> list[str]:
    try:
        lines = [line.strip() for line in readable(file.read_bytes()).splitlines()]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise BadUsage(f"{file.name} cannot be read: {error.strerror}") from None
    for number, line in enumerate(lines, 1):
        try:
            if "\N{REPLACEMENT CHARACTER}" in line and not line.startswith("#"):
                raise BadUsage("it is not UTF-8; save the file as UTF-8")
            validate(line)
        except BadUsage as error:
            raise BadUsage(f"{file.name}, line {number}: {error}") from None
    return lines
