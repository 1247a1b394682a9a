"""The editor's requests about a task's work as a whole: to see it, commit it, or undo a lane."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable

from lumi_actors.acp.client import Json
from lumi_actors.acp.conversation import Conversation
from lumi_actors.acp.extension import Extension, Server
from lumi_actors.engine import stored
from lumi_actors.engine.commits.committer import planned_commits
from lumi_actors.engine.history.file_versions import Comparison, compared, task_files
from lumi_actors.engine.undoing.lane import REFUSAL, planned_lane_undo
from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.text import plain, some


class JobChanges(Extension, frozen=True):
    method = "job_changes"

    session_id: str

    async def answer(self, server: Server) -> Json:
        opened = server.conversation(self.session_id)
        task = stored.find_task(opened.places, opened.id)
        return _shown(opened, await asyncio.to_thread(task_files, opened.places, task))


class Commit(Extension, frozen=True):
    method = "commit"

    session_id: str
    branch: str
    preview: bool = False

    async def answer(self, server: Server) -> Json:
        opened = server.conversation(self.session_id)
        async with _while_idle(opened):
            return await asyncio.to_thread(self._commit, opened)

    def _commit(self, opened: Conversation) -> Json:
        task = stored.find_task(opened.places, opened.id)
        if task.options.branch:
            raise BadUsage(f"this task's work is on the branch {task.options.branch} already")
        with planned_commits(opened.places, task, self.branch) as planned:
            if not self.preview:
                planned.publish()
            return {
                "commits": [f"{step.subject} ({step.author})" for _, step in planned.commits],
                "notes": planned.notes(),
            }


class UndoLane(Extension, frozen=True):
    method = "undo_lane"

    session_id: str
    lane: str
    preview: bool = False

    async def answer(self, server: Server) -> Json:
        opened = server.conversation(self.session_id)
        async with _while_idle(opened):
            unsaved = await opened.client.unsaved() if opened.client.front.is_extended else []
            result = await asyncio.to_thread(self._undo, opened, unsaved)
            if not self.preview:
                await opened.load(is_silent=True)
        return result

    def _undo(self, opened: Conversation, unsaved: Iterable[str]) -> Json:
        task = stored.find_task(opened.places, opened.id)
        with planned_lane_undo(opened.places, task, self.lane, here=False) as planned:
            if planned.is_already_undone:
                raise BadUsage(f"lane {planned.lane} is already undone")
            paths = [plain(change.path) for change in planned.changes]
            blocked = sorted(set(paths).intersection(unsaved))
            if blocked and not task.options.branch:
                raise Failed(f"{REFUSAL}: save or revert {some(blocked)} first")
            comparison = compared(opened.places, task, planned.changes, planned.notes())
            if not self.preview:
                planned.carry_out()
            return _shown(opened, comparison) | {"paths": paths, "undo": planned.safety_checkpoint}


@contextlib.asynccontextmanager
async def _while_idle(opened: Conversation) -> AsyncIterator[None]:
    if opened.session.is_busy:
        raise Failed("the task is running; stop it first")
    async with opened.session.run_lock:
        yield


def _shown(opened: Conversation, comparison: Comparison) -> Json:
    files = [
        {"path": opened.client.outward(path), "oldText": old, "newText": new}
        for path, old, new in comparison.files
    ]
    return {"files": files, "notes": comparison.notes}
