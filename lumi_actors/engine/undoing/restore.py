"""Taking a task back to a checkpoint: planning it, showing it, and doing it."""

import contextlib
from collections.abc import Iterator

from lumi_actors.coordinator.lifecycle_manager import reopen
from lumi_actors.coordinator.rewind import rewind
from lumi_actors.engine import stored
from lumi_actors.engine.history.checkpoints import find_checkpoint, open_workspace
from lumi_actors.engine.project.memory import reconsider_facts
from lumi_actors.engine.undoing import notices
from lumi_actors.engine.undoing.write_back import require_branch, write_back
from lumi_actors.host_bridge.workspace import recorder
from lumi_actors.host_bridge.workspace.undo import Undo, plan_leftovers, plan_undo
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.events import UserMessage
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.places import Places
from lumi_actors.messages.task_state import TaskState
from lumi_actors.messages.text import one_line, plain, some
from lumi_actors.messages.wording import worded
from lumi_actors.substrate.db.checkpoints import (
    Cause,
    Checkpoint,
    by_file,
    changes_of,
    checkpoints_after,
    restore_label,
)
from lumi_actors.substrate.db.journal import Journal
from lumi_actors.substrate.git import patches
from lumi_actors.substrate.git.trees import Change


@contextlib.contextmanager
def planned_restore(
    places: Places,
    checkpoint: str,
    *,
    only: str | None = None,
    all_files: bool = False,
    here: bool = False,
    task: str | None = None,
) -> Iterator["Restore"]:
    """Holds the task's lock, and changes nothing until `carry_out`.

    `only` is "files" or "task". With `task`, the checkpoint must be that task's.
    """
    with open_workspace(places) as workspace:
        target = find_checkpoint(workspace, checkpoint, task)
        with stored.claim(places, target.task):
            yield Restore(workspace, target, only, all_files, here)


class Restore:
    def __init__(
        self,
        workspace: Workspace,
        target: Checkpoint,
        only: str | None,
        all_files: bool,
        here: bool,
    ) -> None:
        self._workspace = workspace
        self.target = target
        self._rewinds = only != "files"
        self._restores_files = only != "task"
        self._is_any_branch_fine = here or not self._restores_files
        self._require_branch()
        self._undo = self._plan(all_files) if self._restores_files else Undo([], [], [])
        with workspace.held():
            self._leftovers = plan_leftovers(workspace, target, self._undo)

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(plain(change.path) for change in self._undo.changes)

    def patch(self) -> bytes:
        """What will change. Empty if no file will."""
        return patches.diff(self._workspace.trees, self._undo.changes) if self.paths else b""

    def notes(self) -> Iterator[str]:
        target = self.target
        yield from self.notes_on_files()
        if self._rewinds:
            yield f"The conversation will go back to: {target.kind} {one_line(target.label)}"

    def notes_on_files(self) -> Iterator[str]:
        undo = self._undo
        yield f"{len(undo.changes)} of the workspace's files will change."
        yield from self._leftovers.notes()
        returning = {move.new for move in self._leftovers.moves}
        uncovered = [path for path in undo.uncovered if path not in returning]
        if uncovered:
            yield f"Not restored, being ignored, too large or unreadable: {some(uncovered)}."

    def message_images(self) -> list[tuple[str, bytes]]:
        """The media type and data of each image of the checkpoint's message, to send it again."""
        places = self._workspace.places
        target = self.target
        with contextlib.closing(Journal(places.database)) as journal:
            event = dict(journal.rows_after(target.task, target.seq - 1)).get(target.seq)
        if not isinstance(event, UserMessage):
            return []
        folder = places.images(target.task)
        return [(each.media_type, (folder / each.file).read_bytes()) for each in event.images]

    def carry_out(self, drops_message: bool) -> int:
        """Returns the checkpoint that undoes it."""
        self._require_branch()  # the person may have switched since the preview
        cause = Cause(self.target.task, "restored", ROOT, restore_label(self.target))
        changes = self._undo.changes if self._restores_files else None
        safety = write_back(self._workspace, cause, changes, self._leftovers.moves)
        if self._rewinds:
            self._rewind(drops_message)
        self._tell_model()
        reconsider_facts(self._workspace.places, self.target.task)
        return safety

    def _tell_model(self) -> None:
        places = self._workspace.places
        task = self.target.task
        is_reversal = self.target.kind == "restore"
        if not self._rewinds:
            if self.paths:
                notice = notices.RESTORE_REVERSED if is_reversal else notices.FILES_RESTORED
                notices.tell_model(places, task, notice, self.paths)
        elif ROOT not in stored.state_of(places, task).lanes:
            return  # no conversation is left to correct, and a job's lanes start over
        elif not self._restores_files:
            notices.tell_model(places, task, notices.TURNS_REMOVED, self._changed_since())
        elif not is_reversal:  # which leaves all as the model last knew it
            notices.tell_model(places, task, notices.WENT_BACK, self.paths)

    def _changed_since(self) -> list[str]:
        """By the task, and by earlier restores."""
        chains = by_file(self._later_changes())
        return [path for path, chain in chains.items() if chain[0].before != chain[-1].after]

    def _later_changes(self) -> list[Change]:
        later = checkpoints_after(self._workspace.database, self.target.task, self.target.id)
        return changes_of(self._workspace.trees, later)

    def _require_branch(self) -> None:
        if not self._is_any_branch_fine:
            changes = self._later_changes()
            require_branch(self._workspace, self.target.task, ROOT, changes, "nothing was restored")

    def _plan(self, all_files: bool) -> Undo:
        with self._workspace.held():
            recorder.after_command(self._workspace, self.target.task)
            undo = plan_undo(self._workspace, self.target, all_files)
        if undo.conflicts:
            advice = worded(
                terminal=f"`lumi-swarm restore {self.target.id} --all-files`"
                " undoes their changes too",
                editor="take those changes back first, or restore the conversation only",
            )
            raise Failed(
                "nothing was restored: others have since changed what the task changed in"
                f" {some(undo.conflicts)}; {advice}"
            )
        return undo

    def _rewind(self, drops_message: bool) -> None:
        target = self.target
        places = self._workspace.places
        earlier = [c for c in self._workspace.checkpoints.of(target.task) if c.id <= target.id]
        with contextlib.closing(Journal(places.database)) as journal:
            rows = journal.all_rows(target.task)
            is_dropped = drops_message and isinstance(dict(rows).get(target.seq), UserMessage)
            to = target.seq - 1 if is_dropped and target.kind == "message" else target.seq
            merges = {each.lane: each.seq for each in earlier if each.kind == "merge"}
            keeps_call = target.kind in ("edit", "command")
            journal.append(target.task, list(rewind(rows, to, merges, keeps_call)))
            if TaskState(journal.events(target.task)).result is None:
                reopen(places, target.task)
