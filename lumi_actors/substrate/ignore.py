"""`.dietcodeignore`: paths that a model may not read, write or search."""

import os
import re
import stat
import sys
import unicodedata
from pathlib import Path

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.patterns import is_valid, matcher
from lumi_actors.messages.text import UNREADABLE, readable
from lumi_actors.substrate.disk import parents

NAME, CLINES = ".dietcodeignore", ".clineignore"
_INCLUDE = re.compile(r"!include\s+(?:\./)?/*(.+)")


def _folded(text: str) -> str:
    text = unicodedata.normalize("NFC", text)  # an accent has two spellings
    return text.lower() if sys.platform == "darwin" else text  # whose disks ignore letter case


def ignore_file(workspace: Path) -> str:
    has_ours, has_clines = (os.path.lexists(f"{workspace}/{name}") for name in (NAME, CLINES))
    return CLINES if has_clines and not has_ours else NAME


class IgnoreRules:
    """The rules as they are on disk now. A faulty rule is an error, never a gap."""

    def __init__(self, workspace: Path) -> None:
        patterns, sources = [], [NAME, CLINES]
        for line in _lines(workspace / ignore_file(workspace)):
            if included := _INCLUDE.fullmatch(line):
                sources.append(included[1])
                patterns += _lines(workspace / sources[-1])
            else:
                patterns.append(line)
        # The rules hide themselves, so that a model cannot loosen them.
        patterns += [f"/{source}" for source in sources]
        self.patterns = tuple(map(_folded, patterns))

    def hide(self, path: str, folder: bool = False) -> bool:
        """As in Git, no exception reaches inside a folder that is hidden whole."""
        forms = [*(f"{parent}/" for parent in parents(path)), f"{path}/" if folder else path]
        rules = matcher(self.patterns)
        return bool(path) and any(rules.match_file(_folded(form)) for form in forms)


def _lines(file: Path) -> list[str]:
    try:
        if not stat.S_ISREG(file.stat().st_mode):  # a link to a device would be read for ever
            raise BadUsage(f"{file.name or file} is not a file")
        lines = [line.strip() for line in readable(file.read_bytes()).splitlines()]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise BadUsage(f"{file.name} cannot be read: {error.strerror}") from None
    for number, line in enumerate(lines, 1):
        if UNREADABLE in line and not line.startswith("#"):
            raise BadUsage(f"{file.name}, line {number}: it is not UTF-8; save the file as UTF-8")
        if not is_valid(line):
            raise BadUsage(f"{file.name}, line {number}: {line!r} is not a valid pattern")
    return lines
