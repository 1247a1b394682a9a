"""The host bridge: the only actor that touches the workspace or starts a command."""

import asyncio
from typing import TYPE_CHECKING

from lumi_actors.config.reading import read_guide
from lumi_actors.host_bridge.agents.requests import AgentRequests
from lumi_actors.host_bridge.hooks.firing import Hooks
from lumi_actors.host_bridge.merging.weakening import runs_check
from lumi_actors.host_bridge.views.search import search
from lumi_actors.host_bridge.views.special_files import refuse_special_file
from lumi_actors.host_bridge.workspace import git_history
from lumi_actors.messages import host
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed, NoSuchPath
from lumi_actors.messages.events import Notice
from lumi_actors.messages.frontend import ShowFilesSeen
from lumi_actors.messages.hooks import HookVerdict, RunHooks
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.landing import RunCheck
from lumi_actors.messages.request import handles
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import clip
from lumi_actors.runtime.mailbox import Envelope
from lumi_actors.substrate.db.views import ViewKey
from lumi_actors.substrate.fs.ignore import IgnoreRules

if TYPE_CHECKING:
    from lumi_actors.host_bridge.feedback.edit_feedback import EditFeedback


class HostBridge(AgentRequests):
    name = "host"

    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        self._hooks = Hooks(spec, self.mailbox)
        self._checks: dict[str, tuple[str, ...]] = {}  # of each lane
        self._feedback: EditFeedback | None = None
        self._has_message = asyncio.Event()

    async def _serve(self, route: bytes, envelope: Envelope) -> None:
        """The root agent starts before this actor, and must not overtake the first checkpoint."""
        if envelope.sender.kind == "lane":
            await self._has_message.wait()
        await super()._serve(route, envelope)

    async def run(self) -> None:
        try:
            await super().run()
        finally:
            if self._feedback:
                await self._feedback.close()
            await self.end_agents(list(self._agents))
            await self._runners.close_all()

    async def forget(self, name: str) -> None:
        if self._feedback:
            self._feedback.forget(name)
        await self.end_agents([name])
        runner = self._runners.lanes.pop(name, None)
        if runner:
            await self._runners.close(runner)

    @handles
    async def open_view(self, request: host.OpenView) -> None:
        # The first checkpoint comes before any merge.
        await self._runners.root.view.finish_earlier_calls()
        self._checks[request.lane] = request.checks
        runner = self._runners.open_lane(request)
        if self.spec.front.is_extended:  # its board lists the lane's files
            runner.after_look = lambda: self.mailbox.tell(ShowFilesSeen(request.lane))
        self._runners.lanes[request.lane] = runner
        key = ViewKey(self.spec.task, request.lane, request.attempt)
        await self._redirect(request.lane)
        await runner.view.open(key, request.needs)

    @handles
    async def lacks_sandbox(self, request: host.LacksSandbox) -> bool:
        cluster = self._runners.cluster
        if cluster and await cluster.lacks_sandbox():
            return True
        has_commands_here = self.spec.has_outside_agents or not cluster
        return has_commands_here and await self._runners.lacks_sandbox()

    @handles
    async def mark_message(self, request: host.MarkMessage) -> None:
        self._has_message.set()
        for notice in await self._runners.root.view.mark_message(request.seq, request.text):
            await self.mailbox.ask(Record((Notice(notice),)))

    @handles
    async def last_checkpoint(self, request: host.LastCheckpoint) -> int | None:
        return await self._runners.root.view.last_checkpoint()

    @handles
    async def changed_paths(self, request: host.ChangedPaths) -> list[str]:
        return await self._runners.root.view.changed_paths()

    @handles
    async def changed_by_command(self, request: host.ChangedByCommand) -> bool:
        return await self._runners.root.view.changed_by_command(request.seq)

    @handles
    async def read_file(self, request: host.ReadFile) -> host.File:
        if request.lane == ROOT:
            return await self._editor.read(request)
        return await self._runners[request.lane].view.read(request)

    @handles
    async def list_files(self, request: host.ListFiles) -> list[str]:
        return await self._runners[request.lane].view.listing(request)

    @handles
    async def search(self, request: host.Search) -> str:
        runner = self._runners[request.lane]
        path = await runner.view.resolve(request.path)
        place = await runner.view.searchable(path)
        if not (place and place.exists()):
            raise NoSuchPath(f"There is no {request.path}.")
        refuse_special_file(request.path, place)
        rules = IgnoreRules(self._workspace.root)
        encoding = self.spec.options.encoding
        return await asyncio.to_thread(
            search, place, path, request.regex, request.glob, rules, encoding
        )

    @handles
    async def read_guide(self, request: host.ReadGuide) -> str:
        return await asyncio.to_thread(read_guide, self.spec, request)

    @handles
    async def show_commit(self, request: host.ShowCommit) -> str:
        root = self._workspace.root
        encoding = self.spec.options.encoding
        return await asyncio.to_thread(git_history.commit, root, request.ref, encoding)

    @handles
    async def show_changes(self, request: host.ShowChanges) -> str:
        root = self._workspace.root
        encoding = self.spec.options.encoding
        sides = request.start, request.end
        return await asyncio.to_thread(git_history.changes, root, *sides, encoding)

    @handles
    async def run_hooks(self, request: RunHooks) -> HookVerdict:
        return await self._hooks.fire(request, self._runners[request.lane])

    @handles
    async def find_hidden(self, request: host.FindHidden) -> list[str]:
        runner = self._runners[request.lane]
        return await runner.view.hidden(request)

    @handles
    async def hide_secrets(self, request: host.HideSecrets) -> str:
        censor = self._runners.censor
        hide = censor.of_output if request.is_a_programs_output else censor.of_result
        return await asyncio.to_thread(hide, request.text)

    @handles
    async def preview(self, request: host.Preview) -> host.Previewed:
        return await self._editor.preview(request.writes)

    @handles
    async def write_files(self, request: host.WriteFiles) -> bool:
        if request.lane == ROOT:
            return await self._editor.write(request)
        return await self._runners.lane(request.lane).view.write(request)

    @handles
    async def editor_remarks(self, request: host.EditorRemarks) -> list[str]:
        return await self._editor.remarks(request.paths)

    @handles
    async def new_errors(self, request: host.NewErrors) -> host.ErrorNews:
        return await self._edit_feedback().news(request)

    @handles
    async def owed_errors(self, request: host.OwedErrors) -> host.ErrorNews:
        return await self._edit_feedback().owed(request.lane)

    @handles
    async def warm_language_server(self, request: host.WarmLanguageServer) -> None:
        self._edit_feedback().warm(request.lane, request.path)

    def _edit_feedback(self) -> "EditFeedback":
        # Most runs start no server, and a launch need not wait for this.
        from lumi_actors.host_bridge.feedback.edit_feedback import EditFeedback

        if not self._feedback:
            self._feedback = EditFeedback(self._shared, self._runners, self.mailbox)
        return self._feedback

    @handles
    async def took_effect(self, request: host.TookEffect) -> bool:
        return await self._runners[request.lane].view.took_effect(request.key)

    @handles
    async def note_effect(self, request: host.NoteEffect) -> bool:
        return await self._runners[request.lane].view.note_effect(request.key)

    @handles
    async def run_command(self, request: host.RunCommand) -> host.Output:
        runner = self._runners[request.lane]
        output = await runner.run(
            request.command,
            request.timeout,
            background=request.background,
            once=request.key,
            page=request.page,
        )
        if output.state == "unprepared":
            state = await self._runners.lane(request.lane).view.state()
            # If the lane has changed nothing, it did not break the set-up and cannot mend it.
            if state.head == state.base:
                raise Failed(clip(output.text, 2000))
        if request.lane != ROOT and output.state == "exited":
            lane = self._runners.lane(request.lane)
            if any(runs_check(request.command, check) for check in self._checks[request.lane]):
                await lane.view.note_check(output)
        return output

    @handles
    async def poll_job(self, request: host.PollJob) -> host.Output:
        return await self._runners[request.lane].poll(request.job, request.wait, request.stop)

    @handles
    async def check_workspace(self, request: host.CheckWorkspace) -> host.Output:
        if self._runners.cluster:
            subject = await self._runners.root.view.snapshot_target()
            check = RunCheck(request.command, subject, self.spec.options.setup)
            return (await self._runners.run_check(check)).output
        limit = self.spec.options.check_timeout
        output = await self._runners.root.run(request.command, limit)
        if output.advice == "hindered" and not output.passed:
            output = await self._runners.root.run(request.command, limit)
        return output
