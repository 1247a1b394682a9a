"""The user's own folder. All views share it, and its lock keeps threads and processes apart."""

import contextlib
import math
import os
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lumi_actors.host_bridge.scan import Scanner, fingerprint
from lumi_actors.host_bridge.write_ahead import WriteAhead
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.host import SYMLINK
from lumi_actors.messages.session import Places
from lumi_actors.messages.text import plain
from lumi_actors.substrate import disk
from lumi_actors.substrate.checkpoints import Cause, Checkpoints
from lumi_actors.substrate.database import connect
from lumi_actors.substrate.files import replace_file
from lumi_actors.substrate.locks import locked
from lumi_actors.substrate.survey import excludes, excludes_file, is_cache, survey
from lumi_actors.substrate.trees import Change, Entry, Trees


class _Snapshot(NamedTuple):
    tree: str
    ignored: set[str]
    fingerprint: int | None
    began: int  # when it was last found to be true
    writes: int  # that LUMI had made by then


class Workspace:
    def __init__(self, places: Places) -> None:
        self.places, self.root = places, places.workspace
        self.trees = Trees(places.shadow)
        self.database = connect(places.database)
        self.writes = WriteAhead(self.root, self.database, self.trees)
        self.checkpoints = Checkpoints(self.database, self.trees)
        # What the last snapshot left out, and the part of it that commands may need.
        self.extras = self.left_out = frozenset[str]()
        self._scanner = Scanner(self.trees, self.root, self.trees.objects.stamps, "workspace")
        self._last: _Snapshot | None = None

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """While this is held, no merge is half applied. The methods below need it."""
        with locked(self.places.data / "workspace.lock"):
            self.writes.recover()
            yield

    def snapshot(self, since: float = math.inf) -> str:
        """One that was begun after `since`, in nanoseconds, will do: lanes start in crowds."""
        began, writes, last = time.time_ns(), self.writes.count(), self._last
        if last is None:
            replace_file(excludes_file(self.places), excludes(self.places))
        elif last.began >= since and last.writes == writes:
            return last.tree
        elif last.fingerprint and last.fingerprint == fingerprint(self.root, last.ignored, began):
            self._last = last._replace(began=began, writes=writes)
            return last.tree
        found = survey(self.places, self.root)
        tree, skipped = self._scanner.scan(found.files)
        tree = self.trees.edit(tree, dict.fromkeys(skipped))
        self.left_out = frozenset(found.ignored | skipped)
        self.extras = frozenset(filter(self._is_useful, self.left_out))
        # A tracked file in an ignored folder has to be watched, and so has all of that folder.
        ignored = found.ignored - disk.folders_of(found.files)
        self._last = _Snapshot(tree, ignored, fingerprint(self.root, ignored, began), began, writes)
        return tree

    def last_snapshot(self) -> str:
        return self._last.tree if self._last else self.snapshot()

    def current(self, path: str) -> Entry | None:
        return self.writes.current(path)

    def close(self) -> None:
        self.database.close()
        self.trees.objects.close()

    def current_or(self, path: str, unreadable: Entry | None) -> Entry | None:
        try:
            return self.writes.current(path)
        except (Refused, PermissionError):
            return unreadable

    def apply(self, cause: Cause, key: str, changes: Sequence[Change], lease: Lease) -> bool:
        """For a model's changes, which a rename could otherwise slip past a file's permissions."""
        for path, before, after in changes:
            is_rewrite = before and after and before.mode != SYMLINK and before.id != after.id
            if (
                is_rewrite
                and disk.status(self.root / path)
                and not os.access(self.root / path, os.W_OK)
            ):
                raise Refused(f"{plain(path)} is read-only, so nothing was written.")
        return self.writes.apply(cause, key, changes, lease)

    def blocked(self, changes: Sequence[Change]) -> set[str]:
        """New files whose place is taken: by a folder, or by a file where a folder must be."""
        going = {change.path for change in changes if not change.after}
        return {
            path
            for path, before, after in changes
            if after and not before and not going.issuperset(self._in_the_way(path))
        }

    def _in_the_way(self, path: str) -> Iterator[str]:
        if obstacle := disk.obstacle(self.root, path):
            yield obstacle
        elif disk.is_folder(self.root / path):
            for name in os.listdir(self.root / path):
                inner = f"{path}/{name}"
                is_filled = disk.is_folder(self.root / inner) and os.listdir(self.root / inner)
                yield from self._in_the_way(inner) if is_filled else [inner]
        elif disk.status(self.root / path):
            yield path

    def _is_useful(self, path: str) -> bool:
        is_own = self.places.home.is_relative_to(self.root / path)
        return not (is_own or is_cache(path) or disk.is_too_deep(path))
