"""A lane's view: how edits and commands change it, and how it is saved."""

import hashlib
import json
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec.structs import replace

from lumi_actors.execution.sandbox import Sandbox
from lumi_actors.execution.site import Site
from lumi_actors.host_bridge.checkouts.checkout import Checkout
from lumi_actors.host_bridge.checkouts.deletions import Deletions
from lumi_actors.host_bridge.checkouts.intended_changes import intended_changes
from lumi_actors.host_bridge.checkouts.prepare_checkout import former_site, prepare_checkout
from lumi_actors.host_bridge.checkouts.supply import CopyNeeds
from lumi_actors.host_bridge.dependencies.checkout_installs import CheckoutInstalls
from lumi_actors.host_bridge.dependencies.folders import holds_dependencies
from lumi_actors.host_bridge.lane_repository.lane_git import LaneGit
from lumi_actors.host_bridge.views.shared import SharedByViews
from lumi_actors.host_bridge.views.tree_view import TreeView
from lumi_actors.host_bridge.workspace.obstacles import new_paths, one_name, refuse_blocked
from lumi_actors.host_bridge.workspace.scan import store
from lumi_actors.merge.files import Merged, MergeRules, merge_files
from lumi_actors.messages.governance import Lease
from lumi_actors.substrate.db.database import transaction
from lumi_actors.substrate.db.views import (
    ViewKey,
    ViewState,
    bundle_view,
    load_view,
    pin_view,
    save_view,
)
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.git.sparse import NOT_CHECKED_OUT, not_checked_out
from lumi_actors.substrate.git.trees import Change, Entry

_saving = threading.Lock()  # SQLite would have a crowd of lanes poll for its own lock


class LaneView(TreeView):
    def __init__(self, shared: SharedByViews, has_setup: bool, checks: Sequence[str] = ()) -> None:
        super().__init__(shared)
        self.target = shared.target
        self.checks = checks  # that the lane's work must pass
        self.heard: dict[str, Entry | None] = {}  # the target's files, as the lane was told of them
        self._git = LaneGit(shared.spec.places, shared.git)
        self._deletions: Deletions | None = None  # a check has none
        self._is_set_up = not has_setup
        self._may_install = has_setup
        self._key: ViewKey | None = None
        self._needed_lanes: Sequence[str] = ()
        self._site: Site | None = None
        self._has_run_since_scan = False

    @property
    def lane(self) -> str:
        assert self._key
        return self._key.lane

    def open(self, key: ViewKey, needs: Sequence[str]) -> None:
        """Goes on from the saved state or, if there is none, from the target as it is."""
        self._key = key
        self._needed_lanes = needs
        name = hashlib.sha256(self._owner.encode()).hexdigest()[:16]
        self._git.shelf = self.spec.places.task(self.spec.task) / f"{name}.git"
        self._deletions = Deletions(self._git.shelf.with_suffix(".swept"))
        saved = load_view(self.database, key)
        with self.workspace.held():
            if not saved:
                self.target.assign(key.lane)
            with self.target.in_place(key.lane, needs=needs):
                base = self.target.snapshot(self._git.based_at)
            landed = self.target.count()
        self.state = saved or ViewState(base, base, base, landed)
        self.save(self.state)
        self.checkout = Checkout.reserved_for(self.workspace, self._owner)
        self._site = former_site(self.spec, self.checkout) if self.checkout else None
        self.collect()
        self._give_back()

    def in_place(self) -> AbstractContextManager[None]:
        """Around a look at the target. Needs the workspace's lock."""
        paths = [change.path for change in self.state.changes(self.trees)]
        return self.target.in_place(self.lane, paths, self._needed_lanes)

    def landable(self) -> tuple[list[Change], list[Change]]:
        """The changes that its target takes, and the others. Needs the workspace's lock."""
        changes = self.state.changes(self.trees)
        refused = self.target.refuses([change.path for change in changes])
        taken = [change for change in changes if change.path not in refused]
        return taken, [change for change in changes if change.path in refused]

    def merge_with_target(self, allow_checked: bool) -> Merged:
        """Needs the workspace's lock."""
        own, _ = self.landable()
        rules = MergeRules(allow_checked, IgnoreRules(self.workspace.root).hide)
        return merge_files(self.trees, self.state.base, own, self.target.files(), rules)

    def note_failed_check(self) -> None:
        if self.state.failed_at is None:
            state = self.state
            self.save(replace(state, failed_at=state.head, installs_at_failure=len(state.installs)))

    def close(self) -> None:
        self._give_back()
        super().close()

    @property
    def git_folder(self) -> Path | None:
        """The lane's own Git directory, if it holds commits or a stash."""
        return self._git.used(self.checkout) or self._git.used_on_a_worker()

    @property
    def has_run_commands(self) -> bool:
        """As far as that can have left a trace."""
        return bool(self.checkout or self.git_folder or self.swept_away())

    def unsaved(self) -> list[str]:
        """The files that commands have made, and that are unreadable or too large."""
        return sorted(self.checkout.unsaved) if self.checkout else []

    def dropped(self) -> list[str]:
        """The ignored paths in which commands have made or changed something."""
        return self.checkout.dropped() if self.checkout else []

    def swept_away(self) -> set[str]:
        """The files that commands deleted without naming them."""
        return self._deletions.swept() if self._deletions else set()

    def renew_git(self, keep_refs: bool) -> None:
        self._site = None
        self._git.renew(self.checkout, keep_refs)

    def save(self, state: ViewState, effect: str | None = None) -> None:
        if self._key:
            bundle = bundle_view(self.trees, state)
            with _saving, transaction(self.database):
                save_view(self.database, self._key, state)
                pin_view(self.trees, self._key, bundle)
                if effect:
                    self.note_effect(effect)
        self.state = state

    def move_to(self, state: ViewState, effect: str | None = None) -> None:
        """Saves a new state, and brings the checkout along."""
        changes = list(self.trees.changes(self.state.head, state.head))
        self.save(state, effect)
        if self.checkout:
            self.checkout.put(changes)

    def commit(self, key: str, changes: Sequence[Change], lease: Lease) -> bool:
        self._refuse_hidden_clashes(changes)
        state = self.state
        # An ignored file joins the base when it is first edited, so that it can merge.
        joining = {
            path: self._original(path, before)
            for path, before, _ in changes
            if self._is_extra(path) and not self._is_known(path)
        }
        base = self.trees.edit(state.base, joining)
        head = self.trees.edit(state.head, {path: after for path, _, after in changes})
        self.move_to(replace(state, base=base, head=head), key)
        if self.checkout and joining:
            self.checkout.put([change for change in changes if change.path in joining])
        return True

    def _refuse_hidden_clashes(self, changes: Sequence[Change]) -> None:
        """The gate would find them too, but only once all the work is done."""
        new = new_paths(changes)
        if not self.target.branch:
            hidden = not_checked_out(self.workspace.root, new)
            refuse_blocked(dict.fromkeys(hidden, NOT_CHECKED_OUT))
        going = {change.path for change in changes if not change.after}
        for path in new:
            listed = os.path.join(os.path.dirname(path), self.listed_name(path))
            if listed != path and listed not in going:
                refuse_blocked({path: one_name(path, listed)})

    def begin_command(self, key: str | None, text: str) -> bool:
        if self._key:
            checkout = self._borrow()
            checkout.reserve(self._owner)
            checkout.permissions.note_command(text)
            self._has_run_since_scan = checkout.is_watched
        if self._deletions:
            self._deletions.note_command(text)
        return super().begin_command(key, text)

    def collect(self, keep: bool = True, is_final: bool = True) -> None:
        if not (self._key and self.checkout):
            return
        tree = self.checkout.look()
        state = self.state
        changes = list(self.trees.changes(self.checkout.tree, tree))
        if keep and self._deletions:
            self._deletions.note_changes(changes)
        if keep and changes:
            files = intended_changes(self.trees, changes, self.checkout.set_up, self._site)
            self.save(replace(state, head=self.trees.edit(state.head, files)))
        self.checkout.tree = tree  # only now, so that what could not be saved is found again
        if not keep:  # set-up has run, and may have overwritten the lane's earlier edits
            own = {change.path: change for change in self.trees.changes(state.base, state.head)}
            self.checkout.set_up |= {change.path: change for change in changes}
            self.checkout.put([own[change.path] for change in changes if change.path in own])
        if keep and is_final:
            self._keep_installs()
        self.checkout.reserve(None if is_final else self._owner)

    def collect_by_scan(self) -> None:
        """Before the work is judged. No watcher hears of a write through a passing hard link."""
        if self.checkout and self._is_set_up and self._has_run_since_scan:
            may_be_running = self.checkout.is_reserved
            self.checkout.doubt_watcher()
            self.collect(is_final=not may_be_running)
            self._has_run_since_scan = may_be_running

    def site(self, sandbox: Sandbox) -> Site:
        checkout = self.checkout
        if not checkout:
            with ThreadPoolExecutor(1) as aside:  # if this fails, so will the copy, and say why
                aside.submit(self._git.prepare, self.state.base)
                checkout = self._borrow()
        # A command may have moved away a folder that the sandbox mounts.
        if not (self._site and all(disk.is_folder(checkout.folder / p) for p in checkout.overlaid)):
            stores = self._git.install(checkout, self.state.base)
            self._site = prepare_checkout(self.spec, checkout, sandbox, self._needs(), stores)
            self._prepare(checkout)
            if self._is_set_up:
                self._give_installs()
        return self._site

    def finish_set_up(self) -> None:
        """Installs come after it, since it may make their folders anew."""
        self._is_set_up = True
        self._give_installs()

    def unlock_dependencies(self) -> bool:
        locked = self.checkout.read_only if self.checkout else []
        if self._may_install or self._dependency_folders().isdisjoint(locked):
            return False
        self._may_install = True
        self._site = None
        return True

    def _prepare(self, checkout: Checkout) -> None:
        """Anything else that a newly prepared checkout needs."""

    def _needs(self) -> CopyNeeds:
        if self._may_install:
            return CopyNeeds(written=self.workspace.extras)
        installs = map(self.installs.load, self.wanted_installs())
        return CopyNeeds(written=frozenset(folder for each in installs for folder in each.folders))

    def _dependency_folders(self) -> set[str]:
        root = self.workspace.root
        return {path for path in self.workspace.extras if holds_dependencies(root, path)}

    def _give_installs(self) -> None:
        assert self.checkout and self._site
        self._installed = self._installed or CheckoutInstalls(self.installs, self.checkout)
        self._installed.apply(self.wanted_installs(), self._site)
        if self._key:
            self._installed.mark()

    def _keep_installs(self) -> None:
        name = self._installed.capture(self._site) if self._installed and self._site else None
        if name:
            self.save(replace(self.state, installs=(*self.state.installs, name)))

    @property
    def _keeps_changes(self) -> bool:
        return self._key is not None

    @property
    def _owner(self) -> str:
        return json.dumps(self._key)

    def _give_back(self) -> None:
        if self.checkout:
            self._git.shelve(self.checkout)
            self.checkout.release()
        self.checkout = None
        self._site = None
        self._installed = None

    def _original(self, path: str, shown: Entry | None) -> Entry | None:
        """An ignored file as the lane got it, before any of its commands changed it."""
        status = disk.status(self.workspace.root / path)
        if status and self.checkout and status.st_ctime_ns < self.checkout.borrowed_at:
            return store(self.trees, self.workspace.root / path)
        return shown if status else None
