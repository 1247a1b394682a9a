"""Holding a merge to the project's architecture rules, whatever wrote its files."""

import asyncio
from typing import NamedTuple

from lumi_actors.governance import violations
from lumi_actors.messages import host
from lumi_actors.messages.architecture import CHECK_SECONDS, Architecture, listed, unchecked
from lumi_actors.messages.errors import LumiError
from lumi_actors.messages.governance import Merge, Violation
from lumi_actors.messages.structure import ReviewMerge
from lumi_actors.runtime.mailbox import Mailbox
from lumi_actors.substrate.syntax import bears_on_imports


class Review(NamedTuple):
    violation: Violation | None = None
    warning: str = ""  # for the user, if the merge goes ahead


async def review(
    mailbox: Mailbox, rules: Architecture, request: Merge, proposal: host.Proposal
) -> Review:
    if not rules.has_rules or not any(map(bears_on_imports, proposal.paths)):
        return Review()
    lane, may_refuse = request.lane.id, not request.on_users_word
    if len(proposal.files) < len(proposal.paths) and not proposal.merged:
        proposal = await mailbox.ask(host.Propose(lane, with_snapshots=True))
    before, after = proposal.workspace, proposal.merged
    snapshots = (before, after) if before and after else None
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            found = await mailbox.ask(ReviewMerge(lane, proposal.files, snapshots))
    except (LumiError, OSError) as cause:
        refusal = violations.unreviewed(unchecked(cause)) if rules.blocks and may_refuse else None
        return Review(refusal, unchecked(cause))
    if not found.trespasses:
        return Review()
    said = f"the architecture rules: {listed(found.trespasses)}."
    # A lane ends as it merges, so the only way to warn it is to send it back once.
    is_refused = may_refuse and (rules.blocks or found.is_news)
    refusal = violations.trespass(f"Against {said}", rules.blocks) if is_refused else None
    return Review(refusal, f"Merged against {said}")
