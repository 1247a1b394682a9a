"""Makes a checkout fit for commands: ignored files, dependencies and a sandbox."""

import contextlib
import os
import shutil
from dataclasses import replace
from pathlib import Path

from lumi_actors.host_bridge import private_git, supply
from lumi_actors.host_bridge.checkout import Checkout
from lumi_actors.host_bridge.sandbox import Sandbox, confine, mounted
from lumi_actors.host_bridge.site import Site, repoint
from lumi_actors.messages.session import Session
from lumi_actors.substrate import disk
from lumi_actors.substrate.files import replace_file

_ALIAS = "alias"
# These would lead a lane's Git commands back to the user's repository.
_NO_GIT = dict.fromkeys(("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"))


def furnish(
    session: Session, checkout: Checkout, sandbox: Sandbox, needs: supply.Needs, stores: list[Path]
) -> Site:
    """The checkout has its Git directory, which borrows the objects in `stores`."""
    root, git = session.places.workspace, checkout.folder / ".git"
    _make_empty_folders(checkout)
    if sandbox.problem:
        site = _unconfined(session, checkout)
        supply.copy_all(checkout, site.into_checkout)
        private_git.borrow_from(git, stores)
        return site
    mounts = supply.copy_or_mount(checkout, sandbox, needs)
    inside = [Path(f"/run/lumi/objects-{number}") for number in range(len(stores))]
    for store, place in zip(stores, inside, strict=True):
        mounts += ["--ro-bind", str(store), str(place)]
    private_git.borrow_from(git, inside)
    wrapper = confine(session, sandbox, checkout.temporary, mounts)
    return Site(checkout.folder, wrapper, _NO_GIT | {"PWD": str(root)}, None, mounted(root, mounts))


def _make_empty_folders(checkout: Checkout, prefix: str = "") -> None:
    """A snapshot holds only files, yet a project may count on an empty `out/`."""
    root, left_out = checkout.workspace.root, checkout.workspace.extras
    with contextlib.suppress(OSError):  # the user may be changing the workspace
        for name, is_folder in disk.children(root / prefix).items():
            if is_folder and name != ".git" and (path := prefix + name) not in left_out:
                if disk.is_folder(checkout.folder / path) and not disk.is_too_deep(path):
                    _make_empty_folders(checkout, f"{path}/")
                elif not disk.status(checkout.folder / path) and _is_empty(root, path):
                    shutil.copytree(root / path, checkout.folder / path)


def _is_empty(root: Path, folder: str) -> bool:
    if disk.is_too_deep(folder):
        return False
    inside = disk.children(root / folder).items()
    return all(is_folder and _is_empty(root, f"{folder}/{name}") for name, is_folder in inside)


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
    site = _aliased(session, checkout, alias)
    return replace(site, variables=_NO_GIT | variables, temporary=checkout.temporary)


def former_site(session: Session, checkout: Checkout) -> Site | None:
    """How unconfined commands knew this checkout before a crash."""
    if not (noted := checkout.scratch / _ALIAS).exists():
        return None
    return _aliased(session, checkout, Path(os.fsdecode(noted.read_bytes())))


def _aliased(session: Session, checkout: Checkout, alias: Path) -> Site:
    return Site(alias, stands_for=session.places.workspace, real_folder=checkout.folder.resolve())
