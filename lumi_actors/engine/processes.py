"""A session's processes, and the temporary folder in which they meet."""

import asyncio
import contextlib
import logging
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from lumi_actors.engine.frontend import Frontend
from lumi_actors.engine.frontend_actor import FrontendActor
from lumi_actors.engine.preparing import PreparedRun
from lumi_actors.engine.run import Run
from lumi_actors.engine.supervisors import Supervisor
from lumi_actors.engine.wiring import ACTORS, allow_more_open_files
from lumi_actors.messages import background
from lumi_actors.messages.errors import BadUsage, Failed, Refused
from lumi_actors.messages.events import Result
from lumi_actors.messages.request import Request, T
from lumi_actors.runtime.actor import log
from lumi_actors.runtime.session_supervisor import request_run
from lumi_actors.runtime.sockets import free_port


class SessionProcesses:
    def __init__(self, supervisor: Supervisor, frontend: Frontend) -> None:
        self._supervisor = supervisor
        self._frontend = frontend
        self._actor: FrontendActor | None = None
        self._run: Run | None = None
        self.port = free_port()
        # A socket's path has about 100 bytes at most, which $TMPDIR may not leave.
        self.sockets = Path("/tmp").resolve() / f"lumi-{os.urandom(6).hex()}"

    @property
    def are_usable(self) -> bool:
        """Systems clear out /tmp after some days."""
        has_lost_folder = self._actor is not None and not self.sockets.exists()
        return self._supervisor.is_alive and not has_lost_folder

    @property
    def keep_something(self) -> bool:
        """A job, an MCP server or a page, perhaps."""
        return any((self.sockets / name).exists() for name in ACTORS.standbys_of_session)

    async def run(self, prepared: PreparedRun, interrupted: asyncio.Event) -> Result:
        spec = prepared.spec
        allow_more_open_files()  # each lane has a socket to this process too
        if self._actor is None:
            # No sooner: the supervisor learns of it with the first run, and removes it.
            self.sockets.mkdir(mode=0o700)
            self._actor = FrontendActor(spec, self._frontend)
        self._run = Run(spec, prepared.state, self._actor.mailbox)
        self._actor.begin_run(spec, self._run.take_in)
        try:
            self._supervisor.has_had_a_run = True
            # A new supervisor reads this only after its imports.
            lifeline = await asyncio.to_thread(
                request_run, self._supervisor.lifeline, spec, prepared.locks
            )
            with _logging_to(spec.log):
                return await self._run.until_it_ends(lifeline, interrupted)
        finally:
            self._run = None
            await self._actor.end_run()

    @property
    def has_a_run(self) -> bool:
        return self._run is not None

    async def ask_run(self, request: Request[T]) -> T:
        if self._run is None:
            raise Failed("the task is not running")
        return await self._run.ask(request)

    async def jobs(self) -> list[background.BackgroundJob]:
        actor = self._actor
        if actor and self.are_usable and actor.mailbox.has_started(background.ToBackground.to):
            with contextlib.suppress(Refused):  # it has died, and its jobs with it
                listed = await actor.mailbox.ask(background.ListBackgroundJobs())
                return [job for job in listed if job.is_running]
        return []

    async def stop_job(self, number: int) -> None:
        running = [job.number for job in await self.jobs()]
        if self._actor is None or number not in running:
            raise BadUsage(f"no job {number} is running")
        await self._actor.mailbox.ask(background.StopBackgroundJob(number))

    async def close(self) -> None:
        """The front end's actor goes last: a job in an editor's terminal is stopped through it."""
        await asyncio.to_thread(self._supervisor.end)
        if self._actor:
            await self._actor.close()
        shutil.rmtree(self.sockets, ignore_errors=True)


@contextlib.contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    """A program that uses LUMI keeps its own set-up of logging."""
    handler = logging.FileHandler(path, delay=True)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        handler.close()
