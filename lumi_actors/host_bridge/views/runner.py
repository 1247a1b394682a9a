"""Runs commands in a view, and has the view take in what they have changed."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Generic, TypeVar

from msgspec.structs import replace

from lumi_actors.execution.caches import allow_downloads
from lumi_actors.execution.sandbox import Sandbox
from lumi_actors.execution.site import Site
from lumi_actors.host_bridge.commands.denials import met_a_read_only_folder, was_denied
from lumi_actors.host_bridge.commands.jobs import Jobs
from lumi_actors.host_bridge.commands.starter import CommandStarter
from lumi_actors.host_bridge.views.view import View
from lumi_actors.host_bridge.views.view_actor import ViewActor
from lumi_actors.messages.errors import CutOff, Failed
from lumi_actors.messages.host import MAX_PAGE_CHARACTERS, Output
from lumi_actors.messages.text import clip

V = TypeVar("V", bound=ViewActor[View], covariant=True)

LOOK_DELAY_SECONDS = 0.05
FIRST_OUTPUT_SECONDS = 1.0  # long enough for a server that cannot start to say why


def began_before() -> CutOff:
    return CutOff(
        "LUMI was interrupted after this command had started, so its outcome is unknown."
        " It was not run again. Check what it did before you repeat it."
    )


class ViewRunner(Generic[V]):
    def __init__(
        self,
        view: V,
        sandbox: Callable[[], Awaitable[Sandbox]],
        starter: CommandStarter,
        jobs: Jobs,
        setup: str | None,
    ) -> None:
        self.port = starter.port
        self._spec = view.spec
        self.view = view
        view.catch_up = self._collect
        self._sandbox = sandbox
        self._starter = starter
        self._jobs = jobs
        self.setup_command = setup
        self._setup = setup  # until it has run
        # A command may have changed files since the last look.
        self._unsettled = jobs.may_be_running
        self._has_agent_at_work = False
        self._look: asyncio.Task[None] | None = None
        self.after_look: Callable[[], Awaitable[None]] | None = None

    async def run(
        self,
        text: str,
        timeout: float,
        background: bool = False,
        once: str | None = None,
        page: int = MAX_PAGE_CHARACTERS,
    ) -> Output:
        """`once` is a key under which no second command will ever start."""
        site = await self._site()
        self._require_allowed(site)
        failure = await self._set_up(site)
        if failure:
            return failure
        start = self._run_in_background if background else self._run_in_foreground
        output = await start(site, once, text, timeout, page)
        await self._after_command()
        return output

    @contextlib.asynccontextmanager
    async def own_program(self, label: str, source: str, may_change: bool) -> AsyncIterator[Site]:
        """For a program that is not the model's. In the workspace, a look costs a checkpoint."""
        site = await self._site()
        if may_change:
            await self._set_up(site)
        is_watched = may_change or not self.view.is_shared
        if is_watched:
            site = await self._begin_command(site, None, label, source)
        try:
            yield site
        finally:
            self._unsettled |= is_watched
        await self._collect()

    async def prepared_site(self) -> Site:
        """For a program whose changes are never looked at. A failed set-up does not stop it."""
        site = await self._site()
        await self._set_up(site)
        return site

    async def begin_agent_turn(self) -> Site:
        """An outside agent may write at any time, until its turn is ended."""
        site = await self._site()
        if await self.view.unlock_dependencies():  # it cannot be asked to run a command again
            site = await self._site()
        failure = await self._set_up(site)
        if failure:
            raise Failed(clip(failure.text, 2000))
        # The first look undoes edits of an idle checkout.
        await self.view.collect(keep=True, is_final=False)
        self._has_agent_at_work = True
        self._unsettled = True
        await self.view.begin_command(None, "")
        return site

    async def note_agent_call(self, text: str) -> None:
        await self.view.begin_command(None, text)
        if self.after_look:  # only a board needs a look before the turn ends
            self._cancel_look()
            self._look = asyncio.create_task(self._look_soon())

    async def end_agent_turn(self) -> None:
        self._has_agent_at_work = False
        await self._collect()

    async def poll(self, job: int, wait: float, stop: bool) -> Output:
        return await self._jobs.poll(job, wait, stop)

    async def stop_jobs(self) -> None:
        await self._jobs.close()

    async def close(self) -> None:
        """Ends the view's own commands, and keeps what they had changed."""
        try:
            await self.stop_jobs()
            await self._starter.end_strays()
            self._has_agent_at_work = False
            await self._collect()
        finally:
            await self.view.close()
            self.view.stop()

    async def _site(self) -> Site:
        self._cancel_look()
        sandbox = await self._sandbox()
        return await self.view.site(sandbox)

    async def _run_in_foreground(
        self, site: Site, key: str | None, text: str, timeout: float, page: int
    ) -> Output:
        site = await self._begin_command(site, key, text, text)
        output = await self._run_to_its_end(site, text, timeout, page)
        return await self._with_advice(site, output)

    async def _run_in_background(
        self, site: Site, key: str | None, text: str, timeout: float, page: int
    ) -> Output:
        site = await self._begin_command(site, key, text, text)
        job = await self._jobs.start(site, text, timeout, page)
        self._unsettled = True
        output = await self.poll(job, FIRST_OUTPUT_SECONDS, stop=False)
        return await self._with_advice(site, output)

    async def _with_advice(self, site: Site, output: Output) -> Output:
        """If LUMI itself stood in the command's way, it says so, and steps aside where it can."""
        if met_a_read_only_folder(output):
            await self._collect()
            if await self.view.unlock_dependencies():
                return replace(output, advice="writable")
        if site.policy.private:
            if not was_denied(output):
                return output
            if site.policy.network and allow_downloads(site.policy.private.cache, output.text):
                return replace(output, advice="writable")
            return replace(output, advice="confined")
        return output

    def _require_allowed(self, site: Site) -> None:
        """Raises Refused if no command may run there."""

    async def _begin_command(self, site: Site, key: str | None, label: str, source: str) -> Site:
        """Returns the site for this one command, whose text is `source`."""
        self._unsettled = True
        await self._refuse_unless_new(await self.view.begin_command(key, label))
        return site

    async def _refuse_unless_new(self, is_new: bool) -> None:
        if not is_new:
            self._unsettled = True
            await self._collect()
            raise began_before()

    async def _after_command(self) -> None:
        self._look = asyncio.create_task(self._look_soon())

    async def _set_up(self, site: Site) -> Output | None:
        """Once. Returns its failure."""
        if self._setup:
            prepared = await self._run_set_up(site, self._setup)
            await self._collect()
            if not prepared.passed:
                said = f"The job's set-up command, {self._setup}, failed:\n{prepared}"
                return Output(said, "unprepared")
            await self.view.finish_set_up()
            self._setup = None
        return None

    async def _run_set_up(self, site: Site, command: str) -> Output:
        return await self._run_to_its_end(site, command, self._spec.options.check_timeout)

    async def _run_to_its_end(
        self, site: Site, text: str, timeout: float, page: int = MAX_PAGE_CHARACTERS
    ) -> Output:
        command = await self._starter.start(site, text, timeout, page)
        self._unsettled = True
        await command.finish()
        return await command.output()

    async def _collect(self) -> None:
        """What set-up makes is not the lane's work."""
        self._cancel_look()
        if self._unsettled:
            keep = not self._setup
            is_final = not (self._jobs.may_be_running or self._has_agent_at_work)
            await self.view.collect(keep, is_final)
            self._unsettled = not is_final
            if self.after_look:
                await self.after_look()

    async def _look_soon(self) -> None:
        """Scans while the model thinks. If the next call comes first, it scans only if it must."""
        await asyncio.sleep(LOOK_DELAY_SECONDS)
        with contextlib.suppress(Exception):  # the next call meets the error again, and reports it
            await self._collect()

    def _cancel_look(self) -> None:
        if self._look and self._look is not asyncio.current_task():
            self._look.cancel()


AnyViewRunner = ViewRunner[ViewActor[View]]
