"""The user's own folder. All views share it, and its lock keeps threads and processes apart."""

import contextlib
import math
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from lumi_actors.host_bridge.workspace.leftovers import (
    LeftoverPlanner,
    Leftovers,
    Move,
    renamed_folders,
)
from lumi_actors.host_bridge.workspace.live_survey import LiveSurvey
from lumi_actors.host_bridge.workspace.obstacles import Obstacles
from lumi_actors.host_bridge.workspace.scan import Scanner, fingerprint
from lumi_actors.host_bridge.workspace.write_ahead import WriteAhead
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.host import SYMLINK
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import plain
from lumi_actors.substrate.db.checkpoints import Cause, Checkpoints
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.substrate.fs.inotify import Inotify
from lumi_actors.substrate.fs.locks import locked
from lumi_actors.substrate.fs.survey import excludes, excludes_file, is_cache
from lumi_actors.substrate.fs.watcher import within
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.trees import Change, Entry, Trees

RECHECK_NANOSECONDS_PER_FILE = 1_000_000  # between two, so that they take under 1% of the time


class _Snapshot(NamedTuple):
    tree: str
    began: int  # when it was last found to be true
    writes: int  # that LUMI had made by then


class _Fingerprint(NamedTuple):
    value: int | None
    ignored: set[str]


class Workspace:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.root = places.workspace
        self.trees = Trees(places.shadow)
        self.database = connect(places.database)
        self.writes = WriteAhead(self.root, self.database, self.trees)
        self.checkpoints = Checkpoints(self.database, self.trees)
        # What the last snapshot left out, and the part of it that commands may need.
        self.extras = frozenset[str]()
        self.left_out = frozenset[str]()
        self.repositories = frozenset[str]()  # the nested ones that it found
        self._scanner = Scanner(self.trees, self.root, self.trees.objects.stamps, "workspace")
        self.inotify = Inotify()  # its checkouts use it too
        self._survey = LiveSurvey(places, self.trees, self.inotify, self.root)
        self._skipped: set[str] = set()  # too large, too deep or unreadable
        self._fingerprint: _Fingerprint | None = None
        self._last: _Snapshot | None = None
        self.checked_at = 0  # when the status of every file was last read

    @property
    def empty_folders(self) -> frozenset[str]:
        """As of the last snapshot, which holds only files. Some may have been filled since."""
        return self._survey.empty_folders

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """While this is held, no merge is half applied. The methods below need it."""
        with locked(self.places.data / "workspace.lock"):
            self.writes.recover()
            yield

    def snapshot(self, since: float = math.inf) -> str:
        """One that was begun after `since`, in nanoseconds, will do: lanes start in crowds."""
        began = time.time_ns()
        writes = self.writes.count()
        last = self._last
        if last is None:
            replace_file(excludes_file(self.places), excludes(self.places))
        elif last.began >= since and last.writes == writes:
            return last.tree
        tree = (last and self._updated(last.tree, began)) or self._scanned(began)
        self._note_left_out(self._survey.ignored | self._skipped)
        self.repositories = self._survey.repositories
        self._last = _Snapshot(tree, began, writes)
        self._survey.confirm()
        return tree

    def recheck(self) -> None:
        """The next snapshot also has writes through an open memory map or a new hard link."""
        if self._last and self._survey.is_watching:
            began = time.time_ns()
            self._survey.note(self._scanner.changed_since(self._last.tree, self.checked_at))
            self.checked_at = began

    def reread(self, paths: Iterable[str]) -> None:
        """The next snapshot reads these again, if the last one holds them."""
        if self._last:
            tree = self._last.tree
            self._survey.note(path for path in paths if self.trees.file(tree, path))

    def recheck_if_due(self) -> None:
        interval = self._scanner.file_count * RECHECK_NANOSECONDS_PER_FILE
        if time.time_ns() - self.checked_at >= interval:
            self.recheck()

    def _updated(self, tree: str, began: int) -> str | None:
        """None if only a scan can tell what has changed."""
        if self._fingerprint:
            value, ignored = self._fingerprint
            return tree if value and value == fingerprint(self.root, ignored, began) else None
        self._survey.note(self._scanner.changed_links())
        found = self._survey.changes(tree) if self._scanner.has_memory else None
        if found is None or self._scanner.has_new_link(found.paths | found.files):
            return None
        tree = self.trees.edit(tree, dict.fromkeys(found.held - found.files))
        tree, skipped = self._scanner.rescan(tree, found.files)
        self._skipped = skipped | self._skipped.difference(within(found.paths, self._skipped))
        return self.trees.edit(tree, dict.fromkeys(skipped))

    def _scanned(self, began: int) -> str:
        self._fingerprint = None
        found = self._survey.whole()
        last = self._last.tree if self._last and self._scanner.has_memory else None
        tree, self._skipped = self._scanner.scan(found.files, last)
        self.checked_at = began
        tree = self.trees.edit(tree, dict.fromkeys(self._skipped))
        if not self._survey.is_watching:
            # A tracked file in an ignored folder counts, and so does all of that folder.
            ignored = found.ignored - disk.folders_of(found.only_tracked)
            self._fingerprint = _Fingerprint(fingerprint(self.root, ignored, began), ignored)
        return tree

    def _note_left_out(self, left_out: frozenset[str]) -> None:
        if left_out != self.left_out:
            new = filter(self._is_useful, left_out - self.left_out)
            self.extras = (self.extras & left_out).union(new)
            self.left_out = left_out

    def last_snapshot(self) -> str:
        return self._last.tree if self._last else self.snapshot()

    def current(self, path: str) -> Entry | None:
        return self.writes.current(path)

    def close(self) -> None:
        self.writes.close()
        self.database.close()
        self.inotify.close()
        self.trees.objects.close()

    def current_or(self, path: str, unreadable: Entry | None) -> Entry | None:
        try:
            return self.writes.current(path)
        except (Refused, PermissionError):
            return unreadable

    def apply(
        self,
        cause: Cause,
        key: str,
        changes: Sequence[Change],
        lease: Lease,
        moves: Sequence[Move] = (),
    ) -> bool:
        """For a model's changes, which a rename could otherwise slip past a file's permissions."""
        for path, before, after in changes:
            is_rewrite = before and after and before.mode != SYMLINK and before.id != after.id
            place = os.path.join(self.root, path)
            if is_rewrite and not os.access(place, os.W_OK) and disk.status(place):
                raise Refused(f"{plain(path)} is read-only, so nothing was written.")
        return self.writes.apply(cause, key, changes, lease, moves)

    def blocked(self, changes: Sequence[Change]) -> dict[str, str]:
        """New files whose place is taken, each with the reason."""
        moving = cache(lambda: {move.old for move in self.leftovers(changes).moves})
        return Obstacles(self.root, changes, moving, cache(self._files_in)).reasons()

    def leftovers(self, changes: Sequence[Change], earlier: str | None = None) -> Leftovers:
        """Of the folders that these changes rename.

        If they go back to an `earlier` tree, that says which folders are gone, whatever someone
        has put in them since.
        """
        renames = renamed_folders(self.root, self.trees, changes)
        if not renames:
            return Leftovers()
        snapshot = self.snapshot()
        after = earlier or self.trees.edit(snapshot, {each.path: each.after for each in changes})
        gone = {old: new for old, new in renames.items() if not self.trees.folder(after, old)}
        planner = LeftoverPlanner(self.places, self.trees, snapshot, self.left_out)
        return planner.plan(changes, gone)

    def _files_in(self, folder: str) -> set[str]:
        tree = self.trees.folder(self.snapshot(), folder) or EMPTY_TREE
        return {file.path for file in self.trees.changes(EMPTY_TREE, tree, f"{folder}/")}

    def _is_useful(self, path: str) -> bool:
        is_own = self.places.home.is_relative_to(self.root / path)
        return not (is_own or is_cache(path) or disk.is_too_deep(path))
