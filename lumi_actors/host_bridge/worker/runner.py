"""Runs commands in a view on a worker, with a cached set-up and output that streams."""

import asyncio
import dataclasses
from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from lumi_actors.execution.sandbox import Sandbox
from lumi_actors.execution.site import Site
from lumi_actors.host_bridge.commands.jobs import OwnJobs
from lumi_actors.host_bridge.commands.starter import CommandStarter
from lumi_actors.host_bridge.views.lane_view import LaneView
from lumi_actors.host_bridge.views.runner import ViewRunner
from lumi_actors.host_bridge.worker.output_stream import OutputStream
from lumi_actors.host_bridge.worker.places import WorkerPlaces
from lumi_actors.host_bridge.worker.views import SetUpCacheActor
from lumi_actors.messages.cluster import PollInView, Printed, RunInView
from lumi_actors.messages.host import Output

V = TypeVar("V", bound=SetUpCacheActor[LaneView], covariant=True)


@dataclasses.dataclass(frozen=True)
class SharedOnWorker:
    places: WorkerPlaces
    sandbox: Sandbox
    send: Callable[[Printed], None]
    # By the key of a set-up: its first run has ended, so that others need not wait for it.
    first_set_ups: dict[str, asyncio.Event] = dataclasses.field(default_factory=dict)

    async def find_sandbox(self) -> Sandbox:
        return self.sandbox


class WorkerRunner(ViewRunner[V]):
    def __init__(
        self, view: V, shared: SharedOnWorker, starter: CommandStarter, setup: str | None
    ) -> None:
        super().__init__(view, shared.find_sandbox, starter, OwnJobs(starter), setup)
        self._shared = shared
        self._next_command: int | None = None
        self._stream: OutputStream | None = None
        self._streams_of_jobs: dict[int, OutputStream] = {}
        self.turn = asyncio.Lock()  # so that a report waits for a cancelled command to end

    @property
    def has_jobs(self) -> bool:
        return self._jobs.may_be_running

    async def set_up(self) -> Output | None:
        return await self._set_up(await self._site())

    async def run_streamed(self, request: RunInView) -> Output:
        self._next_command = request.command
        self._stream = None
        try:
            output = await self.run(request.text, request.timeout, request.background)
        finally:
            self._flush(self._stream)
        if output.job and self._stream:
            self._streams_of_jobs[output.job] = self._stream
        return replace(output, text="")

    async def poll_streamed(self, request: PollInView) -> Output:
        output = await self.poll(request.job, request.wait, request.stop)
        self._flush(self._streams_of_jobs.get(request.job))
        return replace(output, text="")

    def _flush(self, stream: OutputStream | None) -> None:
        if stream:
            stream.flush()

    async def _begin_command(self, site: Site, key: str | None, label: str, source: str) -> Site:
        site = await super()._begin_command(site, key, label, source)
        command = self._next_command
        if command is None:
            return site
        self._stream = OutputStream(site, lambda data: self._shared.send(Printed(command, data)))
        return dataclasses.replace(site, echo=self._stream.add)

    async def _run_set_up(self, site: Site, command: str) -> Output:
        key = await self.view.open_set_up_cache(self._shared.places, site, command)
        has_ended = asyncio.Event()
        first = self._shared.first_set_ups.setdefault(key, has_ended)
        try:
            if first is not has_ended:
                await first.wait()
            return await self._restored_or_run(site, command)
        finally:
            has_ended.set()

    async def _restored_or_run(self, site: Site, command: str) -> Output:
        self._unsettled = True
        if await self.view.restore_set_up():
            return Output("", "exited", 0)
        output = await super()._run_set_up(site, command)
        if output.passed:
            await self.view.keep_set_up()
        return output
