"""What the user's Git history says of files: how often each changes, and with which others."""

import os
from collections import Counter
from functools import lru_cache
from pathlib import Path

from lumi_actors.messages.text import plain
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.fs.survey import user_git

MAX_COMMITS = 2000
SWEEPING = 40  # files; a larger commit, such as a reformatting, relates none of them
LEAST_TOGETHER = 2  # once is chance


class GitHistory:
    """Of the files that exist and are not ignored. Without a repository, it is empty."""

    def __init__(self, workspace: Path) -> None:
        commits = _commits(workspace, user_git(workspace, "rev-parse", "--verify", "HEAD"))
        hidden = IgnoreRules(workspace)
        paths = set[str]().union(*commits)
        shown = {p for p in paths if os.path.lexists(workspace / p) and not hidden.hide(p)}
        self.churn = Counter(path for commit in commits for path in sorted(commit & shown))
        self._commits: dict[str, list[frozenset[str]]] = {path: [] for path in shown}
        for commit in (commit & shown for commit in commits if len(commit) <= SWEEPING):
            for path in commit:
                self._commits[path].append(commit)

    def changed_with(self, path: str) -> Counter[str]:
        """The other files, each with the number of commits that it shares with this one."""
        counts = Counter(other for each in self._commits.get(path, ()) for other in sorted(each))
        return Counter({p: n for p, n in counts.items() if p != path and n >= LEAST_TOGETHER})


@lru_cache(maxsize=1)
def _commits(workspace: Path, head: bytes) -> list[frozenset[str]]:
    form = ("--no-merges", "--no-renames", "--no-show-signature", "--format=%x00", "-z")
    words = ("log", f"-{MAX_COMMITS}", *form, "--name-only", "--relative", "--", ".")
    log = plain(os.fsdecode(user_git(workspace, *words))) if head else ""
    return [frozenset(filter(None, commit.split("\0"))) for commit in log.split("\0\0\n")[1:]]
