"""A worker's answers to the requests of one run."""

import asyncio
import os
from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from lumi_actors.execution.choice import find_sandbox
from lumi_actors.execution.cluster import transfer
from lumi_actors.execution.sandbox import SWITCHED_OFF, Sandbox, Unconfined
from lumi_actors.host_bridge.commands.starter import CommandStarter
from lumi_actors.host_bridge.dependencies.store import InstallStore
from lumi_actors.host_bridge.lane_repository.private_git import GitTemplate
from lumi_actors.host_bridge.merging.target import WorkspaceTarget
from lumi_actors.host_bridge.protection.censor import Censor
from lumi_actors.host_bridge.views.check_actor import run_check
from lumi_actors.host_bridge.views.check_view import CheckView
from lumi_actors.host_bridge.views.lane_view import LaneView
from lumi_actors.host_bridge.views.shared import SharedByViews
from lumi_actors.host_bridge.worker.places import WorkerPlaces
from lumi_actors.host_bridge.worker.runner import SharedOnWorker, WorkerRunner
from lumi_actors.host_bridge.worker.views import (
    SetUpCacheActor,
    WorkerCheckActor,
    WorkerLaneActor,
    WorkerLaneView,
)
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages import cluster
from lumi_actors.messages.customization import Customization
from lumi_actors.messages.errors import Failed, LumiError
from lumi_actors.messages.host import Output
from lumi_actors.messages.landing import CheckRun
from lumi_actors.messages.options import ClusterTls, Options
from lumi_actors.messages.orders import Resume
from lumi_actors.messages.request import handles
from lumi_actors.messages.run_spec import FrontendAbilities, RunSpec
from lumi_actors.runtime.actor import explained
from lumi_actors.runtime.sockets import PortRegistry
from lumi_actors.substrate.db.database import migrate
from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.substrate.fs.survey import excludes_file
from lumi_actors.substrate.requirements import require_git

V = TypeVar("V", bound=SetUpCacheActor[LaneView])

_TASK = "run"


class WorkerService:
    def __init__(
        self, places: WorkerPlaces, key_file: str, send: Callable[[cluster.Printed], None]
    ) -> None:
        self._places = places
        self._key_file = key_file
        self._send = send
        self._spec = self._spec_for(Options())
        self._ports = PortRegistry()
        self._lanes: dict[int, WorkerRunner[WorkerLaneActor]] = {}

    def explained(self, error: Exception) -> LumiError:
        """A defect's traceback goes to the log of `dask worker`."""
        return explained(error, self._spec, log_file="the log of `dask worker`")

    async def close(self) -> None:
        await asyncio.gather(*(runner.stop_jobs() for runner in self._lanes.values()))

    @handles
    async def open_workspace(self, request: cluster.OpenWorkspace) -> bytes:
        places = self._places
        require_git()
        self._spec = self._spec_for(request.options)
        self._spec.scratch.mkdir()
        places.task(_TASK).mkdir(parents=True)
        migrate(places.database)
        workspace = Workspace(places)
        workspace.snapshot()
        replace_file(excludes_file(places), request.excludes)
        self._trees = workspace.trees
        self._censor = Censor(self._spec)
        self._views = SharedByViews(
            spec=self._spec,
            workspace=workspace,
            target=WorkspaceTarget(workspace, _TASK, on_users_word=False),
            git=GitTemplate(self._spec, workspace),
            installs=InstallStore(places.data / "installs"),
        )
        self._shared = SharedOnWorker(places, self._sandbox(request), self._send)
        return bytes(places.workspace)

    @handles
    async def offer_tree(self, request: cluster.OfferTree) -> list[str]:
        def take_in() -> list[str]:
            files = transfer.files_in(request.files)
            self._trees.edit(request.start, files)
            return transfer.lacking(self._trees.objects, files)

        return await asyncio.to_thread(take_in)

    @handles
    async def put_blobs(self, request: cluster.PutBlobs) -> None:
        await asyncio.to_thread(transfer.unpack, self._trees.objects, request.packed)

    @handles
    async def get_blobs(self, request: cluster.GetBlobs) -> bytes:
        packed, _ = await asyncio.to_thread(transfer.pack, self._trees.objects, request.blobs)
        return packed

    @handles
    async def sync_view(self, request: cluster.SyncView) -> None:
        if request.view not in self._lanes:
            view = WorkerLaneActor(WorkerLaneView(self._views, bool(request.setup)))
            self._lanes[request.view] = self._runner(view, request.setup)
        runner = self._lanes[request.view]
        async with runner.turn:
            await runner.view.sync(request)

    @handles
    async def set_up_view(self, request: cluster.SetUpView) -> Output | None:
        runner = self._lanes[request.view]
        async with runner.turn:
            return await runner.set_up()

    @handles
    async def run_in_view(self, request: cluster.RunInView) -> Output:
        runner = self._lanes[request.view]
        async with runner.turn:
            return await runner.run_streamed(request)

    @handles
    async def poll_in_view(self, request: cluster.PollInView) -> Output:
        return await self._lanes[request.view].poll_streamed(request)

    @handles
    async def stop_views_jobs(self, request: cluster.StopViewsJobs) -> None:
        await self._lanes[request.view].stop_jobs()

    @handles
    async def report_view(self, request: cluster.ReportView) -> cluster.ViewReport:
        runner = self._lanes[request.view]
        async with runner.turn:
            return await runner.view.report(runner.has_jobs)

    @handles
    async def close_view(self, request: cluster.CloseView) -> None:
        runner = self._lanes.pop(request.view, None)
        if runner:
            self._ports.release(runner.port)
            await runner.close()

    @handles
    async def check_on_worker(self, request: cluster.CheckOnWorker) -> CheckRun:
        check = request.check
        view = CheckView(self._views, bool(check.setup))
        runner = self._runner(WorkerCheckActor(view), check.setup)
        return await run_check(runner, check, self._ports)

    def _runner(self, view: V, setup: str | None) -> WorkerRunner[V]:
        starter = CommandStarter(self._spec, self._censor, self._ports.take())
        return WorkerRunner(view, self._shared, starter, setup)

    def _sandbox(self, request: cluster.OpenWorkspace) -> Sandbox:
        if request.options.sandbox == "off":
            return SWITCHED_OFF
        sandbox = find_sandbox(self._places.data, request.options.network)
        if isinstance(sandbox, Unconfined) and not request.may_run_unconfined:
            raise Failed(f"No sandbox works on a worker of the cluster: {sandbox.reason}.")
        return sandbox

    def _spec_for(self, options: Options) -> RunSpec:
        """With its key, a command could have the cluster run anything outside the sandbox."""
        key = os.path.abspath(self._key_file) if self._key_file else None
        return RunSpec(
            places=self._places,
            task=_TASK,
            run=_TASK,
            began=0,
            order=Resume(None),
            options=replace(options, cluster_tls=ClusterTls(key=key)),
            custom=Customization(),
            front=FrontendAbilities(can_ask=False),
            sockets=self._places.temporary,
            port=0,
            url_schemes=(),
            dequeued=(),
            secrets=(),
        )
