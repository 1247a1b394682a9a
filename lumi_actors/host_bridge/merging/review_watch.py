"""Noticing when the files of a review that is on screen change in the target."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection

from lumi_actors.messages.events import Sides

LOOK_SECONDS = 0.3
_REST_FOR_EACH_SECOND = 10  # of looking, so that large reviews slow nothing else

Versions = dict[str, str | None]


class ReviewWatch:
    """One look serves all reviews. It sees the person's saves, and other lanes' merges."""

    def __init__(self, versions_of: Callable[[Collection[str]], Awaitable[Versions]]) -> None:
        self._versions_of = versions_of
        self._watched: dict[asyncio.Future[list[str]], tuple[Sides, ...]] = {}
        self._looking: asyncio.Task[None] | None = None

    async def until_outdated(self, files: tuple[Sides, ...]) -> list[str]:
        outdated = asyncio.Future[list[str]]()
        self._watched[outdated] = files
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._keep_looking())
        try:
            return await outdated
        finally:
            del self._watched[outdated]

    async def _keep_looking(self) -> None:
        await asyncio.sleep(LOOK_SECONDS)
        while self._watched:
            began = time.monotonic()
            await self._look(dict(self._watched))
            spent = time.monotonic() - began
            await asyncio.sleep(max(LOOK_SECONDS, spent * _REST_FOR_EACH_SECOND))

    async def _look(self, reviews: dict[asyncio.Future[list[str]], tuple[Sides, ...]]) -> None:
        paths = {sides.path for files in reviews.values() for sides in files}
        now = await self._versions_of(paths)
        for outdated, files in reviews.items():
            moved = [each.path for each in files if now.get(each.path, each.before) != each.before]
            if moved and not outdated.done():
                outdated.set_result(moved)
