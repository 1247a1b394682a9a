"""The views that are open in one run, each with its port and its sandbox."""

import asyncio
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from lumi_actors.execution.choice import find_sandbox
from lumi_actors.execution.sandbox import SWITCHED_OFF, Sandbox, Unconfined
from lumi_actors.host_bridge.commands.jobs import OwnJobs, SessionJobs
from lumi_actors.host_bridge.commands.starter import CommandStarter
from lumi_actors.host_bridge.protection.censor import Censor
from lumi_actors.host_bridge.views.lane_actor import LaneViewActor
from lumi_actors.host_bridge.views.lane_view import LaneView
from lumi_actors.host_bridge.views.root_actor import RootViewActor
from lumi_actors.host_bridge.views.root_runner import RootRunner
from lumi_actors.host_bridge.views.runner import AnyViewRunner, ViewRunner
from lumi_actors.host_bridge.views.shared import SharedByViews
from lumi_actors.host_bridge.views.view import View
from lumi_actors.host_bridge.views.view_actor import ViewActor
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.events import Notice
from lumi_actors.messages.host import OpenView
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.landing import CheckRun, RunCheck
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.wording import UNCONFINE
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.runtime.sockets import PortRegistry

if TYPE_CHECKING:
    from lumi_actors.host_bridge.cluster.backend import ClusterBackend

Private = TypeVar("Private", bound=ViewActor[View])


class ViewRunners:
    def __init__(self, spec: RunSpec, mailbox: Mailbox, shared: SharedByViews) -> None:
        self._spec = spec
        self._mailbox = mailbox
        self._shared = shared
        self._ports = PortRegistry(spec.port)
        self._probe: asyncio.Task[Sandbox] | None = None
        self.censor = Censor(spec)
        self.lanes: dict[str, ViewRunner[LaneViewActor]] = {}
        self.cluster = self._cluster_backend() if spec.options.cluster else None
        editor = mailbox if spec.front.runs else None
        self.root = RootRunner(
            view=RootViewActor(shared),
            sandbox=self._root_sandbox,
            starter=CommandStarter(spec, self.censor, spec.port, editor),
            jobs=SessionJobs(mailbox),
            setup=None,
        )

    def __getitem__(self, name: str) -> AnyViewRunner:
        return self.root if name == ROOT else self.lane(name)

    def lane(self, name: str) -> ViewRunner[LaneViewActor]:
        if name not in self.lanes:
            raise Failed(f"Lane {name} has no open view.")
        return self.lanes[name]

    def open(self, view: Private, setup: str | None) -> ViewRunner[Private]:
        starter = self._starter()
        return ViewRunner(view, self._lane_sandbox, starter, OwnJobs(starter), setup)

    def open_lane(self, request: OpenView) -> ViewRunner[LaneViewActor]:
        """An outside agent works on this machine, and so do its commands."""
        if request.has_agent or not self.cluster:
            view = LaneView(self._shared, bool(request.setup), request.checks)
            return self.open(LaneViewActor(view), request.setup)
        from lumi_actors.host_bridge.cluster.lane_view import ClusterLaneActor, ClusterLaneView
        from lumi_actors.host_bridge.cluster.runner import ClusterRunner

        actor = ClusterLaneActor(ClusterLaneView(self._shared, request.checks))
        starter = self._starter()
        return ClusterRunner(actor, self._lane_sandbox, starter, self.cluster, request)

    async def run_check(self, request: RunCheck) -> CheckRun:
        run = await (self.cluster.run_check(request) if self.cluster else self._check(request))
        return run if run == request.plain_run else await asyncio.to_thread(self._shown, run)

    async def close(self, runner: AnyViewRunner) -> None:
        self._ports.release(runner.port)
        await runner.close()

    async def close_all(self) -> None:
        runners: list[AnyViewRunner] = [self.root, *self.lanes.values()]
        try:
            await asyncio.gather(*(runner.close() for runner in runners))
        finally:
            if self.cluster:
                await self.cluster.close()

    async def lacks_sandbox(self) -> bool:
        """On this machine."""
        sandbox = await self._lane_sandbox()
        return not sandbox.confines and sandbox is not SWITCHED_OFF

    async def _check(self, request: RunCheck) -> CheckRun:
        # Many runs have no check, and these are slow to import.
        from lumi_actors.host_bridge.views.check_actor import CheckViewActor, run_check
        from lumi_actors.host_bridge.views.check_view import CheckView

        view = CheckView(self._shared, bool(request.setup))
        runner = self.open(CheckViewActor(view), request.setup)
        return await run_check(runner, request, self._ports)

    def _shown(self, run: CheckRun) -> CheckRun:
        from lumi_actors.host_bridge.views.check_actor import paged

        report = run.report and self.censor.of_report(run.report)
        return paged(self._spec, replace(run, report=report))

    def _starter(self) -> CommandStarter:
        return CommandStarter(self._spec, self.censor, self._ports.take())

    def _cluster_backend(self) -> "ClusterBackend":
        from lumi_actors.host_bridge.cluster.backend import ClusterBackend  # few runs have one

        return ClusterBackend(self._spec, self._shared.workspace, self.censor, self._mailbox)

    async def _root_sandbox(self) -> Sandbox:
        options = self._spec.options
        if options.confines_all or options.mode == "plan":
            return await self._lane_sandbox()
        return SWITCHED_OFF

    async def _lane_sandbox(self) -> Sandbox:
        if self._spec.options.sandbox == "off":
            return SWITCHED_OFF
        self._probe = self._probe or asyncio.create_task(self._find_sandbox())
        return await asyncio.shield(self._probe)

    async def _find_sandbox(self) -> Sandbox:
        options = self._spec.options
        sandbox = await asyncio.to_thread(find_sandbox, self._spec.places.data, options.network)
        if isinstance(sandbox, Unconfined):
            if options.confines_all:
                raise Failed(f"{options.unmet_confinement}: {sandbox.reason}.")
            text = (
                f"No sandbox works here ({sandbox.reason}), so each command of a lane needs an"
                f" approval of its own. {UNCONFINE.given()} runs them unconfined."
            )
            await self._mailbox.ask(Record((Notice(text),)))
        return sandbox
