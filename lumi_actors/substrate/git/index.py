"""The user's own index, which has to follow when commits go on the branch that is checked out.

Paths here are the repository's, and entries have its modes and ids.
"""

import os
from collections.abc import Callable, Sequence

from lumi_actors.messages.errors import Failed
from lumi_actors.messages.text import plain, some
from lumi_actors.messages.wording import worded
from lumi_actors.substrate.git.isolated import names
from lumi_actors.substrate.git.objects import Objects
from lumi_actors.substrate.git.patches import Conflict
from lumi_actors.substrate.git.repository import Repository
from lumi_actors.substrate.git.trees import Change, Entry

Merge = Callable[[Objects, Change, Entry | None], Entry | None]

_ABSENT = "000000"


def plan_update(
    repository: Repository, objects: Objects, old: str, new: str, merge: Merge
) -> list[Change]:
    """The changes after which the index has the same work staged on `new` as it has on `old`."""
    lock = repository.git_folder / "index.lock"
    if lock.exists():
        raise Failed(f"nothing was committed: another Git is at work, or has left {lock} behind")
    index = _entries(repository)
    unstaged = set(names(repository.git("diff", "--name-only", "--no-renames", "-z")))
    promised = set(names(repository.git("diff-files", "--name-only", "--diff-filter=A", "-z")))
    updates = []
    conflicts = []
    for change in _committed(repository, old, new):
        staged = index.get(change.path)
        if staged == change.before or change.path in promised:  # by `git add --intent-to-add`
            updates.append(Change(change.path, staged, change.after))
        elif staged is None or change.path in unstaged:  # else it has the task's work already
            try:
                merged = _merge_staged(repository, objects, change, staged, merge)
            except Conflict:
                conflicts.append(plain(change.path))
            else:
                updates.append(Change(change.path, staged, merged))
    if conflicts:
        otherwise = worded(terminal=", or use --branch", editor="")
        raise Failed(
            f"nothing was committed: what you have staged in {some(conflicts)} overlaps the"
            f" task's changes; commit or unstage it{otherwise}"
        )
    return updates


def update(repository: Repository, changes: Sequence[Change]) -> None:
    """Passes over an entry that has changed since the plan, so it is safe to call again."""
    index = _entries(repository)
    due = [change for change in changes if index.get(change.path) == change.before]
    if not due:
        return
    marks = {record[2:]: record[0] for record in names(repository.git("ls-files", "-v", "-z"))}
    repository.git("update-index", "-z", "--index-info", stdin=b"".join(map(_record, due)))
    # A new entry has lost the marks with which the user hides changes of their own.
    kept = [change.path for change in due if change.after and change.path in marks]
    _mark(repository, "--skip-worktree", [path for path in kept if marks[path] in "Ss"])
    _mark(repository, "--assume-unchanged", [path for path in kept if marks[path].islower()])


def _mark(repository: Repository, option: str, paths: Sequence[str]) -> None:
    if paths:
        listing = b"".join(os.fsencode(path) + b"\0" for path in paths)
        repository.git("update-index", option, "-z", "--stdin", stdin=listing)


def _record(change: Change) -> bytes:
    path, before, after = change
    if after:
        return os.fsencode(f"{after.mode} {after.id}\t{path}\0")
    return os.fsencode(f"0 {before.id}\t{path}\0") if before else b""


def _entries(repository: Repository) -> dict[str, Entry]:
    return entries_of(repository.git("ls-files", "--stage", "-z"))


def entries_of(listing: bytes) -> dict[str, Entry]:
    """From the output of `git ls-files --stage -z`."""
    entries = {}
    for record in names(listing):
        details, _, path = record.partition("\t")
        mode, blob, _stage = details.split()
        entries[path] = Entry(mode, blob)
    return entries


def _committed(repository: Repository, old: str, new: str) -> list[Change]:
    fields = names(repository.git("diff-tree", "-r", "-z", "--no-renames", old, new))
    changes = []
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _status = details.removeprefix(":").split()
        before = None if old_mode == _ABSENT else Entry(old_mode, old_blob)
        after = None if new_mode == _ABSENT else Entry(new_mode, new_blob)
        changes.append(Change(path, before, after))
    return changes


def _merge_staged(
    repository: Repository, objects: Objects, change: Change, staged: Entry | None, merge: Merge
) -> Entry | None:
    def in_shadow(entry: Entry | None) -> Entry | None:
        if entry is None:
            return None
        return Entry(entry.mode, objects.write(repository.git("cat-file", "blob", entry.id)))

    copied = Change(change.path, in_shadow(change.before), in_shadow(change.after))
    merged = merge(objects, copied, in_shadow(staged))
    if merged is None:
        return None
    blob = repository.git("hash-object", "-w", "--stdin", stdin=objects.read(merged.id))
    return Entry(merged.mode, blob.decode().strip())
