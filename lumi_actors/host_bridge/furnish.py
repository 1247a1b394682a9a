"""Makes a checkout fit for commands: ignored files, dependencies and a sandbox."""

import contextlib
import math
import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from lumi_actors.host_bridge import private_git
from lumi_actors.host_bridge.checkout import Checkout
from lumi_actors.host_bridge.mirror import Mirror
from lumi_actors.host_bridge.sandbox import Sandbox, confine, mounted, overlay
from lumi_actors.host_bridge.site import Site, repoint
from lumi_actors.messages.session import Session
from lumi_actors.substrate import disk
from lumi_actors.substrate.files import remove, replace_file
from lumi_actors.substrate.objects import EMPTY_TREE
from lumi_actors.substrate.survey import DEPENDENCIES

SMALL_FILES, SMALL_BYTES = 500, 10_000_000  # an ignored path up to this size is copied
COPY_BYTES = 200_000_000  # with no sandbox, dependencies past this are hard-linked
MAX_MOUNTS = 500
_ALIAS = "alias"
# These would lead a lane's Git commands back to the user's repository.
_NO_GIT = dict.fromkeys(("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"))


def furnish(
    session: Session, checkout: Checkout, sandbox: Sandbox, has_setup: bool, stores: list[Path]
) -> Site:
    """The checkout has its Git directory, which borrows the objects in `stores`."""
    root, git = session.places.workspace, checkout.folder / ".git"
    _make_empty_folders(checkout)
    if sandbox.problem:
        _supply(checkout, Mirror(root, checkout.folder, COPY_BYTES, repoints=True), mount=False)
        private_git.borrow_from(git, stores)
        return _unconfined(session, checkout)
    # A read-only mount is of no use to a set-up command that installs into it.
    mount = sandbox.overlays or not has_setup
    bulky = _supply(checkout, Mirror(root, checkout.folder, math.inf, repoints=False), mount)
    mounts = _mounts(checkout, bulky, sandbox)
    inside = [Path(f"/run/lumi/objects-{number}") for number in range(len(stores))]
    for store, place in zip(stores, inside, strict=True):
        mounts += ["--ro-bind", str(store), str(place)]
    private_git.borrow_from(git, inside)
    wrapper = confine(session, sandbox, checkout.scratch / "tmp", mounts)
    return Site(checkout.folder, wrapper, _NO_GIT | {"PWD": str(root)}, None, mounted(root, mounts))


def _make_empty_folders(checkout: Checkout, prefix: str = "") -> None:
    """A snapshot holds only files, yet a project may count on an empty `out/`."""
    root, left_out = checkout.workspace.root, checkout.workspace.extras
    with contextlib.suppress(OSError):  # the user may be changing the workspace
        for name, is_folder in disk.children(root / prefix).items():
            if is_folder and name != ".git" and (path := prefix + name) not in left_out:
                if disk.is_folder(checkout.folder / path):
                    _make_empty_folders(checkout, f"{path}/")
                elif not disk.status(checkout.folder / path) and _is_empty(root / path):
                    shutil.copytree(root / path, checkout.folder / path)


def _is_empty(folder: Path) -> bool:
    inside = disk.children(folder).items()
    return all(is_folder and _is_empty(folder / name) for name, is_folder in inside)


def _supply(checkout: Checkout, mirror: Mirror, mount: bool) -> list[str]:
    """Clones the workspace's extras, apart from those that it returns for mounting."""
    workspace, trees = checkout.workspace, checkout.workspace.trees
    bulky: list[str] = []
    for path in sorted(workspace.extras):
        source, target = workspace.root / path, checkout.folder / path
        status = disk.status(source)
        if not status or trees.file(checkout.tree, path) or disk.obstacle(checkout.folder, path):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        is_bulky = source.name in DEPENDENCIES or not _is_small(source)
        if mount and is_bulky and len(bulky) < MAX_MOUNTS:
            bulky.append(path)
        elif path not in checkout.supplied:
            if checkout.spare(path).exists() and not disk.status(target):
                checkout.spare(path).rename(target)
            mirror.update(path)
            checkout.furnished_at = time.time_ns()
            if own := trees.find(checkout.tree, path):  # the view has files in an ignored folder
                checkout.put(list(trees.changes(EMPTY_TREE, own.id, f"{path}/")))
        checkout.supplied.add(path)
    return bulky


def _is_small(path: Path) -> bool:
    """A copy behaves better than a mount, which `rm -rf build` cannot remove."""
    inside = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    found = list(map(disk.status, [path, *islice(inside, SMALL_FILES)]))
    return len(found) <= SMALL_FILES and sum(s.st_size for s in found if s) <= SMALL_BYTES


def _mounts(checkout: Checkout, bulky: Sequence[str], sandbox: Sandbox) -> list[str]:
    root = checkout.workspace.root
    words = ["--bind", str(checkout.folder), str(root)]
    for path in bulky:
        theirs, ours = root / path, checkout.folder / path
        if sandbox.overlays and disk.is_folder(theirs):
            if not disk.is_folder(ours):
                remove(ours)
                ours.mkdir()
            checkout.mounted.append(path)
            words += overlay(theirs, ours, Path(tempfile.mkdtemp(dir=checkout.scratch)), theirs)
        else:
            words += ["--ro-bind-try", str(theirs), str(theirs)]
    return words


def _unconfined(session: Session, checkout: Checkout) -> Site:
    root = session.places.workspace
    # A name that needs no quoting can take the workspace's place anywhere in a command.
    alias = session.sockets / f"view-{checkout.name}"
    alias.unlink(missing_ok=True)
    alias.symlink_to(checkout.folder)
    replace_file(checkout.scratch / _ALIAS, os.fsencode(alias))
    moved = {name: repoint(value, [str(root)], alias) for name, value in os.environ.items()}
    search = [str(Path(__file__).with_name("python_path")), moved.get("PYTHONPATH")]
    variables = {name: value for name, value in moved.items() if value != os.environ[name]} | {
        "PYTHONPATH": os.pathsep.join(filter(None, search)),
        "LUMI_WORKSPACE": str(root),
        "LUMI_CHECKOUT": str(checkout.folder),
        "PWD": str(checkout.folder),
    }
    return replace(_aliased(session, checkout, alias), variables=_NO_GIT | variables)


def former_site(session: Session, checkout: Checkout) -> Site | None:
    """How unconfined commands knew this checkout before a crash."""
    if not (noted := checkout.scratch / _ALIAS).exists():
        return None
    return _aliased(session, checkout, Path(os.fsdecode(noted.read_bytes())))


def _aliased(session: Session, checkout: Checkout, alias: Path) -> Site:
    return Site(alias, stands_for=session.places.workspace, real_folder=checkout.folder.resolve())
