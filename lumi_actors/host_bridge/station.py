"""A view with the worker that owns it and the commands that run in it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from msgspec.structs import replace

from lumi_actors.host_bridge.command import Command, end_strays
from lumi_actors.host_bridge.disk import MAX_FILE_BYTES
from lumi_actors.host_bridge.sandbox import Sandbox
from lumi_actors.host_bridge.site import Site
from lumi_actors.host_bridge.view import View
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.host import Output
from lumi_actors.messages.text import plain, some
from lumi_actors.runtime.worker import Worker

T = TypeVar("T")
V = TypeVar("V", bound=View, covariant=True)

MAX_JOBS = 16
FIRST_OUTPUT_SECONDS = 1.0  # long enough for a server that cannot start to say why


class Station(Generic[V]):
    def __init__(
        self, view: V, sandbox: Callable[[], Awaitable[Sandbox]], port: int, setup: str | None
    ) -> None:
        self.port = port
        self._session, self._worker = view.session, Worker(view)
        self._sandbox, self._setup = sandbox, setup
        self._jobs: dict[int, Command] = {}
        self._unconfined: set[str] = set()  # the marks of commands that may leave strays
        self._opened = time.time()
        self._unsettled = False  # a command may have changed files since the last look

    async def do(self, work: Callable[[V], T]) -> T:
        """Works on the view as commands have left it."""
        try:
            if self._unsettled:
                await self._collect()
            return await self._worker.do(work)
        except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
            raise Refused(f"{error.strerror}: {error.filename}") from None

    async def run(
        self, text: str, timeout: float, background: bool = False, once: str | None = None
    ) -> Output:
        """`once` is a key under which no second command will ever start."""
        if background and sum(job.is_running for job in self._jobs.values()) >= MAX_JOBS:
            raise Refused(f"{MAX_JOBS} jobs are running. Stop one first.")
        sandbox = await self._sandbox()
        site = await self.do(lambda view: view.site(sandbox))
        if self._setup:
            limit = self._session.options.check_timeout
            prepared = await self._finish(self._start(site, self._setup, limit))
            await self._collect(keep=False)  # what set-up makes is not the lane's work
            if not prepared.passed:
                said = f"The job's set-up command, {self._setup}, failed:\n{prepared.text}"
                return replace(prepared, text=said)
            self._setup = None
        if once and not await self.do(lambda view: view.note_effect(once)):
            raise Refused(
                "LUMI was interrupted after this command had started, so its outcome is unknown."
                " It was not run again. Check what it did before you repeat it."
            )
        command = self._start(site, text, timeout)
        if background:
            job = len(self._jobs) + 1
            self._jobs[job] = command
            return await self.poll(job, FIRST_OUTPUT_SECONDS, stop=False)
        output = await self._finish(command)
        if unsaved := await self._collect():
            cause = f"unreadable or over {MAX_FILE_BYTES // 1_000_000} MB"
            warning = f"\n[These files are {cause}, and cannot merge: {plain(some(unsaved))}]"
            return replace(output, text=output.text + warning)
        return output

    async def poll(self, job: int, wait: float, stop: bool) -> Output:
        if job not in self._jobs:
            raise Refused(f"There is no job {job}. Jobs end when LUMI does; start it again.")
        await (self._jobs[job].stop() if stop else self._jobs[job].wait(wait))
        return self._jobs[job].output(job)

    async def stop_jobs(self) -> None:
        await asyncio.gather(*(job.stop() for job in self._jobs.values()))

    async def close(self) -> None:
        """Ends every command, and keeps what they had changed."""
        try:
            await self.stop_jobs()
            if self._unconfined:
                await asyncio.to_thread(end_strays, self._unconfined, self._opened)
            if self._unsettled:
                await self._collect(keep=not self._setup)
        finally:
            await self._worker.do(lambda view: view.close())
            self._worker.stop()

    def _start(self, site: Site, text: str, timeout: float) -> Command:
        try:
            command = Command(self._session, site, text, self.port, timeout)
        except OSError as error:
            raise Refused(f"The command could not be started: {error.strerror}.") from None
        self._unsettled = True
        if not site.wrapper:
            self._unconfined.add(command.mark)
        return command

    async def _finish(self, command: Command) -> Output:
        try:
            await command.wait()
        finally:
            await command.stop()
        return command.output()

    async def _collect(self, keep: bool = True) -> set[str]:
        still_changing = any(job.is_running for job in self._jobs.values())
        unsaved = await self._worker.do(lambda view: view.collect(keep))
        self._unsettled = still_changing
        return unsaved
