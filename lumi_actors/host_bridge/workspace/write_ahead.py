"""The one way in which LUMI changes the workspace: every file of a change, or none.

1. A durable record names each file, its two versions and its staged copy.
2. The new versions are staged beside their targets.
3. One transaction checks the lease and the old versions, renames, adds the checkpoint, and
   deletes the record.

All of it happens under the workspace's lock, so a record found there belongs to a dead process.
"""

import contextlib
import json
import os
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import apsw
import msgspec

from lumi_actors.host_bridge.workspace.leftovers import Move
from lumi_actors.host_bridge.workspace.obstacles import more_than_caches
from lumi_actors.host_bridge.workspace.scan import store
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.host import SYMLINK
from lumi_actors.messages.text import plain
from lumi_actors.substrate.db.checkpoints import Cause, Checkpoints
from lumi_actors.substrate.db.database import transaction
from lumi_actors.substrate.db.fencing import check_fence
from lumi_actors.substrate.fs import disk, spelling
from lumi_actors.substrate.fs.files import remove, sync_folder
from lumi_actors.substrate.fs.locks import subtree_locked
from lumi_actors.substrate.fs.syncing import SyncingThreads
from lumi_actors.substrate.git.patches import common_prefix_length
from lumi_actors.substrate.git.trees import Change, Entry, Trees

_OPEN_AT_ONCE = 32  # staged files


class _Step(NamedTuple):
    change: Change
    staged: str

    def unstage(self) -> None:
        if disk.status(self.staged):
            os.unlink(self.staged)


class _Record(NamedTuple):
    cause: Cause
    key: str
    steps: list[_Step]
    is_checkpointed: bool
    moves: Sequence[Move] = ()  # of what lies in renamed folders, and in no snapshot


class WriteAhead:
    def __init__(self, root: Path, database: apsw.Connection, trees: Trees) -> None:
        self._root = root
        self._database = database
        self._trees = trees
        self._threads = SyncingThreads()
        self.is_checkpointing = True

    def close(self) -> None:
        self._threads.close()

    def count(self) -> int:
        """How many changes have ever been made."""
        query = "SELECT seq FROM sqlite_sequence WHERE name = 'write_ahead'"
        return int(self._database.execute(query).get or 0)

    def has_made(self, task: str, key: str) -> bool:
        query = "SELECT 1 FROM effects WHERE task = ? AND key = ?"
        return bool(self._database.execute(query, (task, key)).get)

    def current(self, path: str) -> Entry | None:
        if disk.obstacle(self._root, path) or not spelling.is_as_listed(self._root, path):
            return None
        return store(self._trees, self._place(path))

    def apply(
        self,
        cause: Cause,
        key: str,
        changes: Sequence[Change],
        lease: Lease,
        moves: Sequence[Move] = (),
    ) -> bool:
        """Returns False, with nothing changed, if a file is not as the change expects."""
        # Deletions go first, since a new name may be taking the place of an old one.
        steps = [self._step(change) for change in sorted(changes, key=lambda c: bool(c.after))]
        record = _Record(cause, key, steps, self.is_checkpointing, moves)
        with transaction(self._database, durable=True):
            self._database.execute(
                "INSERT INTO write_ahead (record) VALUES (?)", (json.dumps(record),)
            )
        done: list[_Step] = []
        try:
            for first in range(0, len(steps), _OPEN_AT_ONCE):
                self._stage(steps[first : first + _OPEN_AT_ONCE])
            must_sync = len(steps) > 1  # a lone file's record is harmless if it should come back
            # A workspace that holds this one, or lies in it, has leases of its own.
            with subtree_locked(self._root), transaction(self._database, must_sync):
                check_fence(self._database, lease, (plain(change.path) for change in changes))
                if all(self.current(change.path) == change.before for change in changes):
                    self._finish(record, steps, done)
                    return True
        except Exception:
            self._abort(record, done)
            raise
        self._abort(record, done)
        return False

    def recover(self) -> None:
        """Finishes a change that a crash cut off or, if a file has since been edited, undoes it."""
        saved = self._database.execute("SELECT record FROM write_ahead").get
        if saved:
            record = msgspec.convert(json.loads(saved), _Record)
            for step in filter(self._is_half_written, record.steps):
                self._perform(step)
            landed = {s: self.current(s.change.path) == s.change.after for s in record.steps}
            done = [step for step in record.steps if landed[step]]
            rest = [step for step in record.steps if not landed[step]]
            if done and all(map(self._is_ready, rest)):
                with contextlib.suppress(Refused), transaction(self._database, durable=True):
                    self._finish(record, rest, done)
                    return
            self._abort(record, done)

    def _place(self, path: str) -> str:
        return os.path.join(self._root, path)  # a Path costs more than most system calls

    def _finish(self, record: _Record, steps: Sequence[_Step], done: list[_Step]) -> None:
        """Adds each step to `done` as it begins."""
        deletions = [step for step in steps if not step.change.after]
        writes = [step for step in steps if step.change.after]
        for step in deletions:
            done.append(step)
            self._perform(step)
        for old, new in record.moves:
            self._move(old, new)
        for step in writes:
            done.append(step)
            self._perform(step)
        self._conclude(record)

    def _move(self, old: str, new: str) -> None:
        """Never over anything, so it can be repeated. What cannot move stays."""
        is_behind_a_link = disk.obstacle(self._root, old) or disk.obstacle(self._root, new)
        if is_behind_a_link or disk.status(self._root / new) or not disk.status(self._root / old):
            return
        with contextlib.suppress(OSError):
            (self._root / new).parent.mkdir(parents=True, exist_ok=True)
            os.rename(self._root / old, self._root / new)
            disk.prune(self._root, old)

    def _step(self, change: Change) -> _Step:
        folder = str(self._root)
        for parent in map(self._place, disk.parents(change.path)):
            if not disk.is_folder(parent):
                break
            folder = parent
        return _Step(change, os.path.join(folder, f".lumi-{os.urandom(8).hex()}.tmp"))

    def _stage(self, steps: Sequence[_Step]) -> None:
        with contextlib.ExitStack() as open_files:
            descriptors = []
            for (path, before, after), staged in steps:
                if not after:
                    continue
                content = self._trees.objects.pieces(after.id)
                if after.mode == SYMLINK:
                    disk.create(Path(staged), SYMLINK, content)
                    continue
                file = disk.created(staged, after.mode, content)
                descriptors.append(open_files.enter_context(file))
                if before and before.mode != SYMLINK:
                    _inherit(self._place(path), staged, after.mode)
            self._threads.side_by_side(os.fsync, descriptors)

    def _is_ready(self, step: _Step) -> bool:
        path, before, after = step.change
        return self.current(path) == before and store(self._trees, step.staged) == after

    def _is_half_written(self, step: _Step) -> bool:
        """A hard-linked file is written in place: the new bytes up to some point, then the old."""
        path, before, after = step.change
        status = disk.status(self._root / path)
        if not (before and after and status and status.st_nlink > 1):
            return False
        current = self.current(path)
        if not current or current.id in (before.id, after.id):
            return False
        now, old, new = (self._trees.objects.read(each.id) for each in (current, before, after))
        written = common_prefix_length(now, new)
        is_staged = store(self._trees, step.staged) == after
        return is_staged and now[written:] == old[written:]

    def _perform(self, step: _Step) -> None:
        path, before, after = step.change
        target = self._place(path)
        if not before:
            self._make_room(path)
        old = disk.status(target)
        if not after:
            os.unlink(target)
            if not os.path.isabs(path):
                disk.prune(self._root, path)
        elif old and stat.S_ISREG(old.st_mode) and old.st_nlink > 1 and after.mode != SYMLINK:
            # A rename would part it from its other names.
            with open(target, "r+b") as file, open(step.staged, "rb") as staged:
                shutil.copyfileobj(staged, file)
                file.truncate()
                os.fsync(file.fileno())
            with contextlib.suppress(PermissionError):
                shutil.copymode(step.staged, target)
        else:
            os.replace(step.staged, target)

    def _make_room(self, path: str) -> None:
        """For a new file, which replaces nothing but a folder of caches."""
        target = self._root / path
        if disk.is_folder(target) and not any(more_than_caches(target)):
            remove(target)
        if disk.status(target):
            listed = spelling.listed_path(self._root, path)
            raise Refused(
                f"{plain(listed)} is in the way of {plain(path)}, so nothing was written."
            )
        spelling.respell_folders(self._root, path)
        target.parent.mkdir(parents=True, exist_ok=True)

    def _abort(self, record: _Record, done: Sequence[_Step]) -> None:
        for step in record.steps:
            step.unstage()
        for step in reversed(done):
            if step.change.after:
                self._take_back(step)
        for old, new in record.moves if done else ():
            self._move(new, old)
        for step in reversed(done):
            if not step.change.after:
                self._take_back(step)
        with transaction(self._database, durable=True):
            self._database.execute("DELETE FROM write_ahead")

    def _take_back(self, step: _Step) -> None:
        path, before, after = step.change
        if self.current(path) != after:
            return
        back = self._step(Change(path, after, before))
        if disk.is_folder(Path(step.staged).parent):
            back = back._replace(staged=step.staged)  # so that a second crash leaves no litter
        self._stage([back])
        with contextlib.suppress(Refused):  # someone has put something in its place
            self._perform(back)
        back.unstage()

    def _conclude(self, record: _Record) -> None:
        changes = [step.change for step in record.steps]
        for step in record.steps:
            step.unstage()
        for folder in {os.path.dirname(change.path) for change in changes}:
            with contextlib.suppress(OSError):  # it may have been pruned
                sync_folder(self._place(folder))
        if record.is_checkpointed:
            Checkpoints(self._database, self._trees).add_change(record.cause, changes)
        self._database.execute(
            "DELETE FROM write_ahead; INSERT OR IGNORE INTO effects VALUES (?, ?)",
            (record.cause.task, record.key),
        )


def _inherit(target: str, staged: str, mode: str) -> None:
    """The owner and the extended attributes of the file that is to be replaced."""
    with contextlib.suppress(OSError):  # only root may give a file away
        shutil.copystat(target, staged)
        os.utime(staged)
        status = os.stat(target)
        os.chown(staged, status.st_uid, status.st_gid)
    os.chmod(staged, disk.permissions(mode))
