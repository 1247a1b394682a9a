"""Keeping a workspace's data small.

Every command that uses the data holds its `use` lock shared. Objects are collected only under that
lock held alone, so nothing can be between writing an object and pinning it.
"""

import contextlib
import os
import stat
import time
from itertools import islice
from pathlib import Path
from typing import Annotated

import apsw
from msgspec import Meta, Struct

from lumi_actors.messages.places import Places
from lumi_actors.substrate import retention
from lumi_actors.substrate.db.compactions import Compactions
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.fs.files import remove
from lumi_actors.substrate.fs.locks import is_held, try_lock
from lumi_actors.substrate.git.isolated import git, try_git

_MINUTE = 60
_HOUR = 3600
STRAY_SECONDS = 10 * _MINUTE
OUTPUT_SECONDS = 50 * _HOUR
FULL_SWEEP_SECONDS = 12 * _HOUR


class StorageQuota(Struct, frozen=True):
    max_mb: Annotated[int, Meta(ge=1)] = 1024
    max_tasks: Annotated[int, Meta(ge=1)] = 100  # apart from favourites
    auto_maintenance: bool = True


def sizes(places: Places) -> dict[str, int]:
    """Bytes on disk."""
    return {
        "database": sum(map(_size, places.data.glob(f"{places.database.name}*"))),
        "checkpoints": _size(places.shadow),
        "blobs": _size(places.blobs),
        "checkouts": _size(places.checkouts) + _size(places.indexes),
        "tasks": _size(places.data / "tasks"),
        "knowledge": _size(places.knowledge),
    }


class StorageCleaner:
    def __init__(self, places: Places, quota: StorageQuota) -> None:
        self._places = places
        self._quota = quota
        self._database = connect(places.database)
        self._stamp = places.data / "swept"
        self.deleted: list[str] = []
        self.was_alone = True  # False if running tasks kept objects from being collected

    def close(self) -> None:
        self._database.close()

    def as_due(self) -> None:
        """After a run has shown its result."""
        self._trim()
        if not self._stamp.exists():
            self._stamp.touch()
        if _age(self._stamp) > FULL_SWEEP_SECONDS:
            self._collect()
        self._shrink_to_quota()

    def quick(self) -> None:
        """Enforces the quotas, and removes what nothing refers to."""
        self._trim()
        self._collect_blobs()
        self._shrink_to_quota()

    def full(self) -> None:
        """Also empties the pool of checkouts, packs the objects and shrinks the database."""
        self._trim()
        self._empty_pool()
        self._collect()
        self._shrink_to_quota()

    def _trim(self) -> None:
        count = self._database.execute("SELECT count(*) FROM tasks WHERE NOT favourite").get
        self._delete_tasks(count - self._quota.max_tasks)
        self._remove_strays()

    def _shrink_to_quota(self) -> None:
        """What costs least to lose goes first: checkouts, slack, and then the oldest tasks."""
        if not self._is_over_quota():
            return
        self._empty_pool()
        if self._is_over_quota():
            self._collect()
        batch = 1
        while (
            self.was_alone
            and self._is_over_quota()
            and self._can_fit()
            and self._delete_tasks(batch)
        ):
            self._collect()
            batch *= 2

    def _can_fit(self) -> bool:
        """No history is deleted for a quota that the workspace's own snapshot exceeds."""
        words = ("rev-list", "--disk-usage", "--objects", "refs/lumi/scans/workspace")
        size = try_git(*words, cwd=self._places.shadow, GIT_DIR=".").stdout
        return int(size or 0) < self._quota.max_mb * 1_000_000

    def _is_over_quota(self) -> bool:
        return sum(sizes(self._places).values()) > self._quota.max_mb * 1_000_000

    def _delete_tasks(self, most: int) -> bool:
        doomed = list(islice(retention.deletable(self._places, self._database), max(0, most)))
        for task in doomed:
            # Holding its lock keeps a `resume` from starting on it meanwhile.
            self._places.task(task).mkdir(parents=True, exist_ok=True)
            lock = try_lock(self._places.task_lock(task))
            if lock:
                with lock:
                    retention.delete(self._places, self._database, task)
                self.deleted.append(task)
        return bool(doomed)

    def _remove_strays(self) -> None:
        places = self._places
        known = {task for (task,) in self._database.execute("SELECT id FROM tasks")}
        for folder in [*places.data.glob("tasks/*/"), *places.shadow.glob("refs/lumi/[0-9]*")]:
            is_orphan = folder.name not in known and _age(folder) > STRAY_SECONDS
            if is_orphan and not is_held(places.task_lock(folder.name)):
                retention.remove_files(places, folder.name)
        for output in places.data.glob("tasks/*/output"):
            is_old = _age(output) > OUTPUT_SECONDS
            task = output.parent.name
            if is_old and not retention.reason_to_keep(places, self._database, task):
                remove(output)

    def _empty_pool(self) -> None:
        for index in self._places.indexes.glob("[!.]*"):  # and not one that is being written
            index.unlink(missing_ok=True)
        for home in self._places.checkouts.glob("*/"):  # only folders, and no .DS_Store
            lock = try_lock(home / "lock")
            if lock:
                with lock:
                    if not (home / "reserved").exists():
                        # The lock file stays: someone may be about to take it.
                        for name in ("stamps", "files", "scratch"):
                            remove(home / name)
                        remove(self._places.shadow / f"refs/lumi/scans/{home.name}")

    def _collect_blobs(self) -> None:
        with contextlib.closing(Compactions(self._places)) as compactions:
            compactions.collect()

    def _collect(self) -> None:
        places = self._places
        self._collect_blobs()
        alone = try_lock(places.use_lock)
        if not alone:
            self.was_alone = False
            return
        with alone:
            # A merge that a crash cut off needs objects that nothing pins.
            is_settled = not self._database.execute("SELECT 1 FROM write_ahead").get
            if is_settled and places.shadow.exists():
                for stray in ("*.tmp", "objects/*/.*.tmp", "objects/pack/*tmp*", "refs/**/.*.tmp"):
                    for path in places.shadow.glob(stray):
                        remove(path)
                git("repack", "-adq", "--no-write-bitmap-index", cwd=places.shadow, GIT_DIR=".")
                git("prune", cwd=places.shadow, GIT_DIR=".")
            for path in places.data.glob("governed/*/.*.tmp"):
                remove(path)
            list(self._database.execute("PRAGMA incremental_vacuum"))
            with contextlib.suppress(apsw.BusyError):
                self._database.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            self._stamp.touch()


def _size(path: Path | str) -> int:
    """What a running task removes meanwhile, or a command has locked, counts as nothing."""
    total = 0
    ahead = [str(path)]
    while ahead:
        place = ahead.pop()
        with contextlib.suppress(OSError):
            status = os.lstat(place)
            total += status.st_blocks * 512
            if stat.S_ISDIR(status.st_mode):
                ahead += [f"{place}/{name}" for name in os.listdir(place)]
    return total


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return 0
