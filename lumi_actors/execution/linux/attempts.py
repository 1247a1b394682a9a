"""The system calls that change a file, and what one of them is about to do."""

import contextlib
import ctypes
import os
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from lumi_actors.execution.linux.system_calls import machine

Kind = Literal["write", "move", "attributes", "connect"]

WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_WORKING_FOLDER = -100  # AT_FDCWD
_ONLY_TO_NAME = 0o10000000  # O_PATH
_NO_REPLACE = 1  # RENAME_NOREPLACE
_MAX_PATH_BYTES = 4096
_MAX_ADDRESS_BYTES = 110


@dataclass(frozen=True)
class AttemptedChange:
    kind: Kind
    path: Path  # with no links
    only_if_absent: bool = False  # the call fails if something is there


class PathArgument(NamedTuple):
    """Positions among a call's arguments."""

    path: int
    folder: int | None = None  # the descriptor that a relative path starts from


@dataclass(frozen=True)
class SystemCall:
    name: str
    x86_64: int
    aarch64: int | None
    kind: Kind
    paths: tuple[PathArgument, ...] = ()
    follows_link: bool = False
    flags: int | None = None  # the position of the flags that say whether it writes

    @property
    def number(self) -> int | None:
        return self.x86_64 if machine() == "x86_64" else self.aarch64


_FIRST = PathArgument(0)
_SECOND = PathArgument(1)
_FIRST_AT = PathArgument(1, folder=0)
_SECOND_AT = PathArgument(3, folder=2)

CALLS = (
    SystemCall("open", 2, None, "write", (_FIRST,), follows_link=True, flags=1),
    SystemCall("openat", 257, 56, "write", (_FIRST_AT,), follows_link=True, flags=2),
    SystemCall("openat2", 437, 437, "write", (_FIRST_AT,), follows_link=True),
    SystemCall("creat", 85, None, "write", (_FIRST,), follows_link=True),
    SystemCall("truncate", 76, 45, "write", (_FIRST,), follows_link=True),
    SystemCall("unlink", 87, None, "write", (_FIRST,)),
    SystemCall("unlinkat", 263, 35, "write", (_FIRST_AT,)),
    SystemCall("mkdir", 83, None, "write", (_FIRST,)),
    SystemCall("mkdirat", 258, 34, "write", (_FIRST_AT,)),
    SystemCall("rmdir", 84, None, "write", (_FIRST,)),
    SystemCall("mknodat", 259, 33, "write", (_FIRST_AT,)),
    SystemCall("link", 86, None, "write", (_FIRST, _SECOND)),
    SystemCall("linkat", 265, 37, "write", (_FIRST_AT, _SECOND_AT)),
    SystemCall("symlink", 88, None, "write", (_SECOND,)),
    SystemCall("symlinkat", 266, 36, "write", (PathArgument(2, folder=1),)),
    SystemCall("rename", 82, None, "move", (_FIRST, _SECOND)),
    SystemCall("renameat", 264, 38, "move", (_FIRST_AT, _SECOND_AT)),
    SystemCall("renameat2", 316, 276, "move", (_FIRST_AT, _SECOND_AT)),
    SystemCall("chmod", 90, None, "attributes", (_FIRST,), follows_link=True),
    SystemCall("fchmodat", 268, 53, "attributes", (_FIRST_AT,), follows_link=True),
    SystemCall("fchmodat2", 452, 452, "attributes", (_FIRST_AT,), follows_link=True),
    SystemCall("chown", 92, None, "attributes", (_FIRST,), follows_link=True),
    SystemCall("lchown", 94, None, "attributes", (_FIRST,)),
    SystemCall("fchownat", 260, 54, "attributes", (_FIRST_AT,)),
    SystemCall("utimensat", 280, 88, "attributes", (_FIRST_AT,)),
    SystemCall("connect", 42, 203, "connect"),
)


def attempts_of(process: int, call: SystemCall, arguments: list[int]) -> list[AttemptedChange]:
    """Raises PermissionError if the process's memory may not be read."""
    memory = os.open(f"/proc/{process}/mem", os.O_RDONLY)
    try:
        # A bad address or descriptor fails the call itself.
        with contextlib.suppress(OSError, OverflowError):
            return _read(memory, process, call, arguments)
        return []
    finally:
        os.close(memory)


def _read(
    memory: int, process: int, call: SystemCall, arguments: list[int]
) -> list[AttemptedChange]:
    if call.kind == "connect":
        address = os.pread(memory, min(arguments[2], _MAX_ADDRESS_BYTES), arguments[1])
        is_local = int.from_bytes(address[:2], sys.byteorder) == socket.AF_UNIX
        name = _text(address[2:]) if is_local else ""
        return (
            [
                AttemptedChange(
                    "connect", _resolved(process, _WORKING_FOLDER, name, follows_link=True)
                )
            ]
            if name
            else []
        )
    if call.name == "openat2":
        flags = int.from_bytes(os.pread(memory, 8, arguments[2]), sys.byteorder)
        if not flags & WRITING_FLAGS:
            return []
    attempts = []
    for argument in call.paths:
        pointer = arguments[argument.path]
        name = _text(os.pread(memory, _MAX_PATH_BYTES, pointer)) if pointer else ""
        folder = _WORKING_FOLDER
        if argument.folder is not None:
            folder = ctypes.c_int(arguments[argument.folder]).value
        path = _resolved(process, folder, name, call.follows_link)
        is_new_name = call.name == "renameat2" and argument == _SECOND_AT
        only_if_absent = is_new_name and bool(arguments[4] & _NO_REPLACE)
        attempts.append(AttemptedChange(call.kind, path, only_if_absent))
    return attempts


def _text(data: bytes) -> str:
    return os.fsdecode(data.partition(b"\0")[0])


def _resolved(process: int, folder: int, name: str, follows_link: bool) -> Path:
    # Followed from here, these would lead to LUMI's own descriptors.
    for own in ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/", "/proc/thread-self/"):
        if name.startswith(own):
            is_descriptor = "/fd/" in name
            theirs = f"/proc/{process}/fd/{name.partition('/fd/')[2]}"
            return Path(os.path.realpath(theirs) if is_descriptor else name)
    if not os.path.isabs(name):
        start = "cwd" if folder == _WORKING_FOLDER else f"fd/{folder}"
        name = os.path.join(os.readlink(f"/proc/{process}/{start}"), name)
    path = Path(name)
    if follows_link or path.name == "..":
        return Path(os.path.realpath(name))
    return Path(_real_folder(path.parent), path.name)


def _real_folder(folder: Path) -> str:
    """The kernel walks the path once, where `realpath` would walk it again for each level."""
    try:
        descriptor = os.open(folder, _ONLY_TO_NAME | os.O_DIRECTORY)
    except OSError:
        return os.path.realpath(folder)
    try:
        return os.readlink(f"/proc/self/fd/{descriptor}")
    finally:
        os.close(descriptor)
