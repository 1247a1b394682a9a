"""The steps that every edit tool shares: plan, review, permit, lease, plan again, write."""

from collections.abc import Iterator
from dataclasses import replace

from lumi_actors.lanes.editing.text_file import TextFile
from lumi_actors.lanes.lane_context import LaneContext
from lumi_actors.lanes.tools.edit_review import review
from lumi_actors.lanes.tools.similar_names import no_such_file
from lumi_actors.lanes.tools.tool import Tool, ToolResult
from lumi_actors.messages import host
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Excerpt, FilesChanged, Notice
from lumi_actors.messages.governance import Acquire, Claim, PermitEdit, Release
from lumi_actors.messages.host import File, Write
from lumi_actors.messages.structure import FileDraft
from lumi_actors.messages.text import clip, some
from lumi_actors.substrate.git.objects import blob_id

MAX_ATTEMPTS = 50
_OVERTAKEN = (
    "The user amended your change, and the file then changed, so nothing was written. Read it"
    " again, and make their version of the change:"
)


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
        file = await self._context.ask(
            host.ReadFile(self._context.lane.id, path, to_write=True, follow=follow)
        )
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


class EditTool(Tool, frozen=True):
    effect = "edit"

    async def draft(self, plan: EditPlan) -> None:
        raise NotImplementedError

    async def run(self, context: LaneContext, key: str) -> ToolResult:
        lane = context.lane
        if context.history.is_replay and await context.ask(host.TookEffect(lane.id, key)):
            return ToolResult("The edit was made.")
        if context.history.is_replay and await context.ask(
            host.TookEffect(lane.id, host.begun(key))
        ):
            raise Refused("LUMI was interrupted during this edit. Read the file before you go on.")
        plan = await self._plan(context)
        attempt = self._try_workspace if lane.is_root else self._try_view
        for _ in range(MAX_ATTEMPTS):
            if not plan.writes:
                return plan.outcome()
            warning = await review(context, plan.drafts())
            outcome = await attempt(context, key, plan)
            if outcome:
                return _warned(outcome, *warning) if warning else outcome
            plan = await self._plan(context)
        raise Refused("Something else keeps changing the file, so nothing was written.")

    async def _plan(self, context: LaneContext) -> EditPlan:
        plan = EditPlan(context)
        await self.draft(plan)
        return plan

    async def _try_view(self, context: LaneContext, key: str, plan: EditPlan) -> ToolResult | None:
        await context.ask(PermitEdit(context.lane, key, plan.newly_touched()))
        is_written = await context.ask(host.WriteFiles(context.lane.id, key, plan.writes))
        return plan.outcome() if is_written else None

    async def _try_workspace(
        self, context: LaneContext, key: str, plan: EditPlan
    ) -> ToolResult | None:
        """No lease is held while a person thinks, so the plan may need making again under it."""
        lane = context.lane.id
        paths = tuple(write.path for write in plan.writes)
        shown = await context.ask(host.Preview(plan.writes))
        approved = shown
        amended = await context.ask(PermitEdit(context.lane, key, paths, shown.diff, shown.files))
        if amended:
            plan.amend(amended)
            shown = await context.ask(host.Preview(plan.writes))
        lease = await context.ask(Acquire(lane, Claim(paths=paths)))
        try:
            if plan.writes and not await context.ask(
                host.WriteFiles(lane, key, plan.writes, lease)
            ):
                if amended:
                    raise Refused(f"{_OVERTAKEN}\n{shown.diff}")
                plan = await self._plan(context)
                shown = await context.ask(host.Preview(plan.writes))
                is_approved = host.same_patch(shown.diff, approved.diff)
                write = host.WriteFiles(lane, key, plan.writes, lease)
                if not (is_approved and await context.ask(write)):
                    return None
        finally:
            await context.mailbox.tell(Release(lease))
        outcome = plan.outcome()
        notes = []
        if amended:
            notes.append(f"The user amended your change. What was made is:\n{shown.diff}")
        if context.spec.front.writes:
            notes += await context.ask(host.EditorRemarks(paths))
        text = clip("\n".join([outcome.text, *notes]), context.page)
        return replace(outcome, text=text, events=(FilesChanged(lane, paths, shown.diff),))


def _changed(file: File) -> Refused:
    return Refused(
        f"{file.path} has changed since you last read it, or since you began. Read all of it"
        " first, or use replace_in_file, so that nobody's change is lost."
    )


def _warned(outcome: ToolResult, warning: str, notice: Notice) -> ToolResult:
    return replace(outcome, text=f"{outcome.text}\n{warning}", events=(*outcome.events, notice))
