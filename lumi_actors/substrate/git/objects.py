"""The shadow Git repository's objects, read and written in process.

An edit stores a blob and a few trees. Starting Git for each would cost more than a whole turn.
"""

import contextlib
import hashlib
import os
import shutil
import subprocess
import tempfile
import threading
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from lumi_actors.messages.errors import Failed
from lumi_actors.substrate.fs.files import read_file, replace_file
from lumi_actors.substrate.fs.locks import locked
from lumi_actors.substrate.git.isolated import make_repository, start_git

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
PIECE_BYTES = 1 << 20  # a larger file is never whole in memory, unless someone reads it
_PACKED_PIECE_BYTES = 1 << 16  # a read takes this much memory, however small the file


def _framed(kind: str, data: bytes) -> bytes:
    return b"%s %d\0%s" % (kind.encode(), len(data), data)


def blob_id(data: bytes) -> str:
    return _id_of([_framed("blob", data)])


def _id_of(framed: Iterable[bytes]) -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    for piece in framed:
        digest.update(piece)
    return digest.hexdigest()


def _framed_pieces(file: IO[bytes]) -> Iterator[bytes]:
    yield b"blob %d\0" % os.fstat(file.fileno()).st_size
    file.seek(0)
    yield from iter(partial(file.read, PIECE_BYTES), b"")


def _compressed(pieces: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(1)
    yield from map(compressor.compress, pieces)
    yield compressor.flush()


class Objects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.stamps = folder / "stamps"  # which of the workspace's files are stored already
        self._unpacker: subprocess.Popen[bytes] | None = None
        self._unpacking = threading.Lock()
        with locked(folder.with_suffix(".lock")):
            if not (folder / "HEAD").exists():
                make_repository(folder, "[core]\nrepositoryformatversion = 0\nbare = true\n")
        self.write(b"", "tree")

    def write(self, data: bytes, kind: str = "blob") -> str:
        framed = _framed(kind, data)
        name = _id_of([framed])
        if self._read_loose(name) != framed:  # so a damaged copy is mended
            replace_file(self._path(name), zlib.compress(framed, 1))
        return name

    def write_file(self, path: Path | str) -> str:
        """Piece by piece, and from a copy, since the file may change between two passes."""
        with open(path, "rb") as file, tempfile.TemporaryFile(dir=self.folder) as copy:
            shutil.copyfileobj(file, copy)
            copy.flush()
            name = _id_of(_framed_pieces(copy))
            if _id_of(self._loose_pieces(name)) != name:
                replace_file(self._path(name), _compressed(_framed_pieces(copy)))
        return name

    def pieces(self, name: str) -> Iterator[bytes]:
        """As `read`, but a damaged object is known only after its last piece."""
        digest = hashlib.sha1(usedforsecurity=False)
        for number, piece in enumerate(self._stored_pieces(name)):
            digest.update(piece)
            yield piece if number else piece.partition(b"\0")[2]
        if digest.hexdigest() != name:
            raise self._damaged(name)

    def start_of(self, name: str, length: int) -> bytes:
        start = bytearray()
        for piece in self.pieces(name):
            start += piece[: length - len(start)]
            if len(start) == length:
                break
        return bytes(start)

    def holds_any(self, name: str, words: Iterable[bytes]) -> bool:
        wanted = list(words)
        overlap = max(map(len, wanted), default=0)
        text = b""
        for piece in self.pieces(name) if wanted else ():
            text = text[-overlap:] + piece
            if any(word in text for word in wanted):
                return True
        return False

    def read(self, name: str) -> bytes:
        """Never returns other bytes than were written."""
        framed = self._read_loose(name) or self._read_packed(name)
        if _id_of([framed]) != name:
            raise self._damaged(name)
        return framed.partition(b"\0")[2]

    def has_loose(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def close(self) -> None:
        if self._unpacker:
            self._unpacker.communicate()
            self._unpacker = None

    def unpin(self, ref: str) -> None:
        (self.folder / f"refs/lumi/{ref}").unlink(missing_ok=True)

    def pin(self, ref: str, name: str) -> None:
        """Keeps an object, and all that it holds, from being collected."""
        path = f"{self.folder}/refs/lumi/{ref}"
        content = f"{name}\n".encode()
        try:
            descriptor = os.open(path, os.O_WRONLY)  # ext4 would flush one that replaces another
        except FileNotFoundError:
            replace_file(path, content)
            return
        try:
            os.write(descriptor, content)
        finally:
            os.close(descriptor)

    def _damaged(self, name: str) -> Failed:
        self.stamps.unlink(missing_ok=True)  # the next snapshot stores every file anew
        return Failed(f"The saved object {name} in {self.folder} is missing or damaged.")

    def _stored_pieces(self, name: str) -> Iterator[bytes]:
        """With its header in the first. One that a clean-up has packed comes whole."""
        loose = self._loose_pieces(name)
        return chain([next(loose, b"") or self._read_packed(name)], loose)

    def _loose_pieces(self, name: str) -> Iterator[bytes]:
        unpacker = zlib.decompressobj()
        with contextlib.suppress(FileNotFoundError, zlib.error):
            descriptor = os.open(self._path(name), os.O_RDONLY)
            try:
                while not unpacker.eof:
                    packed = unpacker.unconsumed_tail or os.read(descriptor, _PACKED_PIECE_BYTES)
                    piece = unpacker.decompress(packed, PIECE_BYTES)
                    if not (packed or piece):
                        return
                    yield piece
            finally:
                os.close(descriptor)

    def _read_loose(self, name: str) -> bytes:
        try:
            return zlib.decompress(read_file(self._path(name)))
        except (FileNotFoundError, zlib.error):
            return b""

    def _read_packed(self, name: str) -> bytes:
        with self._unpacking, contextlib.suppress(OSError, ValueError):
            self._unpacker = self._unpacker or start_git("cat-file", "--batch", cwd=self.folder)
            assert self._unpacker.stdin and self._unpacker.stdout
            self._unpacker.stdin.write(f"{name}\n".encode())
            self._unpacker.stdin.flush()
            _, kind, size = self._unpacker.stdout.readline().decode().split()
            return _framed(kind, self._unpacker.stdout.read(int(size) + 1)[:-1])
        return b""

    def _path(self, name: str) -> str:
        return f"{self.folder}/objects/{name[:2]}/{name[2:]}"  # a Path costs more than the read
