"""A seccomp filter, and the answers to the calls that it holds up. See seccomp_unotify(2)."""

import contextlib
import ctypes
import errno
import fcntl
import os
import select
import socket
import struct
from collections.abc import Callable, Iterable

from lumi_actors.execution.linux.attempts import WRITING_FLAGS, SystemCall
from lumi_actors.execution.linux.system_calls import call, give_up_privileges, machine

_ARCHITECTURE = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_SECCOMP = {"x86_64": 317, "aarch64": 277}
_SOCKET = {"x86_64": 41, "aarch64": 198}
_IO_URING_SETUP = 425
_X32_CALL = 0x40000000
_NETLINK = 16

_SET_FILTER = 1
_KEEP_SPEED = 4  # or some kernels turn speculation off
_WITH_LISTENER = 8
_IGNORE_SIGNALS_WHILE_HELD = 32  # from Linux 5.19

_LOAD = 0x20
_IF_EQUAL = 0x15
_IF_ANY_BIT = 0x45
_RETURN = 0x06
_NUMBER_AT = 0
_ARCHITECTURE_AT = 4
_ARGUMENTS_AT = 16
_ALLOW = 0x7FFF0000
_HOLD = 0x7FC00000
_FAIL = 0x00050000

_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_SET_FLAGS = 0x40082104
_WAKE_ON_THIS_CORE = 1  # from Linux 6.6
_GO_ON = 1
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")
_RESPONSE = struct.Struct("=QqiI")

Judge = Callable[[int, int, list[int]], bool]  # of a process, a call's number and its arguments


def cut_network_of_this_thread() -> None:
    local_only = [
        _step(_LOAD, _ARGUMENTS_AT),
        _step(_IF_EQUAL, socket.AF_UNIX, if_so=2),
        _step(_IF_EQUAL, _NETLINK, if_so=1),
        _step(_RETURN, _FAIL | errno.ENETUNREACH),
        _step(_RETURN, _ALLOW),
    ]
    _install(_for_call(_SOCKET[_machine()], local_only), _FAIL | errno.ENOSYS, 0)


def hold_calls_of_this_thread(calls: Iterable[SystemCall]) -> int:
    """Returns the descriptor on which they are answered."""
    steps = []
    for each in calls:
        hold = [_step(_RETURN, _HOLD)]
        if each.flags is not None:
            hold = [
                _step(_LOAD, _ARGUMENTS_AT + 8 * each.flags),
                _step(_IF_ANY_BIT, WRITING_FLAGS, if_not=1),
                _step(_RETURN, _HOLD),
                _step(_RETURN, _ALLOW),
            ]
        if each.number is not None:
            steps += _for_call(each.number, hold)
    # On an older kernel a signal would make a held call fail, which programs do not expect.
    return _install(steps, _ALLOW, _WITH_LISTENER | _IGNORE_SIGNALS_WHILE_HELD)


def answer_calls(listener: int, allows: Judge) -> None:
    """Returns when the last process under the filter has ended."""
    with contextlib.suppress(OSError):
        fcntl.ioctl(listener, _SET_FLAGS, _WAKE_ON_THIS_CORE)
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    try:
        while waiting.poll()[0][1] & select.POLLIN:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError, InterruptedError):
                _answer_one(listener, allows)  # the caller may be killed at any moment
    finally:
        os.close(listener)


def _answer_one(listener: int, allows: Judge) -> None:
    notification = bytearray(_NOTIFICATION.size)
    fcntl.ioctl(listener, _RECEIVE, notification)
    key, process, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
    response = _RESPONSE.pack(key, 0, -errno.EACCES, 0)
    try:
        if allows(process, number, arguments):
            response = _RESPONSE.pack(key, 0, 0, _GO_ON)
    finally:
        fcntl.ioctl(listener, _SEND, response)


def _install(steps: list[bytes], if_foreign: int, flags: int) -> int:
    """A 32-bit program numbers its calls otherwise, and io_uring would get round any filter."""
    program = b"".join(
        [
            _step(_LOAD, _ARCHITECTURE_AT),
            _step(_IF_EQUAL, _ARCHITECTURE[_machine()], if_not=2),
            _step(_LOAD, _NUMBER_AT),
            _step(_IF_ANY_BIT, _X32_CALL, if_not=1),
            _step(_RETURN, if_foreign),
            *_for_call(_IO_URING_SETUP, [_step(_RETURN, _FAIL | errno.ENOSYS)]),
            *steps,
            _step(_RETURN, _ALLOW),
        ]
    )
    memory = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(memory))
    arguments = (_SECCOMP[_machine()], _SET_FILTER, flags | _KEEP_SPEED, header)
    try:
        return call(*arguments)
    except PermissionError:  # only the superuser can keep `sudo` and the like
        give_up_privileges()
        return call(*arguments)


def _for_call(number: int, steps: list[bytes]) -> list[bytes]:
    return [_step(_IF_EQUAL, number, if_not=len(steps)), *steps]


def _step(operation: int, operand: int, if_so: int = 0, if_not: int = 0) -> bytes:
    """One instruction of classic BPF. A jump counts the steps that it skips."""
    return struct.pack("=HBBI", operation, if_so, if_not, operand)


def _machine() -> str:
    name = machine()
    if name is None:
        raise OSError(errno.ENOSYS, "seccomp is not supported on this system")
    return name
