"""Runs the root agent's commands, in the workspace that the person changes too."""

import asyncio
import dataclasses

from msgspec.structs import replace

from lumi_actors.execution.first_write import FirstWrite
from lumi_actors.execution.site import Site
from lumi_actors.execution.watching import was_hindered
from lumi_actors.host_bridge.views.root_actor import RootViewActor
from lumi_actors.host_bridge.views.runner import ViewRunner
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.host import Output


class RootRunner(ViewRunner[RootViewActor]):
    def _require_allowed(self, site: Site) -> None:
        if self._spec.options.mode == "plan" and not site.sandbox.confines:
            raise Refused(
                "Plan mode runs commands only in a sandbox, and there is none. Read and search."
            )

    async def _begin_command(self, site: Site, key: str | None, label: str, source: str) -> Site:
        self._unsettled = True
        begun = await self.view.begin_with_checkpoint(key, label, source)
        await self._refuse_unless_new(begun.is_new)
        return dataclasses.replace(site, watch=begun.watch)

    async def _run_in_foreground(
        self, site: Site, key: str | None, text: str, timeout: float, page: int
    ) -> Output:
        """Where this process watches the command, its checkpoint waits for its first write."""
        first_write = self._first_write(text)
        begun = None
        # A job may write for the command, as a server does that it asks, and is not held.
        if not (self._starter.uses_editor(site) or self._jobs.may_be_running):
            begun = await self.view.begin_without_checkpoint(key, text, first_write)
        if begun is None:
            return await super()._run_in_foreground(site, key, text, timeout, page)
        await self._refuse_unless_new(begun.is_new)
        site = dataclasses.replace(site, watch=begun.watch)
        command = await self._starter.start(site, text, timeout, page)
        try:
            await command.finish()
        finally:
            first_write.stop_waiting()
            self._unsettled |= first_write.has_come
        if first_write.failure:
            raise first_write.failure
        return await self._with_advice(site, await command.output())

    def _first_write(self, text: str) -> FirstWrite:
        loop = asyncio.get_running_loop()

        def prepare() -> None:
            asyncio.run_coroutine_threadsafe(self.view.prepare_for_writes(text), loop).result()

        return FirstWrite(prepare)

    async def _after_command(self) -> None:
        await self._collect()  # at once, or what the person types next would pass for its work

    async def _with_advice(self, site: Site, output: Output) -> Output:
        if site.watch and not site.policy.private and was_hindered(output.text):
            await self.view.stop_watching()
            return replace(output, advice="hindered")
        return await super()._with_advice(site, output)
