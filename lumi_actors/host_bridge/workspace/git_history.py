"""Commits and diffs of the user's repository, for a model. Git's plumbing writes nothing there."""

import os
from pathlib import Path

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.text import clip, one_line, plain, readable, some
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.fs.survey import user_git
from lumi_actors.substrate.git.isolated import names

MAX_CHARACTERS = 2_000_000
MAX_HIDDEN = 2000
_AS_BINARY = ("-c", "core.bigFileThreshold=2m")


def commit(workspace: Path, ref: str, encoding: str) -> str:
    found = _commit(workspace, ref)
    form = "--format=commit %H%nAuthor: %an%nDate: %aI%n%n%B"
    about = readable(user_git(workspace, "log", "-1", "--no-show-signature", form, found))
    parents = user_git(workspace, "rev-parse", f"{found}^@").decode().split()
    sides = parents[0] if parents else _nothing(workspace), found
    return f"{about.strip()}\n\n{_diff(workspace, encoding, 'diff-tree', '-r', *sides)}"


def changes(workspace: Path, start: str, end: str | None, encoding: str) -> str:
    if end:
        sides = _commit(workspace, start), _commit(workspace, end)
        return _diff(workspace, encoding, "diff-tree", "-r", *sides) or "No changes."
    _require_repository(workspace)
    is_unborn = start == "HEAD" and not user_git(workspace, "rev-parse", "--verify", "HEAD")
    base = _nothing(workspace) if is_unborn else _commit(workspace, start)
    others = names(user_git(workspace, "ls-files", "-z", "--others", "--exclude-standard"))
    rules = IgnoreRules(workspace)
    new = [plain(path) for path in others if not rules.hide(path)]
    untracked = f"New files that Git does not track yet: {some(new, 200)}\n\n" if new else ""
    return untracked + _diff(workspace, encoding, "diff-index", base) or "No changes."


def _diff(workspace: Path, encoding: str, *words: str) -> str:
    rules = IgnoreRules(workspace)
    paths = names(user_git(workspace, *words, "--relative", "--name-only", "-z"))
    hidden = list(filter(rules.hide, paths))
    if len(hidden) > MAX_HIDDEN:
        raise Refused(f"Over {MAX_HIDDEN:,} of the changed files are ignored ones.")
    shown = (".", *(f":(exclude,literal){path}" for path in hidden))
    patch = user_git(workspace, *_AS_BINARY, *words, "--relative", "-p", "-M", "--", *shown)
    if not patch and len(paths) > len(hidden):
        raise Refused("Git could not make this diff. A partial clone may lack its files.")
    return clip(readable(patch, encoding), MAX_CHARACTERS)


def _commit(workspace: Path, ref: str) -> str:
    _require_repository(workspace)
    wanted = f"{ref.strip()[:500]}^{{commit}}".replace("\0", "")
    found = user_git(workspace, "rev-parse", "--verify", "--end-of-options", wanted)
    if not found:
        raise Refused(f"There is no commit {one_line(ref)}.")
    return found.decode().strip()


def _nothing(workspace: Path) -> str:
    return user_git(workspace, "hash-object", "-t", "tree", os.devnull).decode().strip()


def _require_repository(workspace: Path) -> None:
    if not user_git(workspace, "rev-parse", "--show-toplevel"):
        raise Refused("The workspace is not in a Git repository.")
