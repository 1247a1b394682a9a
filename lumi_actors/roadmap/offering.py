"""The draft that the root agent can ask for, or that the user is offered."""

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Notice
from lumi_actors.messages.knowledge import advised
from lumi_actors.messages.roadmap_requests import ClaimRoadmapOffer, DraftRoadmap, FillRoadmap
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.roadmap.file import MAX_TRIES, RoadmapFile, kept_changing
from lumi_actors.roadmap.protocols import TaskJournal
from lumi_actors.runtime.mailbox import Mailbox


class DraftOffers:
    def __init__(
        self, spec: RunSpec, mailbox: Mailbox, journal: TaskJournal, file: RoadmapFile
    ) -> None:
        self._spec = spec
        self._mailbox = mailbox
        self._journal = journal
        self._file = file

    async def serve(self, request: FillRoadmap) -> str:
        if request.is_offer:
            return await self._offer(request.key)
        return await self._fill(request.key)

    async def _fill(self, key: str) -> str:
        for _ in range(MAX_TRIES):
            file = await self._file.read()
            data = await advised(self._mailbox.ask(DraftRoadmap(self._file.source(file))))
            if data == file.data:
                return f"{file.path} has all that evidence can give it."
            if await self._file.write(key, file, data):
                return f"{'Updated' if file.version else 'Created'} {file.path}."
        raise kept_changing(file.path)

    async def _offer(self, key: str) -> str:
        """Of a draft, where there is no roadmap. Returns what came of it, if it was made."""
        options = self._spec.options
        answers = self._journal.state.answers
        would_land = "edit" in options.approve or any(
            question.kind == "edit" and answer.choice == "always"
            for question, answer in answers.items()
        )
        is_welcome = options.roadmap.auto_bootstrap and self._spec.front.can_ask
        if not is_welcome or would_land or options.mode == "plan":
            return ""
        if not await advised(self._mailbox.ask(ClaimRoadmapOffer())):
            return ""
        said = "There is no roadmap, so here is a draft. It will not be offered again."
        await self._journal.record(Notice(said))
        try:
            return f"The user was offered a draft, and accepted. {await self._fill(key)}"
        except Refused as refusal:
            return f"The user was offered a draft. {refusal}"
