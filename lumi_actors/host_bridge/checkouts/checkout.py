"""A real folder for a view, borrowed from a pool and brought to its state by difference."""

import contextlib
import hashlib
import itertools
import os
import time
from collections.abc import Callable, Iterator, Sequence, Set
from pathlib import Path
from typing import BinaryIO, Self

from lumi_actors.host_bridge.checkouts import clean_mark
from lumi_actors.host_bridge.checkouts.checkout_folder import checkout_folder
from lumi_actors.host_bridge.checkouts.idle_period import IdlePeriod
from lumi_actors.host_bridge.checkouts.ignored import (
    CarriedCopies,
    files_under,
    is_newer,
    moved_here,
)
from lumi_actors.host_bridge.checkouts.permissions import PermissionKeeper
from lumi_actors.host_bridge.checkouts.private_folder import PrivateFolder
from lumi_actors.host_bridge.workspace.live_survey import LiveSurvey
from lumi_actors.host_bridge.workspace.scan import Scanner, Status
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.text import plain
from lumi_actors.substrate.fs import disk, spelling
from lumi_actors.substrate.fs.files import remove, replace_file
from lumi_actors.substrate.fs.locks import locked, try_lock
from lumi_actors.substrate.fs.watcher import within
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.trees import Change

MANY_FILES = 5000  # with fewer, a sweep is too quick to be worth sparing
_RESERVED = "reserved"


class Checkout:
    """While commands' changes lie only here, it is reserved, so that a crash cannot lose them."""

    def __init__(self, workspace: Workspace, home: Path, lock: BinaryIO, tree: str) -> None:
        self.workspace = workspace
        self._trees = workspace.trees
        self._lock = lock
        self.name = home.name
        self.scratch = home / "scratch"
        self.top = home / "files"  # stands for the top of the user's repository
        self.folder = checkout_folder(self.top, workspace.root)
        self.supplied: set[str] = set()  # dependencies, which are never the lane's work
        self.tree = tree  # what is on disk, as the view last took it in
        self.unsaved: set[str] = set()  # unreadable or too large
        self.set_up: dict[str, Change] = {}  # what the set-up command did
        self.copied: set[str] = set()  # the supplied paths of which it has a copy
        self.overlaid: list[str] = []  # those that a sandbox lays over
        self.read_only: list[str] = []  # and those that it can only show
        self.environment: Path | None = None  # a Python environment elsewhere, also laid over
        self.environment_layer = self.scratch / "environment"
        self.temporary = self.scratch / "tmp"
        self.cache = home / "cache"  # of package managers; it stays for the next borrower
        self.borrowed_at = time.time_ns()
        self.prepared_at = self.borrowed_at
        self.ignored = frozenset[str]()  # as of the last look
        self._carried = CarriedCopies(workspace.root, self.folder, ())
        self.permissions = PermissionKeeper(self.folder)
        self._scanner = Scanner(self._trees, self.folder, home / "stamps", home.name)
        self._survey = LiveSurvey(workspace.places, self._trees, workspace.inotify, self.folder)
        self._seen = tree  # what is on disk, as of the last look
        self._reservation = home / _RESERVED
        self._clean_mark = self.scratch / "clean"
        self._idle = IdlePeriod(self.scratch / "idle")

    @classmethod
    def borrow(cls, workspace: Workspace, tree: str, is_watched: bool) -> Self:
        """A watcher is worth its cost only if there will be looks."""
        for number in itertools.count():
            home = workspace.places.checkouts / str(number)
            home.mkdir(parents=True, exist_ok=True)
            lock = try_lock(home / "lock")
            if lock and not (home / _RESERVED).exists():
                break
            if lock:
                lock.close()
        assert lock
        checkout = cls(workspace, home, lock, tree)
        folders = checkout._reset(tree, may_trust_mark=is_watched)
        if is_watched and not spelling.ignores_spelling(checkout.folder.parent):
            checkout._survey.begin_with(folders)
        else:
            checkout._survey.stop()
        return checkout

    @classmethod
    def reserved_for(cls, workspace: Workspace, owner: str) -> Self | None:
        for reservation in workspace.places.checkouts.glob(f"*/{_RESERVED}"):
            with contextlib.suppress(FileNotFoundError):  # another lane has just given it up
                tree, _, holder = reservation.read_text().partition(" ")
                if holder == owner:
                    home = reservation.parent
                    checkout = cls(workspace, home, locked(home / "lock"), tree)
                    checkout.supplied.update(workspace.extras)
                    return checkout
        return None

    def reserve(self, owner: str | None) -> None:
        if owner:
            replace_file(self._reservation, f"{self.tree} {owner}".encode())
        else:
            self._reservation.unlink(missing_ok=True)

    @property
    def is_reserved(self) -> bool:
        return self._reservation.exists()

    def release(self) -> None:
        """Clears it now, so that the next borrower's first command need not wait for that."""
        self._survey.stop()
        with self._lock, contextlib.suppress(OSError, Failed):  # the next borrower tries again
            if not self.is_reserved:
                self._empty_scratch()
                began_at = self.scratch.stat().st_ctime_ns
                folders, unreadable = self._clear(self._seen)
                if not (unreadable or self._scanner.has_links):
                    count = self._scanner.file_count
                    state = clean_mark.CleanState(self.tree, count, folders, began_at)
                    clean_mark.leave(self._clean_mark, self.folder, state)

    def put(self, changes: Sequence[Change]) -> None:
        if not changes:
            return
        tree = self._trees.edit(self.tree, {change.path: change.after for change in changes})
        ignores_spelling = spelling.ignores_spelling(self.folder.parent)
        if ignores_spelling:
            self._refuse_clashes(tree, changes)
        for change in changes:
            self.set_up.pop(change.path, None)
        for path, _, after in changes:
            if not after and not disk.obstacle(self.folder, path):
                remove(self.folder / path)
                disk.prune(self.folder, path)
        for path, _, after in changes:
            if after:
                obstacle = disk.obstacle(self.folder, path)
                if obstacle:
                    remove(self.folder / obstacle)
                if ignores_spelling:
                    spelling.respell_folders(self.folder, path)
                target = self.folder / path
                target.parent.mkdir(parents=True, exist_ok=True)
                remove(target)
                disk.create(target, after.mode, self._trees.objects.pieces(after.id))
        was_seen = self._seen == self.tree
        self.tree = tree
        files = {change.path: change.after for change in changes}
        self._seen = tree if was_seen else self._trees.edit(self._seen, files)
        self._scanner.wrote(self._seen, files)
        self._survey.note(files)

    def _refuse_clashes(self, tree: str, changes: Sequence[Change]) -> None:
        """One of two such files would overwrite the other, and that would merge."""
        for folder in {"", *disk.folders_of(change.path for change in changes if change.after)}:
            names = self._trees.children(self._trees.folder(tree, folder) or EMPTY_TREE)
            paths = [os.path.join(folder, name) for name in names]
            for path, other in spelling.clashes(self.folder.parent, paths):
                raise Refused(
                    f"The project has both {plain(path)} and {plain(other)}, which are one name on"
                    " the disk of LUMI's data folder, so no command can run. The user can rename"
                    " one, or set LUMI_HOME to a folder on a disk that tells them apart."
                )

    @property
    def files(self) -> set[str]:
        """Those of its tree."""
        return self._scanner.known(self._seen)

    def note_touched(self, paths: Sequence[str]) -> None:
        """Their times have changed and their content has not, so no scan need read them."""
        self._scanner.wrote(self._seen, paths)

    def private(self, path: str) -> PrivateFolder:
        """Its own version of a supplied path."""
        lower = self.workspace.root / path if path in self.overlaid else None
        return PrivateFolder(self.folder / path, lower)

    def withhold(self, path: str) -> None:
        """Takes a supplied file away."""
        for top in self.supplied.intersection((path, *disk.parents(path))):
            self.private(top).remove(path[len(top) + 1 :])

    def look(self) -> str:
        """The tree on disk, as commands have left it."""
        if self._idle.is_unexamined:
            self._undo_idle_edits()
        self._take_in(set())
        changes = list(self._trees.changes(self.tree, self._seen))
        moved = moved_here(self.folder, self.ignored, changes)
        if self.permissions.put_back(changes) or moved:
            self._take_in(moved)
            self._survey.note(moved)  # so that their folders are watched
        return self._seen

    def _undo_idle_edits(self) -> None:
        """They are not the lane's work. Done at the first look, this holds up no first command."""
        paths = self._idle.last_written_in_it(self.folder, self.files)
        entries = {path: self._trees.file(self.tree, path) for path in paths}
        self.put([Change(path, entry, entry) for path, entry in entries.items()])
        self._idle.forget()

    @property
    def is_watched(self) -> bool:
        return self._survey.is_watching

    def doubt_watcher(self) -> None:
        """The next look reads the status of every file."""
        self._survey.doubt()

    def _take_in(self, moved: Set[str]) -> None:
        if not self._update(moved):
            self._scan(moved)
        self._survey.confirm()

    def _update(self, moved: Set[str]) -> bool:
        """Returns False if only a scan can tell what has changed."""
        # What is written through an overlay is not reported for the layer beneath.
        self._survey.note(filter(self._survey.watches, self.overlaid))
        self._survey.note(self._scanner.changed_links())
        found = None if moved or not self._carried.is_empty else self._survey.changes(self._seen)
        if found is None or self._scanner.has_new_link(found.paths | found.files):
            return False
        tree, skipped = self._scanner.rescan(self._seen, found.held)
        if self._homes_gone(lambda folder: self._trees.folder(tree, folder) is not None):
            return False
        new = set(filter(self._is_by_command, found.files - found.held))
        self._seen, skipped_new = self._scanner.rescan(tree, new)
        still_unsaved = self.unsaved.difference(within(found.paths, self.unsaved))
        self.unsaved = still_unsaved | skipped | skipped_new
        self.ignored = self._survey.ignored
        return True

    def _scan(self, moved: Set[str]) -> None:
        known = self._scanner.known(self._seen)
        found = self._survey.whole(self._seen, known)
        new = set(filter(self._is_by_command, found.files - known))
        self._carried = self._carried_copies(found.files - self.supplied)
        new = {path for path in new if not self._carried.holds(path)}
        self._seen, self.unsaved = self._scanner.scan(known | new | moved, self._seen)
        self.ignored = self._survey.ignored

    def dropped(self) -> list[str]:
        """The ignored paths in which commands have made or changed something."""

        def is_lost(path: str) -> bool:
            is_kept = self._trees.file(self.tree, path) or self._carried.holds(path)
            return self._is_by_command(path) and not is_kept

        return [p for p in sorted(self.ignored) if any(map(is_lost, files_under(self.folder, [p])))]

    def _carried_copies(self, files: set[str]) -> CarriedCopies:
        filled = disk.folders_of(files) if disk.folders_of(self.supplied) else set()
        gone = self._homes_gone(filled.__contains__)
        supplied = (path for path in self.supplied if disk.is_among(path, gone))
        return CarriedCopies(self.workspace.root, self.folder, supplied)

    def _homes_gone(self, has_files: Callable[[str], bool]) -> set[str]:
        """The workspace's folders that held supplied paths, and have none of their files here."""
        emptied = [folder for folder in disk.folders_of(self.supplied) if not has_files(folder)]
        start = self.workspace.last_snapshot() if emptied else EMPTY_TREE
        return {folder for folder in emptied if self._trees.folder(start, folder)}

    def _is_by_command(self, path: str) -> bool:
        is_supplied = disk.is_among(path, self.supplied)
        return not is_supplied or is_newer(self.folder / path, self.prepared_at)

    def spare(self, path: str) -> Path:
        """Where the last borrower's copy of a dependency folder waits for a clone to reuse it."""
        return self.scratch / f"spare{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"

    def _reset(self, tree: str, may_trust_mark: bool) -> set[str]:
        """Leaves nothing of the last borrower. Returns the folders, and some that have gone."""
        mark = clean_mark.take(self._clean_mark, self.folder)
        unreadable: set[str] = set()
        if not mark:
            self._empty_scratch()
        # A file that has been rewritten in place since leaves the mark standing.
        is_trusted = may_trust_mark and mark and mark.file_count >= MANY_FILES
        if mark and is_trusted and self._scanner.remembers(mark.tree):
            self.tree = mark.tree
            self._seen = mark.tree
            folders = mark.folders
            self._idle.end(mark.cleared_at)
        else:
            folders, unreadable = self._clear(None)
        changes = {path: Change(path, None, self._trees.file(tree, path)) for path in unreadable}
        changes |= {change.path: change for change in self._trees.changes(self.tree, tree)}
        self.put(list(changes.values()))
        return folders | disk.folders_of(changes)

    def _empty_scratch(self) -> None:
        remove(self.scratch)
        self.temporary.mkdir(parents=True)

    def _clear(self, last: str | None) -> tuple[set[str], set[str]]:
        """Of all but the files that it knows. Returns the folders, and the unreadable files."""
        self.folder.mkdir(exist_ok=True)
        known = self._scanner.known(last)
        kept: set[str] = set()
        self.tree, unreadable = self._scanner.take(self._sweep(known, kept), last)
        self._seen = self.tree
        return kept, unreadable

    def _sweep(self, files: set[str], kept: set[str]) -> Iterator[Status]:
        """Yields these files, adds their folders to `kept`, and clears away all else."""
        folders = disk.folders_of(files)
        prefixes = [""]
        while prefixes:
            prefix = prefixes.pop()
            kept.add(prefix.rstrip("/"))
            folder = self.folder / prefix
            folder.chmod(0o755)
            with disk.entries(folder) as entries:
                for entry in entries:
                    path = prefix + entry.name
                    is_folder = entry.is_dir(follow_symlinks=False)
                    if path in files and (entry.is_symlink() or entry.is_file()):
                        yield path, entry.stat(follow_symlinks=False)
                    elif is_folder and path in folders:
                        prefixes.append(f"{path}/")
                    elif is_folder and path in self.workspace.extras:
                        (self.folder / path).chmod(0o755)
                        (self.folder / path).rename(self.spare(path))
                    else:
                        remove(self.folder / path)
