"""A Landlock ruleset. See landlock(7), and linux/landlock.h for the numbers."""

import contextlib
import enum
import os
import stat
import struct
from pathlib import Path

from lumi_actors.execution.linux.system_calls import call, give_up_privileges

_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_ASK_FOR_VERSION = 1
_PATH_BENEATH = 1
_O_PATH = 0o10000000
_SCOPE_SOCKETS_AND_SIGNALS = 0b11
_FIRST_WITH_SCOPES = 6
_FIRST_WITH_CONNECT = 9


class Access(enum.IntFlag):
    WRITE_FILE = 1 << 1
    READ_FILE = 1 << 2
    CHANGE_FOLDER = 0b11_1111_1111 << 4  # remove, make and move entries of every type
    TRUNCATE = 1 << 14
    CONNECT = 1 << 16  # to a socket that has a path
    WRITE = WRITE_FILE | CHANGE_FOLDER | TRUNCATE | CONNECT


def version() -> int:
    return call(_CREATE_RULESET, None, 0, _ASK_FOR_VERSION)


class Ruleset:
    """Denies reading and writing files, except where it is allowed."""

    def __init__(self, is_scoped: bool) -> None:
        """`is_scoped` keeps it from signalling other processes and from their abstract sockets."""
        self._handled = Access.READ_FILE | Access.WRITE
        if version() < _FIRST_WITH_CONNECT:
            self._handled &= ~Access.CONNECT
        has_scopes = is_scoped and version() >= _FIRST_WITH_SCOPES
        scopes = _SCOPE_SOCKETS_AND_SIGNALS if has_scopes else 0
        attributes = struct.pack("=QQQ", self._handled, 0, scopes)
        self._descriptor = call(_CREATE_RULESET, attributes, len(attributes), 0)

    def allow(self, path: Path, access: Access) -> None:
        """A link gets no rule: what it leads to is judged where that lies."""
        with contextlib.suppress(OSError):  # what cannot be opened stays denied
            descriptor = os.open(path, _O_PATH | os.O_NOFOLLOW)
            try:
                self._add(descriptor, access & self._handled)
            finally:
                os.close(descriptor)

    def restrict_this_thread(self) -> None:
        give_up_privileges()
        call(_RESTRICT_SELF, self._descriptor, 0)

    def close(self) -> None:
        os.close(self._descriptor)

    def _add(self, descriptor: int, access: Access) -> None:
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISDIR(mode):
            access &= ~Access.CHANGE_FOLDER
        if not stat.S_ISLNK(mode):
            rule = struct.pack("=Qi", access, descriptor)
            call(_ADD_RULE, self._descriptor, _PATH_BENEATH, rule, 0)
