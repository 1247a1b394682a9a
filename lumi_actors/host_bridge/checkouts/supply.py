"""Giving a checkout the workspace's ignored files and folders, as copies or as mounts."""

import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lumi_actors.execution.policy import Bind, Overlay
from lumi_actors.execution.sandbox import Sandbox
from lumi_actors.host_bridge.checkouts.checkout import Checkout
from lumi_actors.host_bridge.checkouts.mirror import Mirror
from lumi_actors.host_bridge.dependencies.folders import outside_environment
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.fs.files import remove
from lumi_actors.substrate.fs.survey import DEPENDENCIES
from lumi_actors.substrate.git.objects import EMPTY_TREE

SMALL_FILES = 500  # an ignored path up to this size is copied
SMALL_BYTES = 10_000_000
MAX_MOUNTS = 500


@dataclass(frozen=True)
class CopyNeeds:
    """What a mount cannot give. Each names ignored paths that must then be copied."""

    written: frozenset[str] = frozenset()  # only an overlay will do
    redated: frozenset[str] = frozenset()  # no mount will


def copy_all(checkout: Checkout, translate: Callable[[str], str]) -> None:
    for path in _wanted(checkout):
        _copy(checkout, path, translate)


def copy_or_mount(checkout: Checkout, sandbox: Sandbox, needs: CopyNeeds) -> list[Bind | Overlay]:
    root = checkout.workspace.root
    mounts: list[Bind | Overlay] = [Bind(checkout.folder, root, is_writable=True)]
    checkout.overlaid.clear()
    checkout.read_only.clear()
    for path in _wanted(checkout):
        has_room = len(checkout.overlaid) + len(checkout.read_only) < MAX_MOUNTS
        can_overlay = sandbox.can_overlay and disk.is_folder(root / path)
        will_do = path not in needs.redated and (can_overlay or path not in needs.written)
        is_bulky = (can_overlay and Path(path).name in DEPENDENCIES) or not _is_small(root / path)
        if path in checkout.copied or not (has_room and will_do and is_bulky):
            _copy(checkout, path, str)
        elif can_overlay:
            checkout.overlaid.append(path)
            mounts.append(_overlay(checkout, root / path, checkout.folder / path))
        else:
            checkout.read_only.append(path)
            mounts.append(Bind(root / path, root / path))
        checkout.supplied.add(path)
    checkout.environment = outside_environment(root) if sandbox.can_overlay else None
    if checkout.environment:
        mounts.append(_overlay(checkout, checkout.environment, checkout.environment_layer))
    return mounts


def _wanted(checkout: Checkout) -> Iterable[str]:
    workspace = checkout.workspace
    for path in sorted(workspace.extras):
        is_taken = workspace.trees.file(checkout.tree, path) or disk.obstacle(checkout.folder, path)
        if disk.status(workspace.root / path) and not is_taken:
            (checkout.folder / path).parent.mkdir(parents=True, exist_ok=True)
            yield path


def _copy(checkout: Checkout, path: str, translate: Callable[[str], str]) -> None:
    if path in checkout.copied:
        return
    trees = checkout.workspace.trees
    target = checkout.folder / path
    if checkout.spare(path).exists() and not disk.status(target):
        checkout.spare(path).rename(target)
    Mirror(checkout.workspace.root, checkout.folder, translate).update(path)
    checkout.prepared_at = time.time_ns()
    own = trees.find(checkout.tree, path)
    if own:  # the view has files in an ignored folder
        checkout.put(list(trees.changes(EMPTY_TREE, own.id, f"{path}/")))
    checkout.copied.add(path)
    checkout.supplied.add(path)


def _overlay(checkout: Checkout, lower: Path, upper: Path) -> Overlay:
    if not disk.is_folder(upper):
        remove(upper)
        upper.mkdir()
    work = Path(tempfile.mkdtemp(dir=checkout.scratch))
    return Overlay(lower, upper, work)


def _is_small(path: Path) -> bool:
    """A copy behaves better than a mount, which `rm -rf build` cannot remove."""
    found = list(map(disk.status, [path, *islice(disk.walk(path), SMALL_FILES)]))
    return len(found) <= SMALL_FILES and sum(s.st_size for s in found if s) <= SMALL_BYTES
