"""The requests about facts, notes and Git history."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from lumi_actors.knowledge.memory import diagnostics, file_history
from lumi_actors.knowledge.memory.service import MemoryService
from lumi_actors.messages import knowledge
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.actor import handles
from lumi_actors.runtime.standby import Standby
from lumi_actors.runtime.worker import Worker

T = TypeVar("T")


class MemoryRequests(Standby):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        self._service = Worker(MemoryService(spec))

    @handles
    async def learn(self, request: knowledge.Learn) -> dict[str, bytes]:
        return await self._kept("completion", MemoryService.learn)

    @handles
    async def brief(self, request: knowledge.Brief) -> str:
        return await self._kept("brief", lambda service: service.brief(request.prompt))

    @handles
    async def save_note(self, request: knowledge.SaveNote) -> str:
        return await self._kept("notes", lambda service: service.save(request))

    @handles
    async def search_memory(self, request: knowledge.SearchMemory) -> str:
        return await self._kept("notes", lambda service: service.search(request))

    @handles
    async def link_notes(self, request: knowledge.LinkNotes) -> str:
        return await self._kept("notes", lambda service: service.link(request))

    @handles
    async def review_note(self, request: knowledge.ReviewNote) -> str:
        return await self._kept("notes", lambda service: service.review(request))

    @handles
    async def file_history(self, request: knowledge.FileHistory) -> str:
        workspace = self.spec.places.workspace
        encoding = self.spec.options.encoding
        return await asyncio.to_thread(file_history.told, workspace, request, encoding)

    async def _kept(self, source: str, work: Callable[[MemoryService], T]) -> T:
        try:
            with diagnostics.watching(self.spec.places, source):
                return await self._service.do(work)
        except diagnostics.Degraded as error:  # only the shared kinds cross processes
            raise Refused(str(error)) from None
