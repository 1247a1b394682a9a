"""The one way in which LUMI changes the workspace: every file of a change, or none.

1. A durable record names each file, its two versions and its staged copy.
2. The new versions are staged beside their targets.
3. One transaction checks the lease and the old versions, renames, and deletes the record.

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

from lumi_actors.host_bridge import disk
from lumi_actors.host_bridge.scan import store
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.host import EXECUTABLE, SYMLINK
from lumi_actors.messages.text import plain
from lumi_actors.substrate.database import transaction
from lumi_actors.substrate.fencing import check_fence
from lumi_actors.substrate.locks import subtree_locked
from lumi_actors.substrate.trees import Change, Entry, Trees


class _Step(NamedTuple):
    change: Change
    staged: str
    permissions: int | None  # of the old version

    def unstage(self) -> None:
        if disk.status(self.staged):
            os.unlink(self.staged)


class WriteAhead:
    def __init__(self, root: Path, database: apsw.Connection, trees: Trees) -> None:
        self._root, self._database, self._trees = root, database, trees

    def count(self) -> int:
        """How many changes have ever been made."""
        query = "SELECT seq FROM sqlite_sequence WHERE name = 'write_ahead'"
        return int(self._database.execute(query).get or 0)

    def current(self, path: str) -> Entry | None:
        return None if disk.obstacle(self._root, path) else store(self._trees, self._root / path)

    def apply(self, task: str, key: str, changes: Sequence[Change], lease: Lease) -> bool:
        """Returns False, with nothing changed, if a file is not as the change expects."""
        # Deletions go first, since a folder may be taking a file's place or the reverse.
        steps = [self._step(change) for change in sorted(changes, key=lambda c: bool(c.after))]
        with transaction(self._database, durable=True):
            record = self._database.execute(
                "INSERT INTO write_ahead (task, key, steps) VALUES (?, ?, ?) RETURNING id",
                (task, key, json.dumps(steps)),
            ).get
        done: list[_Step] = []
        moved = {s.change.before: s.permissions for s in steps if not s.change.after}
        try:
            for step in steps:
                self._stage(step, step.permissions or moved.get(step.change.after))
            # A workspace that holds this one, or lies in it, has leases of its own.
            with subtree_locked(self._root), transaction(self._database, durable=True):
                check_fence(self._database, lease, (plain(change.path) for change in changes))
                if all(self.current(change.path) == change.before for change in changes):
                    for step in steps:
                        done.append(step)
                        self._perform(step)
                    self._close(record, steps, effect=(task, key))
                    return True
        except Exception:
            self._abort(record, steps, done)
            raise
        self._abort(record, steps, done)
        return False

    def recover(self) -> None:
        """Finishes a change that a crash cut off or, if a file has since been edited, undoes it."""
        for record, task, key, saved in list(self._database.execute("SELECT * FROM write_ahead")):
            steps = msgspec.convert(json.loads(saved), list[_Step])
            landed = {step: self.current(step.change.path) == step.change.after for step in steps}
            done = [step for step in steps if landed[step]]
            rest = [step for step in steps if not landed[step]]
            if done and all(map(self._is_ready, rest)):
                with transaction(self._database, durable=True):
                    for step in rest:
                        self._perform(step)
                    self._close(record, steps, effect=(task, key))
            else:
                self._abort(record, steps, done)

    def _step(self, change: Change) -> _Step:
        target = self._root / change.path
        old = disk.status(target) if change.before and change.before.mode != SYMLINK else None
        if old and change.after and not os.access(target, os.W_OK):
            raise Refused(f"{change.path} is read-only, so nothing was written.")
        folder = self._root
        for parent in disk.parents(change.path):
            if not disk.is_folder(self._root / parent):
                break
            folder = self._root / parent
        staged = folder / f".lumi-{os.urandom(8).hex()}.tmp"
        return _Step(change, str(staged), stat.S_IMODE(old.st_mode) if old else None)

    def _stage(self, step: _Step, permissions: int | None) -> None:
        path, before, after = step.change
        if not after:
            return
        staged, target = Path(step.staged), self._root / path
        disk.create(staged, after.mode, self._trees.objects.read(after.id), durable=True)
        if permissions is None or after.mode == SYMLINK:
            return
        if before:
            with contextlib.suppress(OSError):  # only root may give a file away
                shutil.copystat(target, staged)
                os.utime(staged)
                os.chown(staged, target.stat().st_uid, target.stat().st_gid)
        if (after.mode == EXECUTABLE) != bool(permissions & stat.S_IXUSR):
            runnable = (permissions & 0o444) >> 2 if after.mode == EXECUTABLE else 0
            permissions = permissions & ~0o111 | runnable
        staged.chmod(permissions)

    def _is_ready(self, step: _Step) -> bool:
        path, before, after = step.change
        return self.current(path) == before and store(self._trees, Path(step.staged)) == after

    def _perform(self, step: _Step) -> None:
        path, _, after = step.change
        target = self._root / path
        old = disk.status(target)
        if not after:
            target.unlink()
            if not os.path.isabs(path):
                disk.prune(self._root, path)
        elif old and stat.S_ISREG(old.st_mode) and old.st_nlink > 1 and after.mode != SYMLINK:
            with target.open("r+b") as file:  # a rename would part it from its other names
                file.write(Path(step.staged).read_bytes())
                file.truncate()
                os.fsync(file.fileno())
            with contextlib.suppress(PermissionError):
                shutil.copymode(step.staged, target)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            if disk.is_folder(target):
                target.rmdir()
            os.replace(step.staged, target)

    def _abort(self, record: int, steps: Sequence[_Step], done: Sequence[_Step]) -> None:
        for step in steps:
            step.unstage()
        for (path, before, after), _, permissions in reversed(done):
            if self.current(path) == after:
                back = self._step(Change(path, after, before))
                self._stage(back, permissions)
                self._perform(back)
                back.unstage()
        with transaction(self._database, durable=True):
            self._close(record, (), effect=None)

    def _close(self, record: int, steps: Sequence[_Step], effect: tuple[str, str] | None) -> None:
        for step in steps:
            step.unstage()
        for folder in {(self._root / step.change.path).parent for step in steps}:
            with contextlib.suppress(OSError):  # it may have been pruned
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
        self._database.execute("DELETE FROM write_ahead WHERE id = ?", (record,))
        if effect:
            self._database.execute("INSERT OR IGNORE INTO effects VALUES (?, ?)", effect)
