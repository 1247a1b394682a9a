"""The user's repository, and the submodules in it, that a lane's Git directory is made from."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lumi_actors.substrate.fs.enclosing import repository_prefix
from lumi_actors.substrate.fs.survey import user_git
from lumi_actors.substrate.git.isolated import names

_FACTS = ("--show-object-format", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")


@dataclass(frozen=True)
class SourceRepository:
    folder: Path  # the workspace, or a submodule in it
    path: str  # of that folder in the workspace
    top: Path
    prefix: str  # what turns a path in the folder into one in the repository
    git_folder: Path
    common_folder: Path
    submodules: tuple["SourceRepository", ...]

    @property
    def module_name(self) -> str:
        """Of a submodule's folder under the lane's `.git/modules`, however deep it lies."""
        return hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]

    def all_submodules(self) -> Iterator["SourceRepository"]:
        for submodule in self.submodules:
            yield submodule
            yield from submodule.all_submodules()

    def answer(self, *words: str) -> str:
        """Empty if Git has none."""
        return _answer(self.folder, *words)


def find_source(workspace: Path, path: str = "") -> SourceRepository | None:
    """None if there is no repository whose history a lane can use."""
    folder = workspace / path
    facts = _answer(folder, "rev-parse", *_FACTS).split("\n")
    if len(facts) != len(_FACTS) or facts[0] != "sha1":  # which the shadow repository uses
        return None
    top = Path(facts[1])
    prefix = repository_prefix(folder)
    if top / prefix != folder or (prefix and path):
        return None
    if prefix and not _answer(folder, "rev-parse", "--verify", f"HEAD:{prefix}"):
        return None  # the workspace only lies in it, as under a repository of dotfiles
    inner = (find_source(workspace, each) for each in _submodule_paths(top, folder, path))
    return SourceRepository(
        folder=folder,
        path=path,
        top=top,
        prefix=prefix,
        git_folder=Path(facts[2]),
        common_folder=(folder / facts[3]).resolve(),
        submodules=tuple(filter(None, inner)),
    )


def _submodule_paths(top: Path, folder: Path, path: str) -> Iterator[str]:
    """Of those that are checked out. A cloned `.gitmodules` can name any path at all."""
    listing = top / ".gitmodules"
    if not listing.is_file():
        return
    records = user_git(top, "config", "-z", "--file", listing, "--get-regexp", r"\.path$")
    for named in sorted({record.partition("\n")[2] for record in names(records)}):
        place = top / named
        is_inside = folder in place.parents and Path(os.path.realpath(place)) == place
        if is_inside and os.path.lexists(place / ".git"):
            yield os.path.join(path, place.relative_to(folder))


def _answer(folder: Path, *words: str) -> str:
    return os.fsdecode(user_git(folder, *words)).removesuffix("\n")
