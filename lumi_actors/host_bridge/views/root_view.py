"""The root agent's view, which is the workspace itself."""

import contextlib
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lumi_actors.execution.first_write import FirstWrite
from lumi_actors.execution.sandbox import Sandbox
from lumi_actors.execution.site import Site
from lumi_actors.execution.unreported_writes import Recheck
from lumi_actors.execution.watching import CommandWatch, can_watch
from lumi_actors.host_bridge.commands.root_site import root_site
from lumi_actors.host_bridge.views.view import View
from lumi_actors.host_bridge.workspace import recorder
from lumi_actors.host_bridge.workspace.branch_guard import BranchGuard
from lumi_actors.host_bridge.workspace.obstacles import refuse_blocked
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.host import File, WriteFiles, begun
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import is_same_text, plain, readable, redact, some
from lumi_actors.substrate.db.checkpoints import Cause, changes_of, standing
from lumi_actors.substrate.db.database import transaction
from lumi_actors.substrate.db.fencing import check_fence
from lumi_actors.substrate.db.positions import Positions
from lumi_actors.substrate.fs import disk, spelling
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.git.trees import Change, Entry


class BegunCommand(NamedTuple):
    is_new: bool  # no command has begun under its key before
    watch: CommandWatch | None


class RootView(View):
    is_shared = True

    def __init__(self, spec: RunSpec, workspace: Workspace) -> None:
        super().__init__(spec, workspace)
        self._may_watch = spec.options.sandbox != "off"
        self._command = ""  # the agent's latest, until what it did has been taken in
        self._write_log = recorder.write_log(workspace, spec.task)
        self._saved_recheck: Recheck | None = None
        self._watches: list[CommandWatch] = []

    @cached_property
    def branch_guard(self) -> BranchGuard:
        return BranchGuard(self.workspace.root, Positions(self.database, self.spec.task))

    def settle(self) -> None:
        """Finishes what a crash cut off, before the agent sees half of a merge."""
        with contextlib.suppress(BadUsage):  # a faulty rule is reported where it is used
            IgnoreRules(self.workspace.root).hold_what_a_command_took()
        with self.workspace.held():
            recorder.after_command(self.workspace, self.spec.task)

    def mark_message(self, seq: int, text: str) -> str | None:
        """Returns why there will be no checkpoints, if the user has not asked for none."""
        workspace = self.workspace
        task = self.spec.task
        if not workspace.writes.is_checkpointing:
            return None
        try:
            if recorder.is_too_personal(workspace.root):
                raise Failed(
                    "They are never taken in a home, Desktop, Documents or Downloads folder."
                )
            with workspace.held():
                if not workspace.checkpoints.has_message(task, seq):
                    recorder.mark(workspace, Cause(task, "message", ROOT, text), seq)
        except Failed as reason:
            workspace.writes.is_checkpointing = False
            return f"Checkpoints are off, so this task cannot be undone. {reason}"
        return None

    def last_checkpoint(self) -> int | None:
        with self.workspace.held():
            last = self.workspace.checkpoints.last(self.spec.task)
        return last and last.id

    def changed_paths(self) -> list[str]:
        """Those that the task's commands have changed. Every other change is in the journal."""
        self.settle()
        with self.workspace.held():
            taken = self.workspace.checkpoints.of(self.spec.task)
        commands = [each for each in standing(taken) if each.kind == "command"]
        return sorted({plain(change.path) for change in changes_of(self.trees, commands)})

    def changed_by_command(self, seq: int) -> bool:
        """Only a command that changed something leaves a checkpoint."""
        self.settle()
        with self.workspace.held():
            taken = self.workspace.checkpoints.of(self.spec.task)
        is_seen = any(each.kind == "command" and each.seq >= seq for each in taken)
        return is_seen or not self.workspace.writes.is_checkpointing

    def stop_watching(self) -> None:
        """A command has failed because of the watch."""
        self._may_watch = False

    def begin_with_checkpoint(self, key: str | None, label: str, source: str) -> BegunCommand:
        """Only a command of the agent's has a key."""
        if key:
            self.branch_guard.require()
        watch = self._new_watch() if self._can_watch(source) else None
        self.prepare_for_writes(label, is_watched=bool(watch), is_agents=bool(key))
        return BegunCommand(self.begin_command(key, label), watch)

    def begin_without_checkpoint(
        self, key: str | None, text: str, first_write: FirstWrite
    ) -> BegunCommand | None:
        """None, with nothing begun, if a write might not be held: its own, or a daemon's."""
        has_daemons = any(watch.has_processes for watch in self._watches)
        if has_daemons or not (key and self._can_watch(text)):
            return None
        self.branch_guard.require()
        watch = self._new_watch(first_write)
        return BegunCommand(self.begin_command(key, text), watch)

    def prepare_for_writes(self, label: str, *, is_watched: bool, is_agents: bool) -> None:
        if is_agents:
            self._command = label
        IgnoreRules(self.workspace.root).hold_during_command()
        if self._records_commands:
            cause = Cause(self.spec.task, "command", ROOT, redact(label, self.spec.secrets))
            with self.workspace.held():
                recorder.before_command(self.workspace, cause, is_watched)
                self._save_recheck()
                self._write_log.note("watched" if is_watched else "began")

    def _new_watch(self, first_write: FirstWrite | None = None) -> CommandWatch:
        watch = CommandWatch(self._write_log, time.time_ns(), first_write)
        self._watches = [each for each in self._watches if each.has_processes]
        self._watches.append(watch)
        return watch

    def _can_watch(self, source: str) -> bool:
        return self._may_watch and self._records_commands and can_watch(source)

    def _save_recheck(self) -> None:
        recheck = Recheck(self.workspace.checked_at, self.workspace.left_out)
        if recheck != self._saved_recheck:
            recheck.save(self.spec.places.task(self.spec.task))
            self._saved_recheck = recheck

    @property
    def _records_commands(self) -> bool:
        return self.workspace.writes.is_checkpointing and self.spec.options.mode != "plan"

    def on_disk(self, path: str) -> Path:
        return self.workspace.root / path

    def load(self, path: str) -> File:
        if not spelling.is_as_listed(self.workspace.root, path):
            return File(path, mode=disk.NEW_FILE)
        return super().load(path)

    def commit(self, key: str, changes: Sequence[Change], lease: Lease) -> bool:
        with self.workspace.held():
            self.branch_guard.require([change.path for change in changes])
            refuse_blocked(self.workspace.blocked(changes))
            cause = Cause(self.spec.task, "edit", ROOT, some([c.path for c in changes], 5))
            return self.workspace.apply(cause, key, changes, lease)

    def begin_in_editor(self, request: WriteFiles, shown: File) -> tuple[Change, Entry | None]:
        """Returns the change, and the file as it is on disk."""
        self.branch_guard.require([shown.path])
        (change,) = self._changes(request.writes, {shown.path: shown})
        with self.workspace.held():
            refuse_blocked(self.workspace.blocked([change]))
        with self.workspace.held(), transaction(self.database, durable=True):
            check_fence(self.database, request.lease, [change.path])
            self.note_effect(begun(request.key))
            return change, self.workspace.writes.current(change.path)

    def end_in_editor(self, key: str, change: Change, on_disk: Entry | None) -> bool:
        """Returns whether the editor has saved the file, which it may also have formatted."""
        with self.workspace.held():
            saved = self.workspace.writes.current(change.path)
            made = change._replace(after=saved) if saved != on_disk else change
            if self.workspace.writes.is_checkpointing:
                cause = Cause(self.spec.task, "edit", ROOT, change.path)
                self.workspace.checkpoints.add_change(cause, [made])
            self.note_effect(key)
        return saved != on_disk or saved == change.after

    def has_just_replaced(self, path: str, text: str) -> bool:
        """Whether this is the file as it was before the task's last command or merge."""
        with self.workspace.held():
            last = self.workspace.checkpoints.last(self.spec.task)
        old = self.trees.file(last.before, path) if last and last.kind != "edit" else None
        return bool(old and is_same_text(text, readable(self.trees.objects.read(old.id))))

    def site(self, sandbox: Sandbox) -> Site:
        return root_site(self.spec, sandbox)

    def collect(self, keep: bool = True, is_final: bool = True) -> None:
        self.branch_guard.follow_command(self._command)
        self._command = ""
        self.settle()
