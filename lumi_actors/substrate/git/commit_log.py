"""Which of a task's checkpoints have been committed, so that none is committed twice.

A record is saved before the branch moves, and counts only where the history has its commit. So
a crash at any moment, a reset and a second branch all come out right.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.substrate.git import index
from lumi_actors.substrate.git.repository import Repository
from lumi_actors.substrate.git.trees import Change

# What a commit keeps when it is rebased, cherry-picked or given other content.
_LIKENESS = "%at %ae %s"


class CommitRecord(Struct, frozen=True):
    commit: str  # for work that the branch had already, the commit that had it
    checkpoints: tuple[int, ...]
    reverts: bool
    likeness: str


class IndexUpdate(Struct, frozen=True):
    """What the user's index needs once `branch` has `commit`."""

    branch: str
    commit: str
    changes: list[Change]


class _SavedLog(Struct):
    records: list[CommitRecord] = []
    index_update: IndexUpdate | None = None


class CommitLog:
    """The caller holds the task's lock."""

    def __init__(self, repository: Repository, task_folder: Path) -> None:
        self._repository = repository
        self._file = task_folder / "commits.json"
        self._saved = _SavedLog()
        if self._file.exists():
            self._saved = msgspec.convert(json.loads(self._file.read_bytes()), _SavedLog)

    def record_of(self, commit: str, checkpoints: Sequence[int], reverts: bool) -> CommitRecord:
        likeness = self._log("-1", f"--format={_LIKENESS}", commit)
        return CommitRecord(commit, tuple(checkpoints), reverts, likeness)

    def committed(self, tip: str, since: float) -> set[int]:
        """The checkpoints whose changes this history has. None of its commits precedes `since`."""
        present = self._present(tip, since)
        checkpoints: set[int] = set()
        for record in self._saved.records:
            if record.commit not in present:
                continue
            if record.reverts:
                checkpoints.difference_update(record.checkpoints)
            else:
                checkpoints.update(record.checkpoints)
        return checkpoints

    def add(self, records: Sequence[CommitRecord], index_update: IndexUpdate | None) -> None:
        self._saved.records += records
        self._saved.index_update = index_update or self._saved.index_update
        self._save()

    def update_index(self, branch: str) -> None:
        """Also finishes an update that a crash cut off. `branch` is the one checked out."""
        owed = self._saved.index_update
        if owed and owed.branch == branch:
            if self._repository.is_ancestor(owed.commit, "HEAD"):
                index.update(self._repository, owed.changes)
            self._saved.index_update = None
            self._save()

    def _present(self, tip: str, since: float) -> set[str]:
        """The recorded commits that the history has, as they were made or rewritten."""
        likenesses = {record.commit: record.likeness for record in self._saved.records}
        present = {commit for commit in likenesses if self._repository.is_ancestor(commit, tip)}
        if len(present) == len(likenesses):
            return present
        rewritten = defaultdict[str, list[str]](list)
        for line in self._log(f"--max-age={int(since)}", f"--format=%H {_LIKENESS}", tip).split(
            "\n"
        ):
            commit, _, likeness = line.partition(" ")
            if commit not in likenesses:
                rewritten[likeness].append(commit)
        for commit, likeness in likenesses.items():
            if commit not in present and rewritten[likeness]:
                rewritten[likeness].pop()
                present.add(commit)
        return present

    def _log(self, *words: str) -> str:
        return self._repository.ask("log", "--no-show-signature", *words, "--")

    def _save(self) -> None:
        # The standard library's JSON can hold file names that are not valid Unicode.
        text = json.dumps(self._saved, default=msgspec.structs.asdict)
        replace_file(self._file, text.encode(), durable=True)
