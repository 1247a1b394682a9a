"""The host bridge: the only actor that touches the workspace or starts a command."""

import asyncio
import socket

from lumi_actors.host_bridge import git_history, merging, private_git
from lumi_actors.host_bridge.custom.reading import read_guide
from lumi_actors.host_bridge.editor import EditorFiles
from lumi_actors.host_bridge.hooks.firing import Hooks
from lumi_actors.host_bridge.lane_view import LaneView
from lumi_actors.host_bridge.root_view import RootView
from lumi_actors.host_bridge.sandbox import Sandbox, probe
from lumi_actors.host_bridge.search import search
from lumi_actors.host_bridge.station import Station
from lumi_actors.host_bridge.view import View
from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.messages import host
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed, Refused, Waiting
from lumi_actors.messages.events import Notice
from lumi_actors.messages.hooks import HookVerdict, RunHooks
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.session import Session
from lumi_actors.messages.text import clip, some
from lumi_actors.runtime.actor import Actor, handles
from lumi_actors.substrate.ignore import IgnoreRules
from lumi_actors.substrate.views import ViewKey, load_view

_UNCONFINED = Sandbox("it is switched off")


class HostBridge(Actor):
    name = "host"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._workspace = Workspace(session.places)
        self._workspace.writes.is_checkpointing = session.options.checkpoints
        self._git = private_git.Template(session.places, session.sockets / "git")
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
            self._lanes[request.lane] = station = self._private_station(request.setup)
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
    async def has_merged(self, request: host.HasMerged) -> bool:
        key = ViewKey(self.session.task, request.lane, request.attempt)
        state = await self._root.do(lambda view: load_view(view.database, key))
        return bool(state and state.is_merged)

    @handles
    async def run_command(self, request: host.RunCommand) -> host.Output:
        station = self._station(request.lane)
        output = await station.run(
            request.command, request.timeout, request.background, request.key, request.page
        )
        # If the lane has changed nothing, it did not break the set-up and cannot mend it.
        if output.state == "unprepared" and await self._lane(request.lane).do(_is_untouched):
            raise Failed(clip(output.text, 2000))
        return output

    @handles
    async def poll_job(self, request: host.PollJob) -> host.Output:
        return await self._station(request.lane).poll(request.job, request.wait, request.stop)

    @handles
    async def snapshot(self, request: host.Snapshot) -> str:
        return await self._root.do(lambda view: view.snapshot())

    @handles
    async def run_check(self, request: host.RunCheck) -> host.Output:
        tree, limit = request.snapshot, self.session.options.check_timeout
        if tree is None:
            return await self._root.run(request.command, limit)
        station = self._private_station(request.setup)
        try:
            await station.do(lambda view: view.open_throw_away(tree))
            return await station.run(request.command, limit)
        finally:
            await self._close(station)

    @handles
    async def propose(self, request: host.Propose) -> host.Proposal:
        station = self._lane(request.lane)
        await station.stop_jobs()  # what is judged must hold still
        return await station.do(lambda view: merging.propose(view, request.with_snapshots))

    @handles
    async def stack(self, request: host.Stack) -> dict[str, host.Proposal]:
        waiting = {}
        for lane, proposal in request.proposals.items():
            if station := self._lanes.get(lane):  # unless it has just been stopped
                waiting[lane] = proposal, await station.do(lambda v: v.state.changes(v.trees))
        return await self._root.do(lambda view: merging.stack(view, waiting))

    @handles
    async def land(self, request: host.Land) -> host.Landing:
        if unsaved := await self._editor.unsaved(request.proposal.paths):
            raise Waiting(f"Save or revert {some(unsaved)}, and resume: it has unsaved changes.")
        return await self._lane(request.lane).do(lambda view: merging.land(view, request))

    @handles
    async def rebase(self, request: host.Rebase) -> None:
        await self._lane(request.lane).do(merging.rebase)

    @handles
    async def revert(self, request: host.Revert) -> None:
        station = self._lane(request.lane)
        await station.stop_jobs()
        await station.do(lambda view: merging.revert(view, request.paths))

    def _station(self, lane: str) -> Station[View]:
        return self._root if lane == ROOT else self._lane(lane)

    def _lane(self, lane: str) -> Station[LaneView]:
        if lane not in self._lanes:
            raise Failed(f"Lane {lane} has no open view.")
        return self._lanes[lane]

    def _private_station(self, setup: str | None) -> Station[LaneView]:
        view = LaneView(self.session, self._workspace, self._git, has_setup=bool(setup))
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


def _is_untouched(view: LaneView) -> bool:
    return view.state.head == view.state.base
