"""Holding a merge to the project's architecture rules, whatever wrote its files."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import NamedTuple

from lumi_actors.governance.gate import violations
from lumi_actors.messages.architecture import CHECK_SECONDS, Architecture, listed, unchecked
from lumi_actors.messages.errors import LumiError
from lumi_actors.messages.governance import Merge, Violation
from lumi_actors.messages.landing import Proposal, Propose
from lumi_actors.messages.structure import ReviewMerge
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.substrate.syntax import bears_on_imports


class ArchitectureVerdict(NamedTuple):
    violation: Violation | None = None
    warning: str = ""  # for the user, if the merge goes ahead


class ArchitectureReviewer:
    def __init__(self, mailbox: Mailbox, rules: Architecture) -> None:
        self._mailbox = mailbox
        self._rules = rules
        self._landing = asyncio.Lock()

    async def review(self, request: Merge, proposal: Proposal) -> ArchitectureVerdict:
        if not self._applies_to(proposal):
            return ArchitectureVerdict()
        lane = request.lane.id
        may_refuse = not request.on_users_word
        blocks = self._rules.blocks
        if len(proposal.files) < len(proposal.paths) and not proposal.after:
            proposal = await self._mailbox.ask(Propose(lane, with_snapshots=True))
        before = proposal.before
        after = proposal.after
        snapshots = (before.tree, after.tree) if before and after else None
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                found = await self._mailbox.ask(ReviewMerge(lane, proposal.files, snapshots))
        except (LumiError, OSError) as cause:
            refusal = violations.unreviewed(unchecked(cause)) if blocks and may_refuse else None
            return ArchitectureVerdict(refusal, unchecked(cause))
        if not found.forbidden_imports:
            return ArchitectureVerdict()
        said = f"the architecture rules: {listed(found.forbidden_imports)}."
        # A lane ends as it merges, so the only way to warn it is to send it back once.
        is_refused = may_refuse and (blocks or found.is_news)
        refusal = violations.forbidden_imports(f"Against {said}", blocks) if is_refused else None
        return ArchitectureVerdict(refusal, f"Merged against {said}")

    @contextlib.asynccontextmanager
    async def last_look(
        self, request: Merge, proposal: Proposal
    ) -> AsyncIterator[ArchitectureVerdict]:
        """One lane at a time, since two can break a rule that neither breaks alone."""
        if not self._applies_to(proposal):
            yield ArchitectureVerdict()
            return
        async with self._landing:
            current = await self._mailbox.ask(Propose(request.lane.id, with_snapshots=False))
            yield await self.review(request, current)

    def _applies_to(self, proposal: Proposal) -> bool:
        return self._rules.has_rules and any(map(bears_on_imports, proposal.paths))
