"""Making a task's changes, step by step, on top of a branch that may lack the person's own."""

import stat
from collections.abc import Sequence

from lumi_actors.engine.commits.plan import Step
from lumi_actors.merge.carrying import carry, take_back
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.host import SYMLINK
from lumi_actors.messages.text import plain, some
from lumi_actors.substrate.db.checkpoints import Checkpoint, by_file, changes_of
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.git.branch import Branch
from lumi_actors.substrate.git.objects import blob_id
from lumi_actors.substrate.git.patches import Conflict
from lumi_actors.substrate.git.trees import Change, Entry, Trees

_EMPTY = blob_id(b"")  # files with no content are all alike, and say nothing of a move


class Replay:
    """It makes commit objects, and moves no ref."""

    def __init__(
        self,
        branch: Branch,
        trees: Trees,
        tip: str,
        steps: Sequence[Step],
        undone: Sequence[Checkpoint],
    ) -> None:
        self._branch = branch
        self._trees = trees
        self._undone = changes_of(trees, undone)
        self.tip = tip
        paths = {change.path for step in steps for change in self._changes(step)}
        self.foreign = branch.foreign(paths)
        self.ignored = branch.ignored(sorted(paths - self.foreign))
        self._files = branch.some_files(self.tip, paths - self.foreign - self.ignored)
        self._had_already = self._committed_by_hand(steps)

    def commit(self, step: Step) -> bool:
        """Returns False if the step changes nothing here."""
        own = [change for change in self._changes(step) if self._is_due(step, change.path)]
        conflicts = self._moved_from_outside(step) & {change.path for change in own}
        changes = []
        for path, chain in by_file(own).items():
            try:
                wanted = self._replayed(step, chain)
            except Conflict:
                conflicts.add(path)
            else:
                if wanted != self._files[path]:
                    changes.append(Change(path, self._files[path], wanted))
        if conflicts:
            raise Failed(
                f"nothing was committed: in {some(sorted(map(plain, conflicts)))}, the work of"
                f" {step.author} cannot be separated from changes that are not the task's, such"
                f" as uncommitted ones of yours; {self._branch.name} has another version there"
            )
        if not changes:
            return False
        self.tip = self._branch.commit(self.tip, changes, step.message)
        self._files |= {change.path: change.after for change in changes}
        return True

    def _replayed(self, step: Step, chain: Sequence[Change]) -> Entry | None:
        objects = self._trees.objects
        entry = self._files[chain[0].path]
        if step.reverts:
            for change in reversed(chain):
                entry = take_back(objects, change, entry, self._undone)
        else:
            for change in chain:
                entry = carry(objects, change, entry, self._undone)
        return entry

    def _is_due(self, step: Step, path: str) -> bool:
        if path not in self._files:
            return False
        return step.reverts or step.checkpoints[-1].id > self._had_already.get(path, 0)

    def _committed_by_hand(self, steps: Sequence[Step]) -> dict[str, int]:
        """For each file that the branch has just as a step left it, that step's last checkpoint."""
        first: dict[str, Entry | None] = {}
        found = {}
        for step in steps:
            for path, chain in by_file(self._changes(step)).items():
                start = first.setdefault(path, chain[-1].after if step.reverts else chain[0].before)
                end = chain[-1].after
                if not step.reverts and end != start and end == self._files.get(path):
                    found[path] = step.checkpoints[-1].id
        return found

    def _moved_from_outside(self, step: Step) -> set[str]:
        """Files of the person's that Git does not track, and that the task has only renamed."""
        net = [
            Change(path, chain[0].before, chain[-1].after)
            for path, chain in by_file(self._changes(step)).items()
        ]
        untracked = {
            before.id
            for path, before, after in net
            if before and not after and not self._files.get(path) and before.id != _EMPTY
        }
        return {
            path for path, before, after in net if after and not before and after.id in untracked
        }

    def _changes(self, step: Step) -> list[Change]:
        return [
            Change(path, _as_checked_out(before), _as_checked_out(after))
            for path, before, after in changes_of(self._trees, step.checkpoints)
        ]


def _as_checked_out(entry: Entry | None) -> Entry | None:
    """A checkpoint has all of a file's permissions, and Git only whether it is a program."""
    if entry is None or entry.mode == SYMLINK:
        return entry
    is_program = disk.permissions(entry.mode) & stat.S_IXUSR
    return Entry(disk.NEW_PROGRAM if is_program else disk.NEW_FILE, entry.id)
