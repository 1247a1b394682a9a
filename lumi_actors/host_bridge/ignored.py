"""What commands have done to ignored paths in a checkout, which as a rule does not merge."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lumi_actors.messages.errors import Refused
from lumi_actors.substrate import disk
from lumi_actors.substrate.objects import blob_id
from lumi_actors.substrate.survey import DEPENDENCIES, is_cache
from lumi_actors.substrate.trees import Change


def files_under(folder: Path, paths: Iterable[str]) -> Iterator[str]:
    """Without caches and dependencies, which are large and nobody's work."""
    for path in paths:
        if is_cache(path) or os.path.basename(path) in DEPENDENCIES:
            continue
        if disk.is_too_deep(path) or not disk.is_folder(folder / path):
            yield path
            continue
        with contextlib.suppress(OSError):
            yield from files_under(folder, [f"{path}/{name}" for name in os.listdir(folder / path)])


def is_newer(file: Path, moment: int) -> bool:
    status = disk.status(file)
    return status is not None and status.st_ctime_ns > moment


def moved_here(folder: Path, ignored: set[str], changes: Sequence[Change]) -> set[str]:
    """Files moved to an ignored place, whose deletion must not merge without them."""
    gone = {old.id: os.path.basename(path) for path, old, new in changes if old and not new}
    old_names = set(gone.values())

    def holds_one(path: str) -> bool:
        kept_its_name = os.path.basename(path) in old_names
        with contextlib.suppress(Refused, PermissionError):
            if (kept_its_name or path in ignored) and (content := disk.load(folder / path)):
                return blob_id(content[1]) in gone and bool(content[1] or kept_its_name)
        return False

    return set(filter(holds_one, files_under(folder, ignored))) if gone else set()
