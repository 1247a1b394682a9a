"""A file's past in the user's repository, for a model."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lumi_actors.knowledge.history import MAX_COMMITS, GitHistory
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.host import MAX_PAGE_CHARACTERS
from lumi_actors.messages.knowledge import FileHistory
from lumi_actors.messages.text import clip, one_line, readable
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.fs.survey import user_git

SHOWN = 15
LARGEST_BYTES = 5_000_000


def told(workspace: Path, request: FileHistory, encoding: str) -> str:
    if not user_git(workspace, "rev-parse", "--verify", "HEAD"):
        raise Refused("The workspace has no Git history.")
    if not request.path:
        counts = _counted(GitHistory(workspace).churn)
        return f"The files changed most often, in the last {MAX_COMMITS:,} commits:\n{counts}"
    path = _checked(workspace, request.path)
    if request.at or request.lines:
        return clip(readable(_text(workspace, path, request), encoding), MAX_PAGE_CHARACTERS)
    return "\n".join(_summary(workspace, path))


def _checked(workspace: Path, given: str) -> str:
    path = os.path.relpath(workspace / given.replace("\0", ""), workspace)
    if path.partition("/")[0] == ".." or IgnoreRules(workspace).hide(path):
        raise Refused(f"{one_line(given)} is outside the workspace, or ignored.")
    return path


def _text(workspace: Path, path: str, request: FileHistory) -> bytes:
    """Of a commit, and never of the files on disk, for which Git would run the user's filters."""
    wanted = f"{(request.at or 'HEAD')[:500]}^{{commit}}".replace("\0", "")
    commit = (
        user_git(workspace, "rev-parse", "--verify", "--end-of-options", wanted).decode().strip()
    )
    size = commit and user_git(workspace, "cat-file", "-s", f"{commit}:./{path}")
    if size and int(size) > LARGEST_BYTES:
        raise Refused(f"{path} has over {LARGEST_BYTES:,} bytes in that commit.")
    words: tuple[str, ...] = ("cat-file", "blob", f"{commit}:./{path}")
    if request.lines:
        span = "-L{},{}".format(*request.lines)
        words = ("blame", "--no-textconv", "--date=short", span, commit, "--", path)
    text = user_git(workspace, *words) if size else None
    if not text:
        raise Refused(f"{one_line(request.at or 'HEAD')} has no such file, or no such lines in it.")
    return text


def _summary(workspace: Path, path: str) -> Iterator[str]:
    form = ("--no-show-signature", "--format=%h %as %an: %s", "--", f":(literal){path}")
    log = readable(user_git(workspace, "log", f"-{SHOWN}", *form))
    if not log:
        raise Refused(f"No commit has touched {path}.")
    yield "Its latest commits:"
    yield from (one_line(line, 200) for line in log.splitlines())
    history = GitHistory(workspace)
    near = history.changed_with(path)
    far = sum((history.changed_with(each) for each, _ in near.most_common(SHOWN)), Counter[str]())
    if near:
        yield f"Changed together with it, in this many commits:\n{_counted(near)}"
    far = Counter({other: n for other, n in far.items() if other not in {path, *near}})
    if far:
        yield f"Changed together with those:\n{_counted(far)}"


def _counted(counts: Counter[str]) -> str:
    return "\n".join(f"{count} {path}" for path, count in counts.most_common(SHOWN))
