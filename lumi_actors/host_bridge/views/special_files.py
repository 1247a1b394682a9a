"""Pipes, sockets and devices, which can keep a reader waiting for ever."""

import stat
from pathlib import Path

from lumi_actors.messages.errors import Refused
from lumi_actors.substrate.fs import disk

_KINDS = {
    stat.S_IFIFO: "a named pipe",
    stat.S_IFSOCK: "a socket",
    stat.S_IFCHR: "a device",
    stat.S_IFBLK: "a device",
}


def refuse_special_file(given: str, place: Path | None) -> None:
    status = disk.status(place) if place else None
    kind = _KINDS.get(stat.S_IFMT(status.st_mode)) if status else None
    if kind:
        raise Refused(f"{given} is {kind}. File tools take only ordinary files and folders.")
