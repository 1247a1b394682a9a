"""What the roadmap holds up: a completion, and a lane's own edit of the file."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from lumi_actors.messages.errors import BadUsage, Failed, Refused
from lumi_actors.messages.events import Notice
from lumi_actors.messages.governance import Violation
from lumi_actors.messages.host import ChangedByCommand
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.knowledge import advised
from lumi_actors.messages.landing import Inspect
from lumi_actors.messages.lane_state import LaneState
from lumi_actors.messages.options import Options
from lumi_actors.messages.roadmap_requests import JudgeRoadmap
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.roadmap.document import Document, existing, load
from lumi_actors.roadmap.file import MAX_TRIES, RoadmapFile, kept_changing
from lumi_actors.roadmap.protocols import TaskJournal
from lumi_actors.runtime.mailbox import Mailbox

PROPOSE_INSTEAD = (
    'Lanes share the roadmap, so propose a patch instead: load the tools of the family "roadmap",'
    " and use the action patch."
)


def refuse_lane_edit(workspace: Path, options: Options, lane: Lane, paths: Sequence[str]) -> None:
    """A lane edits a managed roadmap only if its write set names the file."""
    with contextlib.suppress(OSError):  # what cannot be read is not managed
        path = existing(workspace) if options.roadmap.enabled else None
        if path and path in paths and not lane.names(path):
            document = Document(load(workspace / path), options.encoding)
            if document.is_managed:
                raise Refused(f"{path} was not changed. {PROPOSE_INSTEAD}")


class RoadmapGates:
    def __init__(
        self, spec: RunSpec, mailbox: Mailbox, journal: TaskJournal, file: RoadmapFile
    ) -> None:
        self._spec = spec
        self._mailbox = mailbox
        self._journal = journal
        self._options = spec.options
        self._state = journal.state.roadmap
        self._file = file

    async def objection(self, key: str) -> Violation | None:
        """To the root agent's completion."""
        if not self._options.roadmap.enabled or self._options.mode == "plan":
            return None
        try:
            is_due = existing(self._spec.places.workspace) and await self._has_changed_files()
            return await self._judge(f"{key}/roadmap") if is_due else None
        except (Refused, Failed, BadUsage, OSError) as error:
            if self._options.roadmap.fail_closed_completion_gates:
                raise Refused(str(error)) from None
            await self._journal.record(Notice(f"The roadmap was not checked. {error}"))
            return None

    async def direct_edit(self, lane: LaneState) -> Violation | None:
        """File tools refuse one at once, but a command can make it."""
        seen = self._state.snapshots.get(lane.lane.id)
        if not (seen and lane.lane.writes) or lane.lane.names(seen.path):
            return None
        if seen.path not in (await self._mailbox.ask(Inspect(lane.lane.id))).touched:
            return None
        advice = f"{PROPOSE_INSTEAD} Then attempt completion again, with {seen.path} in `abandon`."
        return Violation("roadmap_merge_safety", f"It changed {seen.path} directly.", advice)

    async def _has_changed_files(self) -> bool:
        if self._state.has_edits or not self._state.has_commands:
            return self._state.has_edits
        return await self._mailbox.ask(ChangedByCommand((await self._journal.last_prompt())[0]))

    async def _judge(self, key: str) -> Violation | None:
        """A user who has declined a change to the roadmap is not asked for another."""
        for _ in range(MAX_TRIES):
            file = await self._file.read()
            document = Document(file.data, self._options.encoding)
            # This needs no other process, so that no fault can hold up a user's own format.
            if not (document.is_managed or document.is_empty) or self._file.was_declined(file.path):
                return None
            gated = await advised(self._mailbox.ask(JudgeRoadmap(self._file.source(file))))
            if gated.mended is None:
                return gated.violation
            try:
                if await self._file.write(key, file, gated.mended):
                    return None
            except Refused as refusal:  # the model must hear what the user said
                advice = "Leave the roadmap as it is, and attempt completion again."
                if self._file.was_declined(file.path):
                    return Violation("denied", str(refusal), advice, counts=False)
                return gated.violation
        raise kept_changing(file.path)
