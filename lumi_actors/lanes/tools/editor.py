"""The steps that every edit tool shares: plan, permit, lease, plan again, write."""

from lumi_actors.lanes.desk import Desk
from lumi_actors.lanes.editing.text_file import TextFile
from lumi_actors.lanes.tools.tool import Outcome, Tool
from lumi_actors.messages import host
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import FilesChanged
from lumi_actors.messages.governance import Acquire, Claim, PermitEdit, Release
from lumi_actors.messages.host import File, Write
from lumi_actors.messages.text import some
from lumi_actors.substrate.objects import blob_id


class Plan:
    """The writes that a call comes to, against the files as they are now."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._files: dict[str, File] = {}
        self._writes: list[Write] = []

    @property
    def writes(self) -> tuple[Write, ...]:
        return tuple(w for w in self._writes if w.data != self._content(self._files[w.path]))

    async def open(self, path: str, exists: bool | None = None, follow: bool = True) -> File:
        file = await self._desk.ask(host.ReadFile(self._desk.lane.id, path, True, follow))
        if file.path in self._files:
            raise Refused(f"{file.path} is named twice. Put all its changes in one place.")
        if exists is not None and exists != bool(file.version):
            raise Refused(f"There is no file {path}." if exists else f"{path} already exists.")
        self._files[file.path] = file
        return file

    def text(self, file: File) -> TextFile:
        return TextFile(file.path, file.data, self._desk.options.encoding)

    def put(self, file: File, data: bytes | None, mode: str | None = None) -> None:
        self._writes.append(Write(file.path, file.version, data, mode or file.mode))

    def require_known(self, file: File) -> None:
        """Replacing or deleting a whole file must not wipe out a change unseen."""
        if not self._is_known(file):
            raise Refused(
                f"{file.path} has changed since you last read it, or since you began. Read it,"
                " and keep that change."
            )

    def outcome(self) -> Outcome:
        done = [f"{self._verb(write)} {write.path}" for write in self.writes]
        seen = {
            write.path: None if write.data is None else blob_id(write.data)
            for write in self.writes
            if self._is_known(self._files[write.path])
        }
        return Outcome(f"{some(done, 100)}." if done else "No change: it is so already.", seen=seen)

    def newly_touched(self) -> tuple[str, ...]:
        """A lane may always go on with a file that it has changed, if only to undo the change."""
        return tuple(write.path for write in self.writes if not self._files[write.path].changed)

    def _is_known(self, file: File) -> bool:
        seen = self._desk.history.seen
        if file.path in seen:
            return seen[file.path] == file.version or not file.data
        return not (file.recent and file.data)

    def _verb(self, write: Write) -> str:
        return "Deleted" if write.data is None else "Updated" if write.expected else "Created"

    @staticmethod
    def _content(file: File) -> bytes | None:
        return file.data if file.version else None


class EditTool(Tool, frozen=True):
    effect = "edit"

    async def draft(self, plan: Plan) -> None:
        raise NotImplementedError

    async def run(self, desk: Desk, key: str) -> Outcome:
        lane = desk.lane
        if desk.history.is_replay and await desk.ask(host.TookEffect(lane.id, key)):
            return Outcome("The edit was made.")
        plan = await self._plan(desk)
        if lane.is_root:
            return await self._change_workspace(desk, key, plan)
        if plan.writes:
            await desk.ask(PermitEdit(lane, key, plan.newly_touched(), ""))
            await desk.ask(host.WriteFiles(lane.id, key, plan.writes))
        return plan.outcome()

    async def _plan(self, desk: Desk) -> Plan:
        plan = Plan(desk)
        await self.draft(plan)
        return plan

    async def _change_workspace(self, desk: Desk, key: str, plan: Plan) -> Outcome:
        """No lease is held while a person thinks, so the edit is planned again under the lease."""
        lane = desk.lane
        while plan.writes:
            shown, paths = plan.writes, tuple(write.path for write in plan.writes)
            approved = diff = await desk.ask(host.Preview(lane.id, shown))
            await desk.ask(PermitEdit(lane, key, paths, approved))
            lease = await desk.ask(Acquire(lane.id, Claim(paths=paths)))
            try:
                plan = await self._plan(desk)
                if plan.writes != shown:
                    diff = await desk.ask(host.Preview(lane.id, plan.writes))
                if host.same_patch(diff, approved):
                    await desk.ask(host.WriteFiles(lane.id, key, plan.writes, lease))
                    await desk.record(FilesChanged(lane.id, paths, diff))
                    break
            finally:
                await desk.mailbox.tell(Release(lease))
        return plan.outcome()
