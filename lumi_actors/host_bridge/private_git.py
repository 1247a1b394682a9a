"""A checkout's own Git directory. It borrows the user's objects and can move none of their refs.

The user's branch is there under its own name, with one more commit: the lane's base. Without it, a
lane's `git stash` or `git reset --hard` would count as reverting the user's uncommitted work.
Once a lane has had the directory, Git is never run in it from here.
"""

import contextlib
import os
import shutil
import threading
import time
from pathlib import Path

from lumi_actors.messages.session import Places
from lumi_actors.substrate import disk, spelling
from lumi_actors.substrate.files import remove
from lumi_actors.substrate.git.isolated import git, make_repository
from lumi_actors.substrate.survey import excludes_file, user_git

_CONFIG = """\
[core]
repositoryformatversion = 0
[user]
name = LUMI lane
email = lane@lumi.invalid
[commit]
gpgsign = false
[gc]
auto = 0
[maintenance]
auto = false
"""
_SHA1_DIGITS = 40


class Template:
    """The directory that was built last. It takes six runs of Git, and lanes start in crowds."""

    def __init__(self, places: Places, folder: Path, branch: str | None) -> None:
        """With a `branch`, lanes start from that and not from the user's HEAD."""
        self._places, self._folder, self._lock = places, folder, threading.RLock()
        self._start = f"refs/heads/{branch}" if branch else "HEAD"
        self._base, self._began = "", 0
        self._stores: list[Path] = []

    def prepare(self, base: str, since: int) -> None:
        """Afterwards it is at this base, with the user's refs as of `since` or later."""
        with self._lock:
            if base != self._base or self._began < since:
                self._base, self._began, self._stores = "", time.time_ns(), stores(self._places)
                remove(self._folder)
                _build(self._places, self._folder, self._start, base, self._stores)
                self._base = base

    def copy(self, base: str, since: int, target: Path) -> list[Path]:
        """Returns the folders that it borrows from."""
        remove(target)
        with self._lock:
            self.prepare(base, since)
            shutil.copytree(self._folder, target, copy_function=shutil.copyfile)
            return self._stores


def stores(places: Places) -> list[Path]:
    """The object folders that a lane borrows from."""
    common = _answer(places, "rev-parse", "--git-common-dir")
    theirs = [(places.workspace / common / "objects").resolve()] if common else []
    return [places.shadow / "objects", *theirs]


def _build(places: Places, folder: Path, start: str, base: str, borrowed: list[Path]) -> None:
    # Without this, Git refuses `git mv a A` on a disk that ignores case.
    ignores_case = spelling.are_one(places.data, "a", "A")
    make_repository(folder, f"{_CONFIG}[core]\nignorecase = {ignores_case}\n")
    (folder / "info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
    shutil.copyfile(excludes_file(places), folder / "info/exclude")
    borrow_from(folder, borrowed)
    facts = _answer(places, "rev-parse", "--show-prefix", start, f"{start}^{{tree}}")
    prefix, head, tree = facts.split("\n") if facts else ("", "", "")
    if prefix or len(head) != _SHA1_DIGITS:  # the workspace is not a whole repository like ours
        head = tree = ""
    else:
        listing = ("--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
        (folder / "packed-refs").write_bytes(user_git(places.workspace, "for-each-ref", *listing))
        if (shallow := borrowed[-1].with_name("shallow")).exists():
            shutil.copyfile(shallow, folder / "shallow")
    if base != tree:
        words = [base, "-m", "The workspace as this lane found it", *(("-p", head) if head else ())]
        head = git("commit-tree", *words, cwd=folder, GIT_DIR=".").decode().strip()
    branch = _answer(places, "symbolic-ref", "HEAD") if start == "HEAD" else start
    branch = branch or "refs/heads/lumi-lane"
    (folder / branch).parent.mkdir(parents=True, exist_ok=True)
    (folder / branch).write_text(f"{head}\n")
    (folder / "HEAD").write_bytes(os.fsencode(f"ref: {branch}\n"))
    git("read-tree", "HEAD", cwd=folder, GIT_DIR=".")


def borrow_from(folder: Path, borrowed: list[Path]) -> None:
    alternates = "objects/info/alternates"
    if not disk.obstacle(folder, alternates) and disk.is_folder(folder / "objects/info"):
        remove(folder / alternates)
        (folder / alternates).write_bytes(b"".join(bytes(store) + b"\n" for store in borrowed))


def inherit(folder: Path, old: Path) -> None:
    """Takes over the branches and the stash of the directory that the lane had at its last base."""

    def copy_if_new(source: str, target: str) -> None:
        if not os.path.lexists(target):
            shutil.copyfile(source, target)

    for part in ("objects", "refs", "logs/refs"):
        if disk.is_folder(old / part) and not disk.obstacle(old, part):
            with contextlib.suppress(OSError):
                shutil.copytree(
                    old / part,
                    folder / part,
                    symlinks=True,
                    copy_function=copy_if_new,
                    dirs_exist_ok=True,
                )


def _answer(places: Places, *words: str) -> str:
    return os.fsdecode(user_git(places.workspace, *words)).removesuffix("\n")
