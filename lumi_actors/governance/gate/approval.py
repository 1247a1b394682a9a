"""The person's agreement to one lane's merge, and their amendments to it."""

from typing import NamedTuple

from lumi_actors.governance.permissions.permits import Permits
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Notice, Question
from lumi_actors.messages.governance import Merge, Violation
from lumi_actors.messages.host import ReadFile, Write, WriteFiles, same_patch
from lumi_actors.messages.landing import Proposal, Propose, Rebase
from lumi_actors.messages.merging import MergeReview
from lumi_actors.messages.text import some
from lumi_actors.runtime.mailbox import Mailbox


class Decision(NamedTuple):
    refusal: Violation | None = None
    is_amended: bool = False


class Approval:
    def __init__(self, request: Merge, mailbox: Mailbox, permits: Permits) -> None:
        self._request = request
        self._mailbox = mailbox
        self._permits = permits
        self._approved: str | None = None  # the diff that the person has agreed to

    @property
    def is_needed(self) -> bool:
        """Whether a person sees this merge, whatever it holds."""
        if self._request.on_users_word:
            return False
        return not self._permits.edits_are_approved

    def has_covered(self, proposal: Proposal) -> bool:
        return self._approved is not None and same_patch(self._approved, proposal.diff)

    def is_missing(self, proposal: Proposal, review: MergeReview) -> bool:
        if self._request.on_users_word or self.has_covered(proposal):
            return False
        return review.needs_a_person or (self.is_needed and bool(proposal.paths))

    async def ask(self, proposal: Proposal, review: MergeReview) -> Decision:
        request = self._request
        question = Question(
            request.lane.id, request.key, "edit", proposal.diff, files=proposal.files, review=review
        )
        try:
            amended = await self._permits.change_workspace(question)
        except Refused as refusal:
            advice = "Rework your changes, and attempt completion again."
            return Decision(Violation("denied", str(refusal), advice, counts=False))
        self._approved = await self._amend(proposal, amended) if amended else proposal.diff
        return Decision(is_amended=bool(amended))

    async def _amend(self, proposal: Proposal, files: dict[str, bytes]) -> str | None:
        """Returns the diff that is approved now: none, if the files have changed since."""
        lane = self._request.lane.id
        await self._mailbox.ask(Rebase(lane))
        writes = []
        for sides in proposal.files:
            if sides.path in files:
                file = await self._mailbox.ask(
                    ReadFile(lane, sides.path, to_write=True, follow=False)
                )
                writes.append(Write(sides.path, sides.after, files[sides.path], file.mode))
        write = WriteFiles(lane, f"{self._request.key}/amended", tuple(writes))
        if not await self._mailbox.ask(write):
            said = f"{some(files)} changed while you amended it, so your amendment was not made."
            await self._mailbox.ask(Record((Notice(said, lane),)))
            return None
        await self._mailbox.ask(Record((Notice(f"You amended {some(files)}.", lane),)))
        return (await self._mailbox.ask(Propose(lane, with_snapshots=False))).diff
