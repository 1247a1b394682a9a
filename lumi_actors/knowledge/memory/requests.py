"""The requests about facts, notes and Git history."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from lumi_actors.knowledge.memory import diagnostics, file_history
from lumi_actors.knowledge.memory.service import MemoryService
from lumi_actors.messages import knowledge
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.request import handles
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.standby import Standby
from lumi_actors.runtime.thread_actor import ThreadActor, on_thread

T = TypeVar("T")


class MemoryActor(ThreadActor):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__()
        self._service = MemoryService(spec)

    @on_thread
    def learn(self) -> dict[str, bytes]:
        return self._service.learn()

    @on_thread
    def brief(self, prompt: str) -> str:
        return self._service.brief(prompt)

    @on_thread
    def save(self, request: knowledge.SaveNote) -> str:
        return self._service.save(request)

    @on_thread
    def search(self, request: knowledge.SearchMemory) -> str:
        return self._service.search(request)

    @on_thread
    def link(self, request: knowledge.LinkNotes) -> str:
        return self._service.link(request)

    @on_thread
    def review(self, request: knowledge.ReviewNote) -> str:
        return self._service.review(request)


class MemoryRequests(Standby):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        self._service = MemoryActor(spec)

    @handles
    async def learn(self, request: knowledge.Learn) -> dict[str, bytes]:
        return await self._diagnosed("completion", self._service.learn())

    @handles
    async def brief(self, request: knowledge.Brief) -> str:
        return await self._diagnosed("brief", self._service.brief(request.prompt))

    @handles
    async def save_note(self, request: knowledge.SaveNote) -> str:
        return await self._diagnosed("notes", self._service.save(request))

    @handles
    async def search_memory(self, request: knowledge.SearchMemory) -> str:
        return await self._diagnosed("notes", self._service.search(request))

    @handles
    async def link_notes(self, request: knowledge.LinkNotes) -> str:
        return await self._diagnosed("notes", self._service.link(request))

    @handles
    async def review_note(self, request: knowledge.ReviewNote) -> str:
        return await self._diagnosed("notes", self._service.review(request))

    @handles
    async def file_history(self, request: knowledge.FileHistory) -> str:
        workspace = self.spec.places.workspace
        encoding = self.spec.options.encoding
        return await asyncio.to_thread(file_history.told, workspace, request, encoding)

    async def _diagnosed(self, source: str, call: Awaitable[T]) -> T:
        try:
            with diagnostics.watching(self.spec.places, source):
                return await call
        except diagnostics.Degraded as error:  # only the shared kinds cross processes
            raise Refused(str(error)) from None
