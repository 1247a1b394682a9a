"""The editor's requests about one task: its lanes, checkpoints and place in the history."""

import asyncio
import base64
from typing import Literal

from lumi_actors.acp.client import Json
from lumi_actors.acp.conversation import Conversation
from lumi_actors.acp.extension import Extension, Server
from lumi_actors.engine import stored
from lumi_actors.engine.history.file_versions import checkpoint_files, lane_files
from lumi_actors.engine.history.saves import note_save
from lumi_actors.engine.history.tasks import set_favourite
from lumi_actors.engine.typed_text import checked_text
from lumi_actors.engine.undoing.restore import planned_restore
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.text import some


class SteerRequest(Extension, frozen=True):
    method = "steer"

    session_id: str
    text: str
    lane: str | None = None

    async def answer(self, server: Server) -> Json:
        text = checked_text(self.text)
        session = server.conversation(self.session_id).session
        if self.lane and self.lane != ROOT:
            await session.steer(text, self.lane)
        else:
            await session.steer_in_order(text)
        return {}


class Withdraw(Extension, frozen=True):
    method = "withdraw"

    session_id: str
    id: str

    async def answer(self, server: Server) -> Json:
        opened = server.conversation(self.session_id)
        message = await opened.session.withdraw(self.id)
        folder = opened.places.images(opened.id)
        images = [(each.media_type, (folder / each.file).read_bytes()) for each in message.images]
        return {"text": message.text, "images": _images(images)}


class StopRequest(Extension, frozen=True):
    method = "stop"

    session_id: str
    lane: str

    async def answer(self, server: Server) -> Json:
        await server.conversation(self.session_id).session.stop_lane(self.lane)
        return {}


class Watch(Extension, frozen=True):
    method = "watch"

    session_id: str
    lane: str | None = None

    async def answer(self, server: Server) -> Json:
        await server.conversation(self.session_id).watch_lane(self.lane)
        return {}


class Changes(Extension, frozen=True):
    method = "changes"

    session_id: str
    lane: str | None = None
    checkpoint: int | None = None
    since_then: bool = False

    async def answer(self, server: Server) -> Json:
        return {"files": await asyncio.to_thread(self._files, server.conversation(self.session_id))}

    def _files(self, opened: Conversation) -> list[Json]:
        task = stored.find_task(opened.places, opened.id)
        if self.lane is not None:
            files = lane_files(opened.places, task, self.lane)
        else:
            files = checkpoint_files(opened.places, task, str(self.checkpoint), self.since_then)
        return [
            {"path": opened.client.outward(path), "oldText": old, "newText": new}
            for path, old, new in files
        ]


class RestoreRequest(Extension, frozen=True):
    method = "restore"

    session_id: str
    checkpoint: int
    only: Literal["files", "task"] | None = None
    drop_message: bool = False
    preview: bool = False

    async def answer(self, server: Server) -> Json:
        opened = server.conversation(self.session_id)
        if opened.session.is_busy:
            raise Failed("the task is running; stop it first")
        async with opened.session.run_lock:
            unsaved = await opened.client.unsaved() if opened.client.front.is_extended else []
            result = await asyncio.to_thread(self._restore, opened, set(unsaved))
            if not self.preview:
                was_planning = opened.mode == "plan"
                await opened.load(is_silent=True)
                if was_planning:  # going back never lets the next message edit unasked
                    await opened.choose_mode("plan")
        return result

    def _restore(self, opened: Conversation, unsaved: set[str]) -> Json:
        checkpoint = str(self.checkpoint)
        with planned_restore(opened.places, checkpoint, only=self.only, task=opened.id) as restore:
            blocked = [path for path in restore.paths if path in unsaved]
            if blocked:
                raise Failed(f"nothing was restored: save or revert {some(blocked)} first")
            result = {"paths": restore.paths, "notes": list(restore.notes())}
            images = (
                _images(restore.message_images()) if self.drop_message and not self.preview else []
            )
            undo = None if self.preview else restore.carry_out(self.drop_message)
            return result | {"undo": undo} | ({"images": images} if images else {})


class Save(Extension, frozen=True):
    """Comes just before the person saves a file, and again just after."""

    method = "save"

    session_id: str
    path: str
    is_done: bool

    async def answer(self, server: Server) -> Json:
        opened = server.conversation(self.session_id)
        await asyncio.to_thread(note_save, opened.places, opened.id, self.path, self.is_done)
        return {}


class Favourite(Extension, frozen=True):
    method = "favourite"

    cwd: str
    session_id: str
    favourite: bool

    async def answer(self, server: Server) -> Json:
        places = server.places(self.cwd)
        task = stored.find_task(places, self.session_id)
        set_favourite(places, task, self.favourite)
        return {}


def _images(images: list[tuple[str, bytes]]) -> list[Json]:
    return [
        {"mimeType": media_type, "data": base64.b64encode(data).decode()}
        for media_type, data in images
    ]
