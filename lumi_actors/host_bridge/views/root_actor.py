"""The owner of the root agent's view. Looks at the merge target take their turn here too."""

import contextlib
import time
from collections.abc import Collection, Mapping, Sequence

from lumi_actors.execution.first_write import FirstWrite
from lumi_actors.host_bridge.merging import grafting, proposing
from lumi_actors.host_bridge.merging.landing import install_advice, last_landing
from lumi_actors.host_bridge.merging.target import WorkspaceTarget
from lumi_actors.host_bridge.merging.weakening import weakened_by_root
from lumi_actors.host_bridge.views.contents import ViewContents, with_generated_sources
from lumi_actors.host_bridge.views.root_view import BegunCommand, RootView
from lumi_actors.host_bridge.views.shared import SharedByViews
from lumi_actors.host_bridge.views.view_actor import ViewActor, after_commands
from lumi_actors.messages import host
from lumi_actors.messages.checks import Checkable, SelectedTests, Weakening
from lumi_actors.messages.errors import LumiError
from lumi_actors.messages.events import FilesChanged
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.landing import GraftTests, InstallAdvice, SelectNewTests
from lumi_actors.runtime.thread_actor import on_thread
from lumi_actors.substrate.db.views import ViewKey, ViewState
from lumi_actors.substrate.git.trees import Change, Entry


class RootViewActor(ViewActor[RootView]):
    def __init__(self, shared: SharedByViews) -> None:
        super().__init__(RootView(shared.spec, shared.workspace))
        self._shared = shared
        self._opened_at = time.time_ns()

    @after_commands
    def finish_earlier_calls(self) -> None:
        """Calls run in order, so an empty one is enough."""

    @after_commands
    def mark_message(self, seq: int, text: str) -> list[str]:
        """Returns notices for the user."""
        view = self._view
        moved = view.branch_guard.follow_message(seq)
        view.settle()
        refusal = view.mark_message(seq, text)
        view.branch_guard.watch_nested(view.workspace.repositories)
        return [notice for notice in (moved, refusal) if notice]

    @after_commands
    def last_checkpoint(self) -> int | None:
        return self._view.last_checkpoint()

    @after_commands
    def changed_paths(self) -> list[str]:
        return self._view.changed_paths()

    @after_commands
    def changed_by_command(self, seq: int) -> bool:
        return self._view.changed_by_command(seq)

    @after_commands
    def load(self, path: str) -> host.File:
        return self._view.load(path)

    @after_commands
    def preview(
        self, writes: Sequence[host.Write], shown: Mapping[str, host.File]
    ) -> host.Previewed:
        return self._view.preview(writes, shown)

    @after_commands
    def has_just_replaced(self, path: str, text: str) -> bool:
        return self._view.has_just_replaced(path, text)

    @after_commands
    def begin_in_editor(
        self, request: host.WriteFiles, shown: host.File
    ) -> tuple[Change, Entry | None]:
        return self._view.begin_in_editor(request, shown)

    @after_commands
    def end_in_editor(self, key: str, change: Change, on_disk: Entry | None) -> bool:
        return self._view.end_in_editor(key, change, on_disk)

    @after_commands
    def weakened(self, check: str) -> tuple[Weakening, ...]:
        return weakened_by_root(self._view, check)

    @after_commands
    def last_landing(self, key: ViewKey) -> FilesChanged | None:
        return last_landing(self._view, key)

    @after_commands
    def install_advice(self, manifests: Sequence[str]) -> InstallAdvice:
        return install_advice(self._shared, manifests)

    @after_commands
    def redirect(self, lane: str) -> str | None:
        """Has the lane land on the branch that is checked out. Returns a notice of that."""
        target = self._shared.target
        return target.redirect(lane) if isinstance(target, WorkspaceTarget) else None

    @after_commands
    def snapshot_target(self) -> Checkable:
        return self._snapshot()

    @after_commands
    def forecast(
        self, lanes: Mapping[str, ViewState], start: Checkable | None
    ) -> dict[str, Checkable]:
        return proposing.forecast(self._shared.workspace, start or self._snapshot(), lanes)

    @on_thread
    def begin_with_checkpoint(self, key: str | None, label: str, source: str) -> BegunCommand:
        return self._view.begin_with_checkpoint(key, label, source)

    @on_thread
    def begin_without_checkpoint(
        self, key: str | None, text: str, first_write: FirstWrite
    ) -> BegunCommand | None:
        return self._view.begin_without_checkpoint(key, text, first_write)

    @on_thread
    def prepare_for_writes(self, text: str) -> None:
        self._view.prepare_for_writes(text, is_watched=True, is_agents=True)

    @on_thread
    def stop_watching(self) -> None:
        self._view.stop_watching()

    @on_thread
    def select_new_tests(self, request: SelectNewTests) -> list[SelectedTests]:
        return grafting.select_new_tests(self._shared.workspace.trees, request)

    @on_thread
    def graft_tests(self, request: GraftTests) -> Checkable:
        return grafting.graft_tests(self._shared.workspace.trees, request)

    @on_thread
    def versions_in_target(self, paths: Collection[str]) -> dict[str, str | None]:
        """What cannot be read is left out: landing will name the cause."""
        versions = {}
        with contextlib.suppress(LumiError, OSError), self._shared.workspace.held():
            files = self._shared.target.files()
            for path in paths:
                with contextlib.suppress(LumiError, OSError):
                    entry = files.current(path)
                    versions[path] = entry.id if entry else None
        return versions

    @on_thread
    def contents(self, suffixes: Collection[str]) -> ViewContents:
        workspace = self._shared.workspace
        with workspace.held():
            snapshot = workspace.snapshot()
        tree = with_generated_sources(
            workspace.trees,
            snapshot,
            folder=workspace.root,
            ignored=workspace.extras,
            suffixes=suffixes,
            since=self._opened_at,
        )
        return ViewContents(tree)

    def _snapshot(self) -> Checkable:
        shared = self._shared
        with shared.workspace.held(), shared.target.in_place(ROOT):
            return proposing.snapshot(shared.target, shared.installs)
