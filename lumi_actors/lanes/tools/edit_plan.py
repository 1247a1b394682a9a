"""The writes that one call of an edit tool comes to."""

import asyncio
import difflib
from collections.abc import Iterator

from lumi_actors.lanes.editing.text_file import TextFile
from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.similar_names import no_such_file
from lumi_actors.lanes.tools.tool import ToolResult
from lumi_actors.messages import host
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Excerpt
from lumi_actors.messages.host import File, Write
from lumi_actors.messages.structure import FileDraft
from lumi_actors.messages.text import readable, some
from lumi_actors.substrate.git.merge_file import merge_file
from lumi_actors.substrate.git.objects import blob_id


class EditPlan:
    """The writes that a call comes to, against the files as they are now."""

    def __init__(self, context: LaneContext) -> None:
        self._context = context
        self._files: dict[str, File] = {}
        self._writes: list[Write] = []
        self._moved_from: dict[str, File] = {}

    @property
    def writes(self) -> tuple[Write, ...]:
        return tuple(w for w in self._writes if w.data != self._content(self._files[w.path]))

    def drafts(self) -> Iterator[FileDraft]:
        for write in self.writes:
            yield FileDraft(write.path, self._content(self._files[write.path]), write.data)

    async def open(self, path: str, exists: bool | None = None, follow: bool = True) -> File:
        if path.endswith("/"):
            raise Refused(f"{path} names a folder. This tool takes a file.")
        request = host.ReadFile(self._context.lane.id, path, to_write=True, follow=follow)
        async with self._context.mailbox.asking(request) as read:
            await self._context.record()
            file = await read()
        if file.path in self._files:
            raise Refused(f"{file.path} is named twice. Put all its changes in one place.")
        if exists and not file.version:
            raise Refused(await no_such_file(self._context, path, file.path))
        if exists is False and file.version:
            raise Refused(f"{path} already exists.")
        self._files[file.path] = file
        return file

    def text(self, file: File) -> TextFile:
        return TextFile(file.path, file.data, self._context.options.encoding)

    def put(self, file: File, data: bytes | None, mode: str | None = None) -> None:
        self._writes.append(Write(file.path, file.version, data, mode or file.mode))

    def move(self, source: File, target: File, data: bytes) -> None:
        self.put(source, None)
        self.put(target, data, source.mode)
        self._moved_from[target.path] = source

    def amend(self, files: dict[str, bytes]) -> None:
        self._writes = [
            Write(w.path, w.expected, files.get(w.path, w.data), w.mode) for w in self._writes
        ]

    async def follow_the_files(self) -> bool:
        """Merges in what has happened to them since they were opened. False if that collides."""
        followed = []
        for write in self._writes:
            old = self._files[write.path]
            request = host.ReadFile(self._context.lane.id, write.path, to_write=True, follow=False)
            now = await self._context.ask(request)
            if now.version == old.version:
                followed.append(write)
                continue
            if write.data is None or not now.version or b"\0" in now.data:
                return False
            merged = await asyncio.to_thread(merge_file, old.data, now.data, write.data)
            if merged.has_conflicts:
                return False
            self._files[write.path] = now
            followed.append(Write(write.path, now.version, merged.text, write.mode))
        self._writes = followed
        return True

    def diff(self) -> str:
        """Against the files as they were opened, whatever is in them now."""
        lines: list[str] = []
        for draft in self.drafts():
            old, new = (readable(data or b"").splitlines() for data in (draft.before, draft.after))
            lines += difflib.unified_diff(old, new, draft.path, draft.path, lineterm="")
        return "\n".join(lines)

    def require_read(self, file: File, content: str) -> None:
        """Replacing a whole file must not wipe out text that the model has never seen."""
        if self._is_read(file):
            return
        if not self._is_current(file):
            raise _changed(file)
        reading = self._context.history.reading
        if reading.keeps_unread_text(file.path, file.version, self.text(file).text, content):
            return
        raise Refused(
            f"{file.path} exists, and you have not read all of it, so nothing was written. Read it"
            " first, or use replace_in_file to change or add a part."
        )

    def require_deletable(self, file: File) -> None:
        """Deleting a file must not wipe out somebody's change unseen."""
        # In the workspace, a recent file that was never read is mostly a command's litter.
        is_litter = self._context.lane.is_root and file.path not in self._context.history.seen
        if not (self._is_current(file) or is_litter):
            raise _changed(file)

    def outcome(self) -> ToolResult:
        done = [f"{self._verb(write)} {write.path}" for write in self.writes]
        seen: dict[str, str | None] = {}
        excerpts = {}
        for write in self.writes:
            if not self._is_current(self._files[write.path]):
                continue
            seen[write.path] = None if write.data is None else blob_id(write.data)
            source = self._moved_from.get(write.path) or self._files[write.path]
            if write.data and not self._is_read(source):
                excerpts[write.path] = Excerpt(seen[write.path], 0, 0, len(write.data))
        same = "No change: the text is so already. (Line endings always stay as they are.)"
        return ToolResult(f"{some(done, 100)}." if done else same, seen=seen, excerpts=excerpts)

    def newly_touched(self) -> tuple[str, ...]:
        """A lane may always go on with a file that it has changed, if only to undo the change."""
        return tuple(write.path for write in self.writes if not self._files[write.path].changed)

    def _is_read(self, file: File) -> bool:
        return not file.data or self._context.history.reading.knows_all_of(file.path, file.version)

    def _is_current(self, file: File) -> bool:
        """Whether it is as it was when the model last looked or, if it never has, began."""
        if self._is_read(file):
            return True
        seen = self._context.history.seen
        if file.path in seen:
            return seen[file.path] == file.version
        return not file.recent

    def _verb(self, write: Write) -> str:
        return "Deleted" if write.data is None else "Updated" if write.expected else "Created"

    @staticmethod
    def _content(file: File) -> bytes | None:
        return file.data if file.version else None


def _changed(file: File) -> Refused:
    return Refused(
        f"{file.path} has changed since you last read it, or since you began. Read all of it"
        " first, or use replace_in_file, so that nobody's change is lost."
    )
