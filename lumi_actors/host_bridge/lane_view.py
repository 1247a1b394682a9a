"""A private view: a fixed base and the changes to it. It has a folder only once it needs one."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from lumi_actors.host_bridge import disk
from lumi_actors.host_bridge.checkout import Checkout
from lumi_actors.host_bridge.furnish import furnish
from lumi_actors.host_bridge.sandbox import Sandbox
from lumi_actors.host_bridge.site import Site
from lumi_actors.host_bridge.view import View
from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.host import FOLDER, SYMLINK, File
from lumi_actors.messages.session import Session
from lumi_actors.substrate.database import transaction
from lumi_actors.substrate.trees import Change
from lumi_actors.substrate.views import ViewKey, ViewState, load_view, save_view


class LaneView(View):
    state: ViewState

    def __init__(self, session: Session, workspace: Workspace, has_setup: bool) -> None:
        super().__init__(session, workspace)
        self.unsaved: set[str] = set()  # files that commands left unreadable or too large
        self._has_setup = has_setup
        self._key: ViewKey | None = None
        self._checkout: Checkout | None = None
        self._sites: dict[str, Site] = {}  # for the current base

    def open(self, key: ViewKey) -> None:
        """Goes on from the saved state or, if there is none, from the workspace as it is."""
        self._key = key
        with self.workspace.held():
            base, landed = self.workspace.snapshot(), self.workspace.writes.count()
        self.state = load_view(self.database, key) or ViewState(base, base, base, landed)
        self.save(self.state)
        if left := Checkout.reserved_for(self.workspace, self._owner):
            self._checkout = left
            self.collect()
            left.release()
            self._checkout = None

    def open_throw_away(self, tree: str) -> None:
        self.state = ViewState(tree, tree, tree, 0)

    def close(self) -> None:
        if self._checkout:
            self._checkout.release()
        super().close()

    def save(self, state: ViewState, effect: str | None = None) -> None:
        if self._key:
            with transaction(self.database):
                save_view(self.database, self.trees, self._key, state)
                if effect:
                    self.note_effect(effect)
        self.state = state

    def move_to(self, state: ViewState, effect: str | None = None) -> None:
        """Saves a new state, and brings the checkout along."""
        changes = list(self.trees.changes(self.state.head, state.head))
        self.save(state, effect)
        if self._checkout:
            self._checkout.put(changes)

    def commit(self, key: str, changes: Sequence[Change], lease: Lease) -> bool:
        state = self.state
        # An ignored file joins the base when it is first edited, so that it can merge.
        joining = {
            path: before if disk.status(self.workspace.root / path) else None
            for path, before, _ in changes
            if self._is_extra(path) and not self._is_known(path)
        }
        base = self.trees.edit(state.base, joining)
        head = self.trees.edit(state.head, {path: after for path, _, after in changes})
        self.move_to(replace(state, base=base, head=head), key)
        if self._checkout and joining:
            self._checkout.put([change for change in changes if change.path in joining])
        return True

    def begin_command(self, key: str) -> bool:
        self._borrow().reserve(self._owner)
        return super().begin_command(key)

    def collect(self, keep: bool = True, is_final: bool = True) -> None:
        if self._key and self._checkout:
            changes, self.unsaved = self._checkout.collect()
            if keep and changes:
                head = self.trees.edit(self.state.head, {path: after for path, _, after in changes})
                self.save(replace(self.state, head=head))
            self._checkout.reserve(None if is_final else self._owner)

    def site(self, sandbox: Sandbox) -> Site:
        base = self.state.base
        if base not in self._sites:
            site = furnish(self.session, self._borrow(), base, sandbox, self._has_setup)
            self._sites = {base: site}
        return self._sites[base]

    def searchable(self, path: str) -> Path | None:
        if not os.path.isabs(path) and self.trees.find(self.state.head, path):
            return self._borrow().folder / path
        return self.workspace.root / path if self._is_extra(path) else self.on_disk(path)

    def on_disk(self, path: str) -> Path | None:
        """For what the view does not hold: paths outside it, and ignored ones."""
        if os.path.isabs(path):
            return Path(path)
        if self._is_known(path):
            return None
        folders = [self._checkout.folder] if self._checkout else []
        folders += [self.workspace.root] if self._is_extra(path) else []
        places = (folder / path for folder in folders if not disk.obstacle(folder, path))
        return next(filter(disk.status, places), None)

    def link_target(self, path: str) -> str | None:
        entry = None if os.path.isabs(path) else self.trees.find(self.state.head, path)
        if not entry:
            return super().link_target(path)
        return os.fsdecode(self.trees.objects.read(entry.id)) if entry.mode == SYMLINK else None

    def children(self, path: str) -> dict[str, bool] | None:
        found = super().children(path)
        if os.path.isabs(path):
            return found
        entry = self.trees.find(self.state.head, path)
        if entry and entry.mode == FOLDER:
            own = self.trees.children(entry.id)
            found = (found or {}) | {name: child.mode == FOLDER for name, child in own.items()}
        if found is not None and disk.is_folder(self.workspace.root / path):
            for name, is_folder in disk.children(self.workspace.root / path).items():
                inner = os.path.join(path, name)
                if self._is_extra(inner) and not self._is_known(inner):
                    found.setdefault(name, is_folder)
        return found

    def load(self, path: str) -> File:
        if os.path.isabs(path) or not self._is_known(path):
            return super().load(path)
        state = self.state
        origin, base, now = (
            self.trees.file(t, path) for t in (state.origin, state.base, state.head)
        )
        if not now:
            return File(path, changed=True)
        data = self.trees.objects.read(now.id)
        return File(path, now.id, data, now.mode, recent=origin != base, changed=base != now)

    @property
    def _owner(self) -> str:
        return json.dumps(self._key)

    def _borrow(self) -> Checkout:
        self._checkout = self._checkout or Checkout.borrow(self.workspace, self.state.head)
        return self._checkout

    def _is_known(self, path: str) -> bool:
        return any(self.trees.file(tree, path) for tree in (self.state.head, self.state.base))

    def _is_extra(self, path: str) -> bool:
        return not self.workspace.extras.isdisjoint((path, *disk.parents(path)))
