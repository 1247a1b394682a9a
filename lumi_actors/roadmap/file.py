"""The one way in which LUMI changes the roadmap: as an edit of the root agent's, made once."""

from pathlib import Path
from secrets import token_hex

from lumi_actors.messages.errors import BadUsage, Refused
from lumi_actors.messages.events import FilesChanged, RoadmapDrafted, RoadmapSettled
from lumi_actors.messages.governance import PermitEdit
from lumi_actors.messages.host import File, Preview, ReadFile, TookEffect, Write, begun
from lumi_actors.messages.jobs import ROOT, Lane
from lumi_actors.messages.roadmap import NAME, RESOURCE
from lumi_actors.messages.roadmap_requests import RoadmapSource
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.roadmap.document import MAX_BYTES, locate
from lumi_actors.roadmap.protocols import TaskJournal, WorkspaceWriter
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.substrate.git.objects import blob_id

MAX_TRIES = 5


class RoadmapFile:
    def __init__(
        self, spec: RunSpec, mailbox: Mailbox, journal: TaskJournal, write_files: WorkspaceWriter
    ) -> None:
        self._spec = spec
        self._mailbox = mailbox
        self._journal = journal
        self._write_files = write_files

    async def read(self) -> File:
        """As the user sees it, saved or not."""
        await self.recover()
        try:
            path = required_path(self._spec.places.workspace)
        except BadUsage as error:  # in the ignore rules
            raise Refused(str(error)) from None
        return await self._mailbox.ask(ReadFile(ROOT, path))

    def source(self, file: File) -> RoadmapSource:
        return source_of(file, self._spec.options.encoding)

    def was_declined(self, path: str) -> bool:
        return any(
            answer.choice == "no" and [sides.path for sides in question.files] == [path]
            for question, answer in self._journal.state.answers.items()
        )

    async def write(
        self, key: str, file: File, data: bytes, settled: RoadmapSettled | None = None
    ) -> bool:
        """False if the file has changed meanwhile. `settled` is journalled with the change."""
        ask = self._mailbox.ask
        path = file.path
        shown = await ask(Preview((Write(path, file.version, data, file.mode),)))
        amended = await ask(PermitEdit(Lane(id=ROOT), key, (path,), shown.diff, shown.files))
        data = amended.get(path, data)
        write = Write(path, file.version, data, file.mode)
        diff = (await ask(Preview((write,)))).diff if amended else shown.diff
        draft = RoadmapDrafted(f"roadmap/{token_hex(6)}", path, blob_id(data), diff, settled)
        await self._journal.record(draft)
        is_written = await self._write_files(draft.key, [write], (RESOURCE,))
        if is_written:
            await self._announce(draft)
        return is_written

    async def recover(self) -> None:
        """Journals a change that was made just before a crash."""
        ask = self._mailbox.ask
        draft = self._journal.state.roadmap.draft
        if not draft:
            return
        is_made = await ask(TookEffect(ROOT, draft.key))
        if not is_made and await ask(TookEffect(ROOT, begun(draft.key))):  # by the editor
            is_made = (await ask(ReadFile(ROOT, draft.path))).version == draft.version
        if is_made:
            await self._announce(draft)

    async def _announce(self, draft: RoadmapDrafted) -> None:
        changed = FilesChanged(ROOT, (draft.path,), draft.diff)
        await self._journal.record(changed, *[draft.settled] if draft.settled else [])


def required_path(workspace: Path) -> str:
    path = locate(workspace)
    if not path:
        raise Refused(f"{NAME} is ignored, or is no file of the workspace.")
    return path


def source_of(file: File, encoding: str) -> RoadmapSource:
    data = file.data[: MAX_BYTES + 1] if file.version else None
    return RoadmapSource(file.path, data, encoding)


def kept_changing(path: str) -> Refused:
    return Refused(f"Something else keeps changing {path}, so nothing was written.")
