"""What file tools see. Every path that a model gives is resolved and judged here."""

import glob
import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from lumi_actors.execution.sandbox import Sandbox
from lumi_actors.execution.site import Site
from lumi_actors.host_bridge.views.special_files import refuse_special_file
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.errors import NoSuchPath, Refused
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.host import File, Previewed, Write
from lumi_actors.messages.patterns import is_valid
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import PROTECTED, plain, readable
from lumi_actors.substrate.db.database import connect
from lumi_actors.substrate.fs import disk, spelling
from lumi_actors.substrate.fs.disk import MAX_DEPTH
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.fs.survey import CACHES, DEPENDENCIES
from lumi_actors.substrate.git.gitignore import GitIgnore
from lumi_actors.substrate.git.objects import blob_id
from lumi_actors.substrate.git.patches import diff
from lumi_actors.substrate.git.trees import Change, Entry, sides_of

MAX_LINKS = 40
MAX_NAME_BYTES = 255
_PLACEHOLDER = PROTECTED.encode()


class View(ABC):
    """Below `resolve`, a path is relative to the workspace or, if outside it, absolute."""

    is_shared = False  # with the user

    def __init__(self, spec: RunSpec, workspace: Workspace) -> None:
        self.spec = spec
        self.workspace = workspace
        self.trees = workspace.trees
        self.database = connect(spec.places.database)

    @abstractmethod
    def on_disk(self, path: str) -> Path | None:
        """Where this path can be found as a real file or folder."""

    @abstractmethod
    def commit(self, key: str, changes: Sequence[Change], lease: Lease) -> bool:
        """Returns False, with nothing changed, if a file is not as its change expects."""

    @abstractmethod
    def site(self, sandbox: Sandbox) -> Site:
        """Where commands run."""

    @abstractmethod
    def collect(self, keep: bool = True, is_final: bool = True) -> None:
        """Takes in what commands have changed. It is final if none is still running."""

    def begin_command(self, key: str | None, text: str) -> bool:
        """Returns False if a command has begun under this key before."""
        return key is None or self.note_effect(key)

    def finish_set_up(self) -> None:  # noqa: B027
        """The set-up command has passed."""

    def unlock_dependencies(self) -> bool:
        """Makes read-only dependency folders writable. Returns whether there were any."""
        return False

    def close(self) -> None:
        self.database.close()

    def link_target(self, path: str) -> str | None:
        place = self.on_disk(path)
        return disk.link_target(place) if place else None

    def listed_name(self, path: str) -> str:
        """Of what the path opens, on a disk that ignores case or Unicode form."""
        place = self.workspace.root / path
        return spelling.listed_name(place.parent, place.name)

    def children(self, path: str) -> dict[str, bool] | None:
        place = self.on_disk(path)
        return disk.children(place) if place and disk.is_folder(place) else None

    def load(self, path: str) -> File:
        place = self.on_disk(path)
        content = disk.load(place) if place else None
        if not (place and content):
            return File(path, mode=disk.NEW_FILE)
        mode, data = content
        recent = place.lstat().st_ctime > self.spec.began
        return File(path, blob_id(data), data, mode, recent)

    def searchable(self, path: str) -> Path | None:
        return self.on_disk(path)

    def resolve(self, given: str, to_write: bool = False, follow: bool = True) -> str:
        path = self.followed(given, follow)
        is_data = (self.workspace.root / path).is_relative_to(self.spec.places.home)
        if is_data or os.path.isabs(path):
            self._judge_outside(given, self.workspace.root / path, to_write)
        protector = None if is_data else self._protector(given, path)
        if protector:
            raise Refused(f"{given} is protected by {protector}. Do without it, or ask the user.")
        if to_write and ".git" in path.lower().split("/"):
            raise Refused(f"{given} is inside .git, which file tools never write.")
        if plain(path) != path:
            raise Refused(f"{given} leads to a name that is not valid text; use a command.")
        return path

    def read(self, given: str, to_write: bool, follow: bool) -> File:
        file = self.load(self.resolve(given, to_write, follow))
        if file.version is None and self.children(file.path) is not None:
            raise Refused(f"{given} is a folder. This tool takes a file.")
        if file.version is None:
            refuse_special_file(given, self.on_disk(file.path))
        return file

    def listing(self, given: str, recursive: bool, limit: int) -> list[str]:
        """Breadth first, so that a listing that is cut still shows the top levels whole."""
        start = self.resolve(given)
        rules = IgnoreRules(self.workspace.root)
        if self.children(start) is None:
            if self.load(start).version is None:
                refuse_special_file(given, self.on_disk(start))
                raise NoSuchPath(f"There is no folder {given}.")
            return [start]
        found: list[str] = []
        folders = deque([start])
        clutter = self._clutter(start)
        while folders and len(found) < limit:
            folder = folders.popleft()
            for name, is_folder in sorted((self.children(folder) or {}).items()):
                path = os.path.join(folder, name)
                if name != ".git" and not rules.hide(path, is_folder):
                    found.append(f"{plain(path)}/" if is_folder else plain(path))
                    if recursive and is_folder and not clutter.ignores(path, True):
                        folders.append(path)
        return found[:limit]

    def hidden(self, words: Sequence[str], in_history: Sequence[str]) -> list[str]:
        def is_hidden(word: str) -> bool:
            matches = islice(glob.iglob(word, root_dir=self.workspace.root), 1000)
            return any(self._protector(each, self.followed(each, True)) for each in matches)

        rules = IgnoreRules(self.workspace.root)
        return [*filter(is_hidden, words), *filter(rules.hide, in_history)]

    def preview(self, writes: Sequence[Write], shown: Mapping[str, File]) -> Previewed:
        """`shown` are files as an editor has them."""
        changes = self._changes(writes, shown)
        text = readable(diff(self.trees, changes), self.spec.options.encoding)
        return Previewed(text, sides_of(changes))

    def write(self, key: str, writes: Sequence[Write], lease: Lease) -> bool:
        changes = self._changes(writes, {})
        is_current = all(
            (change.before and change.before.id) == write.expected
            and self.resolve(write.path, to_write=True, follow=False) == write.path
            for change, write in zip(changes, writes, strict=True)
        )
        return is_current and self.commit(key, changes, lease)

    def took_effect(self, key: str) -> bool:
        with self.workspace.held():  # a change that a crash cut off is settled first
            return self.workspace.writes.has_made(self.spec.task, key)

    def note_effect(self, key: str) -> bool:
        """Returns False if it was noted before."""
        self.database.execute("INSERT OR IGNORE INTO effects VALUES (?, ?)", (self.spec.task, key))
        return self.database.changes() > 0

    def _clutter(self, start: str) -> GitIgnore:
        """The folders that a listing names and does not enter, unless it starts in one."""
        lines = readable(self.load(".gitignore").data).splitlines()
        rules = GitIgnore((*CACHES, *DEPENDENCIES, *filter(is_valid, lines)))
        return GitIgnore(()) if rules.ignores(start, True) else rules

    def _changes(self, writes: Sequence[Write], shown: Mapping[str, File]) -> list[Change]:
        store = self.trees.objects.write
        going = {write.path for write in writes if write.data is None}
        coming = {write.path for write in writes} - going
        changes = []
        for write in writes:
            for parent in disk.parents(write.path) if write.expected is None else ():
                if parent in coming or (parent not in going and self.load(parent).version):
                    raise Refused(f"{parent} is a file, so {write.path} cannot be made.")
            old = shown.get(write.path) or self.load(write.path)
            if self._writes_placeholder(write, old):
                raise Refused(
                    f"{PROTECTED} stands for text that you may not see, and writing it to"
                    f" {write.path} would replace that text. Edit only other lines."
                )
            before = Entry(old.mode, store(old.data)) if old.version else None
            after = None if write.data is None else Entry(write.mode, store(write.data))
            changes.append(Change(write.path, before, after))
        return changes

    def _writes_placeholder(self, write: Write, old: File) -> bool:
        is_added = (write.data or b"").count(_PLACEHOLDER) > old.data.count(_PLACEHOLDER)
        return is_added and bool(old.version and IgnoreRules(self.workspace.root).patterns)

    def followed(self, given: str, follow: bool) -> str:
        """Like `realpath`, through this view's own links."""
        named = os.path.expanduser(given)
        parts = named.split("/")
        if "\0" in given:
            raise Refused("A path cannot hold a NUL character.")
        if len(parts) > MAX_DEPTH or max(len(os.fsencode(p)) for p in parts) > MAX_NAME_BYTES:
            raise Refused(f"A path has {MAX_DEPTH} levels at most, of {MAX_NAME_BYTES} bytes each.")
        here = "/" if os.path.isabs(named) else str(self.workspace.root)  # which has no link
        ahead = [part for part in reversed(parts) if part not in ("", ".")]
        links = 0
        while ahead:
            step = os.path.normpath(os.path.join(here, ahead.pop()))
            if (ahead or follow) and not self.workspace.root.is_relative_to(step):
                step = os.path.join(os.path.dirname(step), self.listed_name(self._shortened(step)))
            target = self.link_target(self._shortened(step)) if ahead or follow else None
            if target is None:
                here = step
                continue
            links += 1
            if links > MAX_LINKS:
                raise Refused(
                    f"{given} is a loop of symbolic links, or a chain of over {MAX_LINKS}."
                )
            here = "/" if os.path.isabs(target) else here
            ahead += reversed(target.split("/"))
        return self._shortened(here)

    def _shortened(self, path: str) -> str:
        root = os.path.join(self.workspace.root, "")
        return path[len(root) :] if f"{path}/".startswith(root) else path

    def _protector(self, given: str, path: str) -> str | None:
        """The ignore file that hides it. A rule may name a link, or what it leads to."""
        named = os.path.normpath(os.path.join(self.workspace.root, os.path.expanduser(given)))
        rules = IgnoreRules(self.workspace.root)
        for each in (path, self._shortened(named)):
            if not (rules.hide(each) or rules.hide(each, True)):
                continue  # which spares most paths the listing below
            source = rules.source(each, self.children(self.followed(each, True)) is not None)
            if source:
                return source
        return None

    def _judge_outside(self, given: str, path: Path, to_write: bool) -> None:
        if path.is_relative_to(self.spec.output) and not to_write:
            return
        if path.is_relative_to(self.spec.places.home):
            raise Refused(f"{given} is in LUMI's own data folder, which tools cannot use.")
        if "outside" not in self.spec.options.approve:
            raise Refused(f"{given} is outside the workspace, and the user has not allowed that.")
        if to_write and not self.is_shared:
            raise Refused(f"{given} is outside the workspace, and a lane writes only in its view.")
