"""The time that a checkout spent in the pool, for as long as nobody has looked for edits from then.

It is kept in the two times of an empty file. So it outlasts a crash, and its end is read from the
clock that dates the checkout's files, which lags behind the system's.
"""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path


class IdlePeriod:
    def __init__(self, note: Path) -> None:
        self._note = note

    def end(self, began_at: int) -> None:
        self._note.touch()
        os.utime(self._note, ns=(began_at, began_at))

    @property
    def is_unexamined(self) -> bool:
        return self._note.exists()

    def last_written_in_it(self, folder: Path, files: Iterable[str]) -> list[str]:
        note = self._note.stat()
        found = []
        for path in files:
            with contextlib.suppress(OSError):
                if note.st_mtime_ns < os.lstat(f"{folder}/{path}").st_ctime_ns < note.st_ctime_ns:
                    found.append(path)
        return found

    def forget(self) -> None:
        self._note.unlink()
