"""The host bridge: the only actor that touches the workspace or starts a command."""

import asyncio
import socket
from typing import TypeVar

from lumi_actors.host_bridge import git_history, private_git
from lumi_actors.host_bridge.checking import CheckView, run_check
from lumi_actors.host_bridge.custom.reading import read_guide
from lumi_actors.host_bridge.dependencies.store import InstallStore
from lumi_actors.host_bridge.editor import EditorFiles
from lumi_actors.host_bridge.hooks.firing import Hooks
from lumi_actors.host_bridge.lane_view import LaneView, SharedByViews
from lumi_actors.host_bridge.merging import proposing, repairs
from lumi_actors.host_bridge.merging.branch_target import BranchTarget
from lumi_actors.host_bridge.merging.inspection import inspect, runs_check
from lumi_actors.host_bridge.merging.landing import find_landing, install_advice, land, last_landing
from lumi_actors.host_bridge.merging.news import news
from lumi_actors.host_bridge.merging.target import MergeTarget, WorkspaceTarget
from lumi_actors.host_bridge.root_view import RootView
from lumi_actors.host_bridge.sandbox import Sandbox, probe
from lumi_actors.host_bridge.search import search
from lumi_actors.host_bridge.station import Station
from lumi_actors.host_bridge.view import View
from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.messages import host, landing
from lumi_actors.messages.checks import Checkable
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed, Refused, Waiting
from lumi_actors.messages.events import FilesChanged, Notice
from lumi_actors.messages.hooks import HookVerdict, RunHooks
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.merging import Conflicts
from lumi_actors.messages.session import Session
from lumi_actors.messages.text import clip, some
from lumi_actors.runtime.actor import Actor, handles
from lumi_actors.substrate.ignore import IgnoreRules
from lumi_actors.substrate.views import ViewKey

Private = TypeVar("Private", bound=LaneView)

_UNCONFINED = Sandbox("it is switched off")


class HostBridge(Actor):
    name = "host"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._workspace = Workspace(session.places)
        self._workspace.writes.is_checkpointing = session.options.checkpoints
        self._shared = SharedByViews(
            session=session,
            workspace=self._workspace,
            target=_target(session, self._workspace),
            git=private_git.Template(
                session.places, session.sockets / "git", session.options.branch
            ),
            installs=InstallStore(session.places.task(session.task) / "installs"),
        )
        self._ports: set[int] = set()
        self._probe: asyncio.Task[Sandbox] | None = None
        self._lanes: dict[str, Station[LaneView]] = {}
        view = RootView(session, self._workspace)
        in_editor = self.mailbox if session.front.runs else None
        self._root = Station(view, self._root_sandbox, self._free_port(), None, in_editor)
        self._editor = EditorFiles(session, self.mailbox, self._root)
        self._hooks = Hooks(session, self.mailbox)

    async def run(self) -> None:
        try:
            await super().run()
        finally:
            stations: list[Station[View]] = [self._root, *self._lanes.values()]
            await asyncio.gather(*(station.close() for station in stations))

    async def forget(self, name: str) -> None:
        if station := self._lanes.pop(name, None):
            await self._close(station)

    @handles
    async def open_view(self, request: host.OpenView) -> None:
        if request.lane != ROOT:
            await self._root.do(lambda _: None)  # the first checkpoint comes before any merge
            view = LaneView(self._shared, bool(request.setup), request.checks)
            self._lanes[request.lane] = station = self._private_station(view, request.setup)
            key = ViewKey(self.session.task, request.lane, request.attempt)
            await station.do(lambda view: view.open(key))

    @handles
    async def mark_message(self, request: host.MarkMessage) -> None:
        def mark(view: RootView) -> str | None:
            view.settle()
            return view.mark_message(request.seq, request.text)

        if refusal := await self._root.do(mark):
            await self.mailbox.ask(Record((Notice(refusal),)))

    @handles
    async def last_checkpoint(self, request: host.LastCheckpoint) -> int | None:
        return await self._root.do(RootView.last_checkpoint)

    @handles
    async def changed_paths(self, request: host.ChangedPaths) -> list[str]:
        return await self._root.do(RootView.changed_paths)

    @handles
    async def changed_by_command(self, request: host.ChangedByCommand) -> bool:
        return await self._root.do(lambda view: view.changed_by_command(request.seq))

    @handles
    async def read_file(self, request: host.ReadFile) -> host.File:
        if request.lane == ROOT:
            return await self._editor.read(request)
        return await self._station(request.lane).do(
            lambda view: view.read(request.path, request.to_write, request.follow)
        )

    @handles
    async def list_files(self, request: host.ListFiles) -> list[str]:
        return await self._station(request.lane).do(
            lambda view: view.listing(request.path, request.recursive, request.limit)
        )

    @handles
    async def search(self, request: host.Search) -> str:
        station = self._station(request.lane)
        path = await station.do(lambda view: view.resolve(request.path))
        place = await station.do(lambda view: view.searchable(path))
        if not (place and place.exists()):
            raise Refused(f"There is no {request.path}.")
        rules, encoding = IgnoreRules(self._workspace.root), self.session.options.encoding
        return await asyncio.to_thread(
            search, place, path, request.regex, request.glob, rules, encoding
        )

    @handles
    async def read_guide(self, request: host.ReadGuide) -> str:
        return await asyncio.to_thread(read_guide, self.session, request)

    @handles
    async def show_commit(self, request: host.ShowCommit) -> str:
        root, encoding = self._workspace.root, self.session.options.encoding
        return await asyncio.to_thread(git_history.commit, root, request.ref, encoding)

    @handles
    async def show_changes(self, request: host.ShowChanges) -> str:
        root, encoding = self._workspace.root, self.session.options.encoding
        sides = request.start, request.end
        return await asyncio.to_thread(git_history.changes, root, *sides, encoding)

    @handles
    async def run_hooks(self, request: RunHooks) -> HookVerdict:
        return await self._hooks.fire(request, self._station(request.lane))

    @handles
    async def find_hidden(self, request: host.FindHidden) -> list[str]:
        return await self._station(request.lane).do(lambda view: view.hidden(request.words))

    @handles
    async def preview(self, request: host.Preview) -> host.Previewed:
        return await self._editor.preview(request.writes)

    @handles
    async def write_files(self, request: host.WriteFiles) -> bool:
        if request.lane == ROOT:
            return await self._editor.write(request)
        return await self._lane(request.lane).do(
            lambda view: view.write(request.key, request.writes, request.lease)
        )

    @handles
    async def editor_remarks(self, request: host.EditorRemarks) -> list[str]:
        return await self._editor.remarks(request.paths)

    @handles
    async def took_effect(self, request: host.TookEffect) -> bool:
        return await self._station(request.lane).do(lambda view: view.took_effect(request.key))

    @handles
    async def begin(self, request: host.Begin) -> bool:
        return await self._station(request.lane).do(lambda view: view.note_effect(request.key))

    @handles
    async def run_command(self, request: host.RunCommand) -> host.Output:
        station = self._station(request.lane)
        output = await station.run(
            request.command, request.timeout, request.background, request.key, request.page
        )
        # If the lane has changed nothing, it did not break the set-up and cannot mend it.
        if output.state == "unprepared" and await self._lane(request.lane).do(_is_untouched):
            raise Failed(clip(output.text, 2000))
        if request.lane != ROOT and output.state == "exited" and output.code:
            await self._note_if_a_check(self._lane(request.lane), request.command)
        return output

    @handles
    async def poll_job(self, request: host.PollJob) -> host.Output:
        return await self._station(request.lane).poll(request.job, request.wait, request.stop)

    @handles
    async def check_workspace(self, request: host.CheckWorkspace) -> host.Output:
        return await self._root.run(request.command, self.session.options.check_timeout)

    @handles
    async def snapshot_target(self, request: landing.SnapshotTarget) -> Checkable:
        return await self._root.do(lambda _: self._snapshot())

    @handles
    async def run_check(self, request: landing.RunCheck) -> landing.CheckRun:
        view = CheckView(self._shared, bool(request.setup))
        station = self._private_station(view, request.setup)
        try:
            return await run_check(station, request, self.session.options.check_timeout)
        finally:
            await self._close(station)

    @handles
    async def inspect(self, request: landing.Inspect) -> landing.Inspection:
        station = self._lane(request.lane)
        await station.stop_jobs()
        return await station.do(inspect)

    @handles
    async def propose(self, request: landing.Propose) -> landing.Proposal:
        return await self._lane(request.lane).do(lambda view: proposing.propose(view, request))

    @handles
    async def forecast(self, request: landing.Forecast) -> dict[str, Checkable]:
        states = {}
        for lane in request.lanes:
            if lane in self._lanes:  # unless it has just been stopped
                states[lane] = await self._lanes[lane].do(lambda view: view.state)
        return await self._root.do(
            lambda _: proposing.forecast(self._workspace, self._snapshot(), states)
        )

    @handles
    async def land(self, request: landing.Land) -> landing.Landing:
        if not self.session.options.branch:
            unsaved = await self._editor.unsaved(request.proposal.paths)
            if unsaved:
                raise Waiting(
                    f"Save or revert {some(unsaved)}, and resume: it has unsaved changes."
                )
        return await self._lane(request.lane).do(lambda view: land(view, request))

    @handles
    async def find_landing(self, request: landing.FindLanding) -> FilesChanged | None:
        return await self._lane(request.lane).do(lambda view: find_landing(view, request.key))

    @handles
    async def last_landing(self, request: landing.LastLanding) -> FilesChanged | None:
        key = ViewKey(self.session.task, request.lane, request.attempt)
        return await self._root.do(lambda view: last_landing(view, key))

    @handles
    async def rebase(self, request: landing.Rebase) -> Conflicts:
        return await self._lane(request.lane).do(lambda view: repairs.rebase(view, request))

    @handles
    async def abandon(self, request: landing.Abandon) -> list[str]:
        station = self._lane(request.lane)
        await station.stop_jobs()
        return await station.do(lambda view: repairs.abandon(view, request.names))

    @handles
    async def ask_for_news(self, request: landing.AskForNews) -> str:
        return await self._lane(request.lane).glance(news)

    @handles
    async def advise_install(self, request: landing.AdviseInstall) -> landing.InstallAdvice:
        return await self._root.do(lambda _: install_advice(self._shared, request.manifests))

    async def _note_if_a_check(self, station: Station[LaneView], failed: str) -> None:
        """A lane that runs its check itself has seen it fail, as much as one that is sent back."""
        checks = await station.glance(lambda view: view.checks)
        if any(runs_check(failed, check) for check in checks):
            await station.do(LaneView.note_failed_check)

    def _snapshot(self) -> Checkable:
        with self._workspace.held():
            return proposing.snapshot(self._shared.target, self._shared.installs)

    def _station(self, lane: str) -> Station[View]:
        return self._root if lane == ROOT else self._lane(lane)

    def _lane(self, lane: str) -> Station[LaneView]:
        if lane not in self._lanes:
            raise Failed(f"Lane {lane} has no open view.")
        return self._lanes[lane]

    def _private_station(self, view: Private, setup: str | None) -> Station[Private]:
        return Station(view, self._lane_sandbox, self._free_port(), setup)

    async def _close(self, station: Station[LaneView]) -> None:
        self._ports.discard(station.port)
        await station.close()

    def _free_port(self) -> int:
        while True:
            with socket.socket() as listener:
                listener.bind(("127.0.0.1", 0))
                port: int = listener.getsockname()[1]
            if port not in self._ports:
                self._ports.add(port)
                return port

    async def _root_sandbox(self) -> Sandbox:
        return await self._lane_sandbox() if self.session.options.confining_flag else _UNCONFINED

    async def _lane_sandbox(self) -> Sandbox:
        if self.session.options.sandbox == "off":
            return _UNCONFINED
        self._probe = self._probe or asyncio.create_task(self._find_sandbox())
        return await asyncio.shield(self._probe)

    async def _find_sandbox(self) -> Sandbox:
        options = self.session.options
        sandbox = await asyncio.to_thread(probe, self.session.places.data, options.network)
        if sandbox.problem and options.confining_flag:
            raise Failed(f"{options.confining_flag} cannot be met: {sandbox.problem}.")
        if sandbox.problem:
            text = f"Lanes' commands run in private folders, but unconfined: {sandbox.problem}."
            await self.mailbox.ask(Record((Notice(text),)))
        return sandbox


def _target(session: Session, workspace: Workspace) -> MergeTarget:
    if session.options.branch:
        return BranchTarget(workspace, session.task, session.options.branch)
    return WorkspaceTarget(workspace, session.task)


def _is_untouched(view: LaneView) -> bool:
    return view.state.head == view.state.base
