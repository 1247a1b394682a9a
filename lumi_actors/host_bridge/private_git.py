"""A checkout's own Git directory. It borrows the user's objects and can move none of their refs.

HEAD is a commit of the lane's base. Were it the user's HEAD, a lane's `git stash` or
`git reset --hard` would count as a change that reverts the user's uncommitted work.
"""

import os
import shutil
from pathlib import Path

from lumi_actors.host_bridge.survey import excludes_file, user_git
from lumi_actors.messages.session import Places
from lumi_actors.substrate.git import git, make_repository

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


def build(places: Places, folder: Path, base: str) -> list[Path]:
    """Returns the object folders that it borrows from."""
    make_repository(folder, _CONFIG)
    (folder / "info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
    shutil.copyfile(excludes_file(places), folder / "info/exclude")
    stores, parent, parent_tree = [places.shadow / "objects"], [], ""
    facts = user_git(
        places.workspace, "rev-parse", "--show-prefix", "--git-common-dir", "HEAD", "HEAD^{tree}"
    )
    prefix, common, head, tree = os.fsdecode(facts).splitlines() if facts else ("", "", "", "")
    if len(head) == _SHA1_DIGITS and not prefix:
        theirs = (places.workspace / common).resolve()
        stores.append(theirs / "objects")
        parent, parent_tree = ["-p", head], tree
        listing = ("--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
        (folder / "packed-refs").write_bytes(user_git(places.workspace, "for-each-ref", *listing))
        if (theirs / "shallow").exists():
            shutil.copyfile(theirs / "shallow", folder / "shallow")
    borrow_from(folder, stores)
    if base != parent_tree:
        message = "The workspace as this lane found it"
        head = git("commit-tree", base, *parent, "-m", message, cwd=folder, GIT_DIR=".").decode()
    (folder / "refs/heads").mkdir()
    (folder / "refs/heads/lumi-lane").write_text(f"{head.strip()}\n")
    (folder / "HEAD").write_text("ref: refs/heads/lumi-lane\n")
    git("read-tree", "HEAD", cwd=folder, GIT_DIR=".")
    return stores


def borrow_from(folder: Path, stores: list[Path]) -> None:
    (folder / "objects/info/alternates").write_bytes(b"".join(bytes(s) + b"\n" for s in stores))
