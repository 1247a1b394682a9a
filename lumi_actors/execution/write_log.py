"""Who has written which files of the workspace: a task's commands, or the person in the editor.

It lies on disk, so that it outlasts a crash and other processes can add to it.
"""

import contextlib
import json
import os
import shutil
import stat
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from lumi_actors.execution.finished_writes import QUIET_SECONDS, FinishedWrites
from lumi_actors.execution.linux.attempts import AttemptedChange
from lumi_actors.execution.unreported_writes import UnreportedWrites
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.files import remove
from lumi_actors.substrate.fs.generated import is_generated
from lumi_actors.substrate.fs.locks import locked

MAX_COPY_BYTES = 10_000_000
_CLOCK_MARGIN = 2_000_000_000  # nanoseconds; some disks keep whole seconds
# Asked to by a command, these write files from outside its processes.
_DAEMONS = ("docker", "podman", "containerd", "tmux", "screen", "lxd", "incus", "systemd/private")

Kind = Literal[
    "began",  # a command is about to run
    "watched",  # likewise, and all its writes will be noted
    "unwatched",  # a command may write unseen
    "wrote",
    "moved",  # to or from this path, with all below it
    "kept",  # as it was when the command began to write unseen
    "left",  # the command has written it and closed it
    "returning",  # the command is about to change a file that it had left
    "saving",  # the person is about to save it in the editor
    "saved",
]


class WriteRecord(NamedTuple):
    kind: Kind
    path: str = ""
    # The file at that moment, by its name among the copies. There is no copy of a missing file.
    copy: str | None = None


class WriteLog:
    def __init__(self, workspace: Path, task_folder: Path) -> None:
        self.workspace = workspace
        self.task_folder = task_folder
        self.copies = task_folder / "writes"
        self._file = self.copies / "log"

    @property
    def is_empty(self) -> bool:
        return not self._file.exists()

    def note(self, kind: Kind) -> None:
        with self.held(), self.open() as file:
            self.append(file, kind)

    def note_save(self, kind: Literal["saving", "saved"], path: str) -> None:
        """It matters only while commands run."""
        if not self.is_empty:
            with self.held(), self.open() as file:
                self.append(file, kind, path, copy_up_to=MAX_COPY_BYTES)

    @contextlib.contextmanager
    def taken(self) -> Iterator[list[WriteRecord]]:
        """Commands that write wait meanwhile. If all goes well, it is empty afterwards."""
        if self.is_empty:
            yield []
            return
        with self.held():
            # A crash may have cut the last line short.
            *lines, _ = self._file.read_bytes().split(b"\n")
            yield [WriteRecord(*json.loads(line)) for line in lines]
            self._file.unlink()
            if os.listdir(self.copies):
                remove(self.copies)

    def held(self) -> BinaryIO:
        """The methods below need it."""
        return locked(self.task_folder / "writes.lock")

    def open(self) -> BinaryIO:
        self.copies.mkdir(exist_ok=True)
        return self._file.open("ab", buffering=0)

    def append(self, file: BinaryIO, kind: Kind, path: str = "", copy_up_to: int = 0) -> None:
        """With `copy_up_to`, a file of at most that many bytes is copied."""
        record = WriteRecord(kind, path, self._copy(path, copy_up_to) if copy_up_to else None)
        file.write(json.dumps(record).encode() + b"\n")

    def _copy(self, path: str, max_bytes: int) -> str | None:
        name = os.urandom(8).hex()
        try:
            status = disk.status(self.workspace / path)
            if status is None:
                return name
            is_file = stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
            if not is_file or status.st_size > max_bytes:
                return None
            shutil.copy(self.workspace / path, self.copies / name, follow_symlinks=False)
        except OSError:
            return None
        return name


def is_daemon_call(attempt: AttemptedChange) -> bool:
    return attempt.kind == "connect" and any(name in str(attempt.path) for name in _DAEMONS)


class WriteObserver:
    """Notes each file that one command is about to change, and keeps what others had made of it."""

    def __init__(self, log: WriteLog, scanned_at: int) -> None:
        """A checkpoint holds the files as they were at `scanned_at`, in nanoseconds."""
        self._log = log
        self._prefix = os.path.join(log.workspace, "")
        self._scanned_at = scanned_at - _CLOCK_MARGIN
        self._file: BinaryIO | None = None
        self._noted: set[tuple[Kind, str]] = set()
        self._moved: set[str] = set()
        self._is_blind = False
        self._writes = FinishedWrites(log.workspace)
        self._unreported = UnreportedWrites(log.workspace, log.task_folder)
        self._left: set[str] = set()
        self._is_look_due = False
        self.has_ended = False

    def see(self, attempt: AttemptedChange) -> bool:
        if is_daemon_call(attempt):
            self.lose_sight()
        elif self._is_change_to_the_workspace(attempt):
            kind: Kind = "moved" if attempt.kind == "move" else "wrote"
            # A full disk must fail the command's own write, and not its every call.
            with contextlib.suppress(OSError), self._log.held():
                self._note(kind, str(attempt.path).removeprefix(self._prefix))
        return True

    def lose_sight(self) -> bool:
        if not self._is_blind:
            self._is_blind = True
            self._log.note("unwatched")
            with contextlib.suppress(OSError), self._log.held():
                self._keep_unreported_below("", "kept")
        return True

    def end(self) -> None:
        self.has_ended = True

    def _is_change_to_the_workspace(self, attempt: AttemptedChange) -> bool:
        name = str(attempt.path)
        if attempt.kind == "connect" or not name.startswith(self._prefix):
            return False
        if attempt.only_if_absent and os.path.lexists(name):
            return False  # `mv file folder` tries this first, and must not seem to move the folder
        return "/.git/" not in name[len(self._prefix) - 1 :]

    def _note(self, kind: Kind, path: str) -> None:
        if disk.is_too_deep(path):  # for any checkpoint
            return
        file = self._current_file()
        if path in self._left:
            self._left.remove(path)
            self._log.append(file, "returning", path, copy_up_to=MAX_COPY_BYTES)
        if not is_generated(path):
            self._writes.begin(path)
            self._look_soon()
        takes_left_files = kind == "moved" and any(
            each.startswith(f"{path}/") for each in self._left
        )
        if (kind, path) in self._noted and not takes_left_files:
            return
        if kind == "moved":
            self._keep_unreported_below(path, "wrote")
        self._log.append(file, kind, path, copy_up_to=self._bytes_to_copy(path))
        self._noted.add((kind, path))
        if kind == "moved":
            self._moved.add(path)

    def _keep_unreported_below(self, folder: str, kind: Kind) -> None:
        """Before files change with no word of each: their folder moves, or a daemon is asked."""
        file = self._current_file()
        for path in filter(self._is_untouched, self._unreported.files_below(folder)):
            self._log.append(file, kind, path, copy_up_to=disk.MAX_FILE_BYTES)
            self._noted.add((kind, path))

    def _is_untouched(self, path: str) -> bool:
        return ("wrote", path) not in self._noted and not disk.is_among(path, self._moved)

    def _bytes_to_copy(self, path: str) -> int:
        """No copy is needed of what the checkpoint holds, or of the command's own work."""
        if not self._is_untouched(path):
            return 0
        if self._unreported.may_have_reached(path):
            return disk.MAX_FILE_BYTES
        return MAX_COPY_BYTES if self._may_be_unsaved(path) else 0

    def _look_soon(self) -> None:
        if self._writes.has_pending and not self._is_look_due:
            self._is_look_due = True
            timer = threading.Timer(QUIET_SECONDS, self._note_left_files)
            timer.daemon = True
            timer.start()

    def _note_left_files(self) -> None:
        """The lock is taken for one file at a time, since the command's writes wait for it."""
        with contextlib.suppress(OSError):
            for path in self._writes.pending:
                with self._log.held():
                    if self._file and not self._is_taken() and self._writes.take_if_finished(path):
                        self._left.add(path)
                        self._log.append(self._file, "left", path, copy_up_to=MAX_COPY_BYTES)
            with self._log.held():
                self._is_look_due = False
                if not self._is_taken():
                    self._look_soon()

    def _is_taken(self) -> bool:
        return self._file is not None and os.fstat(self._file.fileno()).st_nlink == 0

    def _current_file(self) -> BinaryIO:
        if self._file and self._is_taken():
            # So this is a background job, and no scan came just before.
            self._file.close()
            self._file = None
            self._noted.clear()
            self._moved.clear()
            self._left.clear()
            self._writes = FinishedWrites(self._log.workspace)
            self._scanned_at = 0
        if self._file is None:
            if self._log.is_empty:
                self._scanned_at = 0
            self._file = self._log.open()
        return self._file

    def _may_be_unsaved(self, path: str) -> bool:
        if is_generated(path):
            return False
        status = disk.status(self._prefix + path)
        return status is None or status.st_ctime_ns >= self._scanned_at
