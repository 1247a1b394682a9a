"""The user's branches: which names can be used, and moving one safely."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.wording import worded
from lumi_actors.substrate.fs import spelling
from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.substrate.fs.locks import locked
from lumi_actors.substrate.git.position import UNFINISHED
from lumi_actors.substrate.git.repository import Finished, Repository, complaint

BRANCHES = "refs/heads/"

# Files of a work tree that name a branch which Git will come back to.
_OPERATIONS = {
    "rebase-merge/head-name": "being rebased",
    "rebase-merge/update-refs": "being rebased",
    "rebase-apply/head-name": "being rebased",
    "BISECT_START": "being bisected",
}
_LOCK_MILLISECONDS = 2000  # a live Git holds a ref's lock for far less


def check_name(repository: Repository, name: str) -> None:
    ref = BRANCHES + name
    is_reserved = name in ("HEAD", "@") or name.startswith(("-", "refs/"))
    if is_reserved or "\0" in name or repository.try_git("check-ref-format", ref).returncode:
        raise BadUsage(f"{name!r} is not a valid name for a Git branch")
    for other in repository.ask("for-each-ref", "--format=%(refname)", BRANCHES).split("\n"):
        # A disk that ignores case keeps `Main` and `main` in one file.
        is_namesake = other != ref and spelling.are_one(repository.common_folder, other, ref)
        if is_namesake or other.startswith(f"{ref}/") or ref.startswith(f"{other}/"):
            clash = other.removeprefix(BRANCHES)
            raise BadUsage(f"Git cannot have a branch {name} beside the branch {clash}")
    target = repository.try_ask("symbolic-ref", "--quiet", ref)
    if target:
        raise BadUsage(f"the branch {name} is only another name for {target}")


def use_of(repository: Repository, name: str) -> str | None:
    """How a work tree is using the branch, such as "checked out in /src/app"."""
    ref = BRANCHES + name
    work_tree = ""
    for line in repository.ask("worktree", "list", "--porcelain").split("\n"):
        if line.startswith("worktree "):
            work_tree = line.removeprefix("worktree ")
        elif line == f"branch {ref}":
            return f"checked out in {work_tree}"
    common = repository.common_folder
    for folder in (common, *common.glob("worktrees/*")):
        for file, operation in _OPERATIONS.items():
            if {ref, name} & set(_text_of(folder / file).split()):
                return operation
    return None


def current_branch(repository: Repository) -> str:
    """The one that is checked out. Raises `BadUsage` unless it is ready for a commit."""
    advice = worded(
        terminal="or name another branch with --branch", editor="or name another branch"
    )
    for file, operation in UNFINISHED.items():
        if (repository.git_folder / file).exists():
            raise BadUsage(f"Git is in the middle of {operation}; finish or abort it, {advice}")
    if repository.git("ls-files", "--unmerged"):
        raise BadUsage(f"Git's index has unresolved conflicts; resolve them, {advice}")
    ref = repository.try_ask("symbolic-ref", "--quiet", "HEAD")
    if ref is None:
        raise BadUsage(f"HEAD is on no branch; switch to one, {advice}")
    return ref.removeprefix(BRANCHES)


def swap(repository: Repository, ref: str, old: str | None, new: str, notes: Path) -> bool:
    """Moves the ref if it is still at `old`, or makes it if `old` is None and it is missing.

    A Git that is killed leaves its lock files. A note in `notes`, which is written first and
    removed last, is how the next call knows that they are LUMI's to remove.
    """
    note = notes / f"moving-{hashlib.sha256(ref.encode()).hexdigest()[:16]}"
    with locked(notes / "moving.lock"):
        cut_off = _text_of(note).split()
        replace_file(note, " ".join([*cut_off, new]).encode(), durable=True)
        finished = _update(repository, ref, old, new)
        if finished.returncode and cut_off:
            _remove_locks(repository, ref, cut_off)
            finished = _update(repository, ref, old, new)
        was_killed = finished.returncode < 0
        if not was_killed:
            note.unlink()
    current = repository.resolve(ref)
    if finished.returncode == 0 or current == new:
        return True
    if current != old:
        return False
    raise Failed(f"Git could not move {ref.removeprefix(BRANCHES)}: {complaint(finished)}")


def _update(repository: Repository, ref: str, old: str | None, new: str) -> Finished:
    subject = repository.subject(new)
    reason = f"lumi-swarm: {subject}" if old else f"lumi-swarm: Created at {subject}"
    return repository.try_git(
        *("update-ref", "--create-reflog", "-m", reason, ref, new, old or ""),
        settings={"core.filesRefLockTimeout": str(_LOCK_MILLISECONDS)},
    )


def _remove_locks(repository: Repository, ref: str, commits: Sequence[str]) -> None:
    """Git makes a lock empty, and then writes the ref's new value into it."""
    locks = [repository.common_folder / f"{ref}.lock"]
    if repository.try_ask("symbolic-ref", "--quiet", "HEAD") == ref:
        locks.append(repository.git_folder / "HEAD.lock")
    for lock in locks:
        if _text_of(lock).strip() in ("", *commits):
            lock.unlink(missing_ok=True)


def _text_of(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return ""
