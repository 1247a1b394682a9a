"""Reading, replacing and removing LUMI's own files.

These use descriptors, since `open` makes twice the system calls, and each lets other threads in.
"""

import os
from collections.abc import Iterator
from pathlib import Path

Content = bytes | Iterator[bytes]  # whole, or in pieces

_LIFTED_BYTES = 400  # a folder this far down is moved up, since the system limits a path's length
_SMALL_BYTES = 1 << 16  # a read takes this much memory, however small the file


def read_file(path: Path | str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        start = os.read(descriptor, _SMALL_BYTES)
        if len(start) < _SMALL_BYTES and not os.read(descriptor, 1):
            return start
        with open(descriptor, "rb", 0, closefd=False) as file:
            file.seek(0)
            return file.readall()
    finally:
        os.close(descriptor)


def create_empty(path: Path | str, mode: int) -> int:
    """Returns its descriptor. It fails if anything is there."""
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)


def write_content(descriptor: int, data: Content) -> None:
    for piece in [data] if isinstance(data, bytes) else data:
        rest = memoryview(piece)
        while rest:
            rest = rest[os.write(descriptor, rest) :]


def replace_file(path: Path | str, data: Content, mode: int = 0o666, durable: bool = False) -> None:
    """No reader ever sees a part of it. A durable one also survives a loss of power."""
    folder = os.path.dirname(path) or "."
    draft = f"{folder}/.{os.urandom(8).hex()}.tmp"
    try:
        descriptor = create_empty(draft, mode)
    except (FileNotFoundError, NotADirectoryError):
        os.makedirs(folder, exist_ok=True)
        descriptor = create_empty(draft, mode)
    try:
        try:
            write_content(descriptor, data)
            if durable:
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
        os.replace(draft, path)
        if durable:
            sync_folder(folder)
    except OSError:
        Path(draft).unlink(missing_ok=True)
        raise


def sync_folder(folder: Path | str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    """For LUMI's own folders, whatever permissions and however many levels a command has left."""
    if os.path.isdir(path) and not os.path.islink(path):
        _remove_folder(path)
    elif os.path.lexists(path):
        path.unlink()


def _remove_folder(top: Path) -> None:
    found = []  # each before those inside it
    ahead = [str(top)]
    while ahead:
        folder = ahead.pop()
        os.chmod(folder, 0o700)
        if len(os.fsencode(folder)) > len(bytes(top)) + _LIFTED_BYTES:
            lifted = f"{top}/{os.urandom(8).hex()}"
            os.rename(folder, lifted)
            folder = lifted
        found.append(folder)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                ahead.append(entry.path)
            else:
                os.unlink(entry.path)
    for folder in reversed(found):
        os.rmdir(folder)
