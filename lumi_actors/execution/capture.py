"""A command's output in bounded memory: its start and end, with more of it in a bounded file."""

from collections.abc import Sequence
from pathlib import Path

from lumi_actors.messages.text import REDACTED, readable

FILE_BYTES = 10_000_000
_NOTES_BYTES = 1000  # of a page, kept free


class Capture:
    def __init__(self, file: Path | None, secrets: Sequence[str], page: int) -> None:
        self._file = file
        self._end = (page - _NOTES_BYTES) // 2
        self._secrets = [secret.encode() for secret in secrets]
        self._held = b""  # may be the first part of a secret
        self._head = bytearray()
        self._tail = bytearray()
        self._unread = 0
        self._saved = 0

    def add(self, chunk: bytes) -> None:
        data = self._held + chunk
        for secret in self._secrets:
            data = data.replace(secret, REDACTED.encode())
        cut = max(0, len(data) - max(map(len, self._secrets), default=0))
        self._held = data[cut:]
        self._keep(data[:cut])

    def take(self, encoding: str) -> str:
        """What has come since the last call."""
        self._keep(self._held)
        head = bytes(self._head)
        tail = bytes(self._tail)
        missing = self._unread - len(head) - len(tail)
        self._held = b""
        self._head = bytearray()
        self._tail = bytearray()
        self._unread = 0
        if not missing:
            return readable(head + tail, encoding)
        if self._file is None:  # so no part of a line is left, which a censor would not know
            head = head.rpartition(b"\n")[0]
            tail = tail.partition(b"\n")[2]
        gap = f"{missing:,} bytes left out"
        if self._file:
            gap += f"; recall_evidence finds {self._saved:,} in {self._file}"
        return f"{readable(head, encoding)}\n[{gap}]\n{readable(tail, encoding)}"

    def _keep(self, data: bytes) -> None:
        if self._unread + len(data) > 2 * self._end:
            is_first_loss = self._unread <= 2 * self._end
            self._save(bytes(self._head + self._tail) + data if is_first_loss else data)
        self._unread += len(data)
        room = self._end - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -self._end]

    def _save(self, data: bytes) -> None:
        data = data[: FILE_BYTES - self._saved]
        if data and self._file:
            self._file.parent.mkdir(exist_ok=True)
            with self._file.open("ab") as file:
                self._saved += file.write(data)
