"""What may leave this machine: no ignored or protected file, and none that holds a key."""

import os
import re
import threading
from pathlib import Path
from typing import NamedTuple

from lumi_actors.host_bridge.workspace.scan import Scanner
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.providers.keys import renewed
from lumi_actors.substrate.fs import disk, ignore
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.trees import Change, Entry

# Its second line, since keys of one kind all begin alike. Any other line may be short.
_PEM_KEY = re.compile(rb"BEGIN [A-Z ]*PRIVATE KEY-----\s+\S+\s+(\S{40,})")


class OutgoingTree(NamedTuple):
    tree: str
    # Paths at which it differs from the view's own tree. No command's change to them counts.
    untouchable: frozenset[str]


class OutgoingTrees:
    """Each tree is judged by its difference from the last, so an edit costs no walk."""

    def __init__(self, spec: RunSpec, workspace: Workspace) -> None:
        self._spec = spec
        self._workspace = workspace
        self._trees = workspace.trees
        self._named = frozenset(spec.options.cluster_file)
        self._scanner = Scanner(self._trees, workspace.root, spec.scratch / "named", "cluster")
        self._lock = threading.Lock()
        self._grounds: object = None
        self._last = EMPTY_TREE
        self._last_allowed = EMPTY_TREE
        self._withheld: set[str] = set()  # of the last
        self._ever_ignored: set[str] = set()
        self._cluster_keys = _pem_keys_in(spec.options.cluster_tls.secret_files)
        self.files_with_keys: set[str] = set()
        self.protected_files: set[str] = set()

    def of(self, tree: str) -> OutgoingTree:
        with self._lock:
            with self._workspace.held():
                snapshot = self._workspace.last_snapshot()
            self._judge(tree, snapshot)
            added = self._named_files(tree, snapshot)
            outgoing = self._trees.edit(self._last_allowed, added)
            return OutgoingTree(outgoing, frozenset(self._withheld | added.keys()))

    def _judge(self, tree: str, snapshot: str) -> None:
        rules = IgnoreRules(self._workspace.root)
        keys = [key.encode() for key in renewed(self._spec.places.home, self._spec.secrets)]
        keys += self._cluster_keys
        grounds = rules.patterns, keys, self._workspace.left_out
        if grounds != self._grounds:
            self._grounds = grounds
            self._last = EMPTY_TREE
            self._last_allowed = EMPTY_TREE
            self._withheld = set()
        withheld = set(self._withheld)
        allowed: dict[str, Entry | None] = {}
        for change in self._trees.changes(self._last, tree):
            withheld.discard(change.path)
            allowed[change.path] = change.after
            if change.after and self._must_stay(change, rules, keys, snapshot):
                withheld.add(change.path)
                allowed[change.path] = None
        self._last_allowed = self._trees.edit(self._last_allowed, allowed)
        self._last = tree
        self._withheld = withheld

    def _must_stay(
        self, change: Change, rules: IgnoreRules, keys: list[bytes], snapshot: str
    ) -> bool:
        path, _, entry = change
        assert entry
        if disk.is_among(path, self._named):
            return False
        if rules.hide(path):
            if os.path.basename(path) not in (ignore.NAME, ignore.CLINES):
                self.protected_files.add(path)
            return True
        if self._is_persons_ignored_file(path, snapshot):
            return True
        if self._trees.objects.holds_any(entry.id, keys):
            self.files_with_keys.add(path)
            return True
        return False

    def _is_persons_ignored_file(self, path: str, snapshot: str) -> bool:
        """One joins a lane's tree when the lane edits it."""
        is_ignored = disk.is_among(path, self._workspace.left_out)
        if is_ignored and os.path.lexists(self._workspace.root / path):
            self._ever_ignored.add(path)
        return path in self._ever_ignored and not self._trees.file(snapshot, path)

    def _named_files(self, tree: str, snapshot: str) -> dict[str, Entry | None]:
        """The ignored ones, which no tree holds."""
        if not self._named:
            return {}
        root = self._workspace.root
        paths = set(self._named)
        for name in self._named:
            if disk.has_folder(root, name):
                paths.update(str(file.relative_to(root)) for file in disk.walk(root / name))
        ignored = {path for path in paths if disk.is_among(path, self._workspace.left_out)}
        found, _ = self._scanner.scan({path for path in ignored if ".git" not in path.split("/")})
        return {
            path: entry
            for path, _, entry in self._trees.changes(EMPTY_TREE, found)
            if not (self._trees.find(tree, path) or self._trees.file(snapshot, path))
        }


def _pem_keys_in(files: list[Path]) -> list[bytes]:
    return [key for file in files if file.is_file() for key in _PEM_KEY.findall(file.read_bytes())]
