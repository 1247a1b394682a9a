"""Single files on disk. Nothing here follows a symbolic link."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.host import SYMLINK
from lumi_actors.substrate.fs.files import Content, create_empty, read_file, write_content

MAX_FILE_BYTES = 100_000_000
MAX_DEPTH = 100  # of a path, in levels


_UMASK = os.umask(0o077)  # reading it means setting it
os.umask(_UMASK)
NEW_FILE, NEW_PROGRAM = (f"{stat.S_IFREG | wanted & ~_UMASK:o}" for wanted in (0o666, 0o777))


def permissions(mode: str) -> int:
    return stat.S_IMODE(int(mode, 8))


def status(path: Path | str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def is_folder(path: Path | str) -> bool:
    found = status(path)
    return found is not None and stat.S_ISDIR(found.st_mode)


def is_too_fresh(changed: int, now: int) -> bool:
    """A second write within one tick of the file system's clock would leave no trace."""
    return now - changed < (20_000_000 if changed % 1_000_000_000 else 2_000_000_000)


def link_target(path: Path) -> str | None:
    return os.readlink(path) if os.path.islink(path) else None


def load(path: Path) -> tuple[str, bytes] | None:
    """The mode and content of a file or link; None for anything else."""
    found = status(path)
    return load_found(path, found) if found else None


def load_found(path: Path | str, found: os.stat_result) -> tuple[str, bytes] | None:
    """As `load`, for a caller that has just read the status."""
    if stat.S_ISLNK(found.st_mode):
        return SYMLINK, os.fsencode(os.readlink(path))
    if not stat.S_ISREG(found.st_mode):
        return None
    refuse_if_too_large(path, found)
    return f"{found.st_mode:o}", read_file(path)


def refuse_if_too_large(path: Path | str, found: os.stat_result) -> None:
    if found.st_size > MAX_FILE_BYTES:
        raise Refused(
            f"{os.path.basename(path)} has {found.st_size:,} bytes, and the limit for a file is"
            f" {MAX_FILE_BYTES:,}. Use a command to work on it."
        )


def create(path: Path, mode: str, data: Content) -> None:
    if mode == SYMLINK:
        path.symlink_to(os.fsdecode(data if isinstance(data, bytes) else b"".join(data)))
        return
    with created(path, mode, data):
        pass


@contextlib.contextmanager
def created(path: Path | str, mode: str, data: Content) -> Iterator[int]:
    """A new regular file, which stays open so that it can be synced."""
    descriptor = create_empty(path, 0o600)
    try:
        write_content(descriptor, data)
        os.fchmod(descriptor, permissions(mode))
        yield descriptor
    finally:
        os.close(descriptor)


def is_too_deep(path: str) -> bool:
    return path.count("/") >= MAX_DEPTH


def parents(path: str) -> list[str]:
    """For `a/b/c`: `a`, then `a/b`."""
    parts = path.split("/")
    return ["/".join(parts[:end]) or "/" for end in range(1, len(parts))]


def folders_of(paths: Iterable[str]) -> set[str]:
    """All that lie above any of these paths."""
    nearest = {path.rpartition("/")[0] for path in paths}
    return {each for folder in nearest for each in parents(f"{folder}/")} - {"/"}


def is_among(path: str, paths: Set[str]) -> bool:
    """Whether it is one of these paths, or lies inside one."""
    return not paths.isdisjoint((path, *parents(path)))


def obstacle(root: Path, path: str) -> str | None:
    """A file or link that stands where the path needs a folder."""
    for parent in parents(path):
        place = os.path.join(root, parent)
        if not is_folder(place):
            return parent if status(place) else None
    return None


def has_folder(root: Path, path: str) -> bool:
    """With no link on the way to it."""
    return is_folder(root / path) and not obstacle(root, path)


def children(folder: Path) -> dict[str, bool]:
    """Each name in a folder, and whether it is a folder."""
    with os.scandir(folder) as entries:
        return {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}


@contextlib.contextmanager
def entries(folder: Path | str) -> Iterator[list[os.DirEntry[str]]]:
    """Their status is asked of the open folder, which spares a walk down the path for each."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield list(os.scandir(descriptor))
    finally:
        os.close(descriptor)


def walk(folder: Path) -> Iterator[Path]:
    """All but the folders below it. `os.walk` would exhaust the stack on a deep one."""
    ahead = [folder]
    while ahead:
        here = ahead.pop()
        with contextlib.suppress(OSError):
            for name, is_a_folder in children(here).items():
                if is_a_folder:
                    ahead.append(here / name)
                else:
                    yield here / name


def prune(root: Path, path: str) -> None:
    """Removes the folders that the loss of this path has left empty."""
    with contextlib.suppress(OSError):
        for parent in reversed(parents(path)):
            (root / parent).rmdir()
