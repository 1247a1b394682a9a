"""Which data folder is a workspace's.

The data follows the workspace when that is renamed or moved. A copy starts with none, and so does
a new project at the old path. The data folder itself never moves, since it holds its own path.
"""

import contextlib
import itertools
import os
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import DecodeError, json

from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.substrate.fs.folder_identity import FolderIdentity, identity_of

_LABEL = "workspace"  # holds its path
_IDENTITY = "identity.json"


@dataclass(frozen=True)
class _Known:
    """A workspace as it was last seen. Older releases stored no identity."""

    places: Places
    identity: FolderIdentity | None


def all_known(home: Path) -> list[Places]:
    """Every one that has data, less any whose label cannot be read."""
    return [known.places for known in _all_known(home)]


def locate(workspace: Path, home: Path) -> Places:
    """Notes the new path, if the workspace has moved."""
    usual = Places(workspace, home)
    present = identity_of(workspace)
    if present is None:
        return usual
    known = _read(usual.data, home)
    if not (
        known and known.places.workspace == workspace and _is_itself(known, workspace, present)
    ):
        known = _search(workspace, home, present)
    if known is None:
        return _unused(usual)
    places = replace(known.places, workspace=workspace)
    if known.places != places or known.identity is None:
        with contextlib.suppress(OSError):  # data that can only be read is still of use
            _write(places, present)
    return places


def make_data_folder(places: Places) -> None:
    """For the user alone, and labelled with its workspace."""
    places.home.mkdir(parents=True, exist_ok=True, mode=0o700)
    places.data.mkdir(parents=True, exist_ok=True, mode=0o700)
    remember(places)


def remember(places: Places) -> None:
    """Stores what the workspace is like now, unless another folder has taken its path."""
    present = identity_of(places.workspace)
    known = _read(places.data, places.home)
    if present is None:
        return
    if known is None or known.identity is None:
        _write(places, present)
    elif known.identity != present:
        # In a container, a folder of the image is born anew when it is first written in.
        has_its_inode = known.identity.inode == present.inode
        if has_its_inode or locate(places.workspace, places.home).data == places.data:
            _write(places, present)


def is_gone(places: Places) -> bool:
    """Whether the workspace is neither where it was last seen, nor beside that place."""
    known = _read(places.data, places.home)
    if known is None or _is_beside_its_old_path(known):
        return False
    if not os.path.lexists(places.workspace):
        return True
    is_readable = identity_of(places.workspace) is not None
    return is_readable and locate(places.workspace, places.home).data != places.data


def _search(workspace: Path, home: Path, present: FolderIdentity) -> _Known | None:
    everyone = _all_known(home)
    for matches in (_is_itself, _is_put_back, _is_from_another_disk):  # the surest first
        for known in everyone:
            if matches(known, workspace, present):
                return known
    return None


def _is_itself(known: _Known, workspace: Path, present: FolderIdentity) -> bool:
    earlier = known.identity
    old_path = known.places.workspace
    if old_path == workspace:
        return earlier is None or (earlier.inode, earlier.born) == (present.inode, present.born)
    if earlier is None or not earlier.is_same_folder(present):
        return False
    # A disk's snapshot has the identity of an original that is still there.
    return not _is_at(old_path, earlier) or old_path.samefile(workspace)


def _is_put_back(known: _Known, workspace: Path, present: FolderIdentity) -> bool:
    """As from a backup, or on a disk that numbers its files anew each time it is mounted."""
    if known.identity is None or known.places.workspace != workspace:
        return False
    return known.identity.kept_landmarks(present) > 0 and not _is_beside_its_old_path(known)


def _is_from_another_disk(known: _Known, workspace: Path, present: FolderIdentity) -> bool:
    """Such a move is a copy that keeps the times, after which the original is deleted."""
    earlier = known.identity
    old_path = known.places.workspace
    if earlier is None or earlier.kept_landmarks(present) * 2 <= len(earlier.landmarks):
        return False
    there = identity_of(old_path)
    if there and (_is_itself(known, old_path, there) or earlier.kept_landmarks(there)):
        return False
    nearest = next(folder for folder in old_path.parents if os.path.exists(folder))
    is_unplugged = nearest.stat().st_dev != earlier.device
    return not is_unplugged and not _is_beside_its_old_path(known)


def _is_at(folder: Path, identity: FolderIdentity) -> bool:
    there = identity_of(folder)
    return there is not None and identity.is_same_folder(there)


def _is_beside_its_old_path(known: _Known) -> bool:
    """Whether it has been renamed, and not opened since."""
    earlier = known.identity
    if earlier is None:
        return False
    with contextlib.suppress(OSError), os.scandir(known.places.workspace.parent) as entries:
        alike = [Path(entry.path) for entry in entries if entry.inode() == earlier.inode]
        return any(_is_at(folder, earlier) for folder in alike)
    return False


def _unused(usual: Places) -> Places:
    numbered = (replace(usual, data_name=f"{usual.data.name}-{n}") for n in itertools.count(2))
    choices = itertools.chain([usual], numbered)
    return next(places for places in choices if not os.path.exists(places.data / _LABEL))


def _all_known(home: Path) -> list[_Known]:
    found = (_read(label.parent, home) for label in sorted(home.glob(f"workspaces/*/{_LABEL}")))
    return [known for known in found if known]


def _read(data: Path, home: Path) -> _Known | None:
    try:
        workspace = Path(os.fsdecode((data / _LABEL).read_bytes()))
    except OSError:
        return None
    identity = None
    with contextlib.suppress(OSError, DecodeError):
        identity = json.decode((data / _IDENTITY).read_bytes(), type=FolderIdentity)
    return _Known(Places(workspace, home, data.name), identity)


def _write(places: Places, identity: FolderIdentity) -> None:
    replace_file(places.data / _IDENTITY, json.encode(identity))
    replace_file(places.data / _LABEL, bytes(places.workspace))
