"""The editor's requests about one task: its lanes, checkpoints and place in the history."""

import asyncio
import base64
import contextlib
import os
from itertools import islice
from pathlib import Path
from typing import Literal

from lumi_actors.acp.approval import compared
from lumi_actors.acp.client import Json
from lumi_actors.acp.conversation import Conversation
from lumi_actors.acp.extension import Extension, Server
from lumi_actors.engine import stored
from lumi_actors.engine.history.checkpoints import find_checkpoint, open_workspace
from lumi_actors.engine.typed_text import checked_text
from lumi_actors.engine.undoing.restore import planned_restore
from lumi_actors.execution.write_log import WriteLog
from lumi_actors.host_bridge import recorder
from lumi_actors.host_bridge.workspace import Workspace
from lumi_actors.messages import coordinator
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.events import UserMessage
from lumi_actors.messages.host import MAX_SIDES
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.text import some
from lumi_actors.substrate.db.checkpoints import Checkpoint
from lumi_actors.substrate.db.journal import Journal
from lumi_actors.substrate.git.trees import Change, sides_of


class Steer(Extension, frozen=True):
    method = "steer"

    session_id: str
    text: str
    lane: str | None = None

    async def answer(self, server: Server) -> Json:
        text = checked_text(f"{self.text} ")  # a lone dash is no request to read standard input
        await server.conversation(self.session_id).ask(coordinator.Steer(self.lane or ROOT, text))
        return {}


class Stop(Extension, frozen=True):
    method = "stop"

    session_id: str
    lane: str

    async def answer(self, server: Server) -> Json:
        await server.conversation(self.session_id).stop_lane(self.lane)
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
        """Those that are not text are left out."""
        files = []
        encoding = stored.find_task(opened.places, opened.id).options.encoding
        with open_workspace(opened.places) as workspace:
            for sides in sides_of(list(islice(self._changes(opened, workspace), MAX_SIDES))):
                with contextlib.suppress(Refused):
                    old, new = compared(workspace.trees.objects, sides, encoding)
                    path = opened.client.outward(sides.path)
                    files.append({"path": path, "oldText": old, "newText": new})
        return files

    def _changes(self, opened: Conversation, workspace: Workspace) -> list[Change]:
        if self.lane is not None:
            lane = stored.find_lane(stored.state_of(opened.places, opened.id), self.lane)
            view = stored.lane_view(opened.places, opened.id, lane.lane.id, lane.attempt)
            return view.changes(workspace.trees) if view else []
        target = find_checkpoint(workspace, str(self.checkpoint), opened.id)
        if not (self.since_then or target.kind == "message"):
            return list(workspace.trees.changes(target.before, target.tree))
        with workspace.held():
            return list(
                workspace.trees.changes(target.tree, recorder.look(workspace, opened.id)[0])
            )


class Restore(Extension, frozen=True):
    method = "restore"

    session_id: str
    checkpoint: int
    only: Literal["files", "task"] | None = None
    drop_message: bool = False
    preview: bool = False

    async def answer(self, server: Server) -> Json:
        opened = server.conversation(self.session_id)
        if opened.busy.locked():
            raise Failed("the task is running; stop it first")
        async with opened.busy:
            unsaved = await opened.client.unsaved() if opened.client.front.is_extended else []
            result = await asyncio.to_thread(self._restore, opened, set(unsaved))
            if not self.preview:
                await opened.load(is_silent=True)
        return result

    def _restore(self, opened: Conversation, unsaved: set[str]) -> Json:
        checkpoint = str(self.checkpoint)
        with planned_restore(opened.places, checkpoint, only=self.only, task=opened.id) as restore:
            target = restore.target
            blocked = [path for path in restore.paths if path in unsaved]
            if blocked:
                raise Failed(f"nothing was restored: save or revert {some(blocked)} first")
            result = {"paths": restore.paths, "notes": list(restore.notes())}
            images = _images(opened, target) if self.drop_message and not self.preview else []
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
        workspace = opened.places.workspace
        file = Path(os.path.realpath(workspace / self.path))
        if file.is_relative_to(workspace):
            log = WriteLog(workspace, opened.places.task(opened.id))
            path = str(file.relative_to(workspace))
            await asyncio.to_thread(log.note_save, "saved" if self.is_done else "saving", path)
        return {}


class Favourite(Extension, frozen=True):
    method = "favourite"

    cwd: str
    session_id: str
    favourite: bool

    async def answer(self, server: Server) -> Json:
        places = server.places(self.cwd)
        task = stored.find_task(places, self.session_id)
        with contextlib.closing(Journal(places.database)) as journal:
            journal.favour(task.id, self.favourite)
        return {}


def _images(opened: Conversation, message: Checkpoint) -> list[Json]:
    with contextlib.closing(Journal(opened.places.database)) as journal:
        event = dict(journal.rows_after(opened.id, message.seq - 1)).get(message.seq)
    folder = opened.places.images(opened.id)
    images = []
    for image in event.images if isinstance(event, UserMessage) else ():
        data = base64.b64encode((folder / image.file).read_bytes()).decode()
        images.append({"mimeType": image.media_type, "data": data})
    return images
