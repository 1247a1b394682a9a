"""The installs of one checkout: those that it is given, and those that its commands make."""

import os
import time
from collections.abc import Iterable, Sequence

from lumi_actors.execution.site import Site
from lumi_actors.host_bridge.checkouts.checkout import Checkout
from lumi_actors.host_bridge.checkouts.private_folder import PrivateFolder
from lumi_actors.host_bridge.dependencies.folders import ENVIRONMENT, holds_dependencies
from lumi_actors.host_bridge.dependencies.store import InstallStore
from lumi_actors.host_bridge.dependencies.tracking import InstallTracker, apply
from lumi_actors.substrate.fs import disk

_MADE_BY_CHECKS = (".tox", ".nox")  # each run of its tool brings such a folder up to date


class CheckoutInstalls:
    def __init__(self, store: InstallStore, checkout: Checkout) -> None:
        self._store = store
        self._checkout = checkout
        self._tracker = InstallTracker(store, checkout.workspace.root)
        self._applied: list[str] = []

    def apply(self, names: Sequence[str], site: Site) -> None:
        checkout = self._checkout
        if list(names) == self._applied:
            return
        installs = [self._store.load(name) for name in names]
        touched = {folder for install in installs for folder in install.folders}
        apply(installs, self._folders(touched), site.into_checkout)
        checkout.supplied |= touched
        checkout.prepared_at = time.time_ns()
        self._applied = list(names)

    def mark(self) -> None:
        """What the folders hold now is not the lane's doing."""
        self._tracker.mark(self._watched())

    def capture(self, site: Site) -> str | None:
        """Stores what commands have installed since the mark, and returns its name."""
        name = self._tracker.capture(self._watched(), site.outward)
        if name:
            self._applied.append(name)
        return name

    def _watched(self) -> dict[str, PrivateFolder]:
        checkout = self._checkout
        roots = (checkout.folder, checkout.workspace.root)
        paths = [
            path
            for path in checkout.ignored | checkout.supplied
            if os.path.basename(path) not in _MADE_BY_CHECKS
            and any(holds_dependencies(root, path) for root in roots)
        ]
        return self._folders([*paths, ENVIRONMENT])

    def _folders(self, paths: Iterable[str]) -> dict[str, PrivateFolder]:
        checkout = self._checkout
        folders = {}
        for path in paths:
            if path == ENVIRONMENT:
                if checkout.environment:
                    folders[path] = PrivateFolder(checkout.environment_layer, checkout.environment)
            elif not disk.obstacle(checkout.folder, path):
                folders[path] = checkout.private(path)
        return folders
