"""The merge gate: the only way from a lane's view into the workspace.

A proposal must lie inside the write set, merge, pass its checks and be approved; then it lands
under a lease. No lock is held on the first pass, so a slow check or a slow person holds up nobody.
If the workspace has moved by the end, the lane goes round again, and lanes that share a check
then take turns, since each would spoil the others' run of it.
"""

import asyncio
import contextlib
from collections import defaultdict

from lumi_actors.governance import violations
from lumi_actors.governance.lessor import Lessor
from lumi_actors.governance.permits import Permits
from lumi_actors.messages import host
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.events import Checked, FilesChanged
from lumi_actors.messages.governance import Claim, Merge, Violation
from lumi_actors.messages.terminal import ShowStep
from lumi_actors.runtime.mailbox import Mailbox

MAX_OUTSIDE_MOVES = 10  # how often something other than LUMI may send a merge round again


class Gate:
    def __init__(self, mailbox: Mailbox, permits: Permits, lessor: Lessor) -> None:
        self._mailbox, self._permits, self._lessor = mailbox, permits, lessor
        self._turns = defaultdict[str, asyncio.Lock](asyncio.Lock)

    async def merge(self, request: Merge) -> Violation | None:
        lane = request.lane
        if await self._mailbox.ask(host.TookEffect(lane.id, request.key)):
            return None
        if not lane.writes:
            await self._mailbox.ask(host.Revert(lane.id, None))
        violation = await self._pass(request)
        if violation and not request.on_users_word:
            await self._mailbox.ask(host.Rebase(lane.id))
        return violation

    async def _pass(self, request: Merge) -> Violation | None:
        lane = request.lane
        checks = [] if request.on_users_word else list(filter(None, (lane.verify, request.check)))
        approved = ""
        last: host.Proposal | None = None
        outside_moves = 0
        while outside_moves <= MAX_OUTSIDE_MOVES:
            async with contextlib.AsyncExitStack() as turn:
                if last and checks:
                    await self._mailbox.tell(ShowStep(lane.id, "waiting to be checked again"))
                    await turn.enter_async_context(self._turns[checks[-1]])
                proposal = await self._mailbox.ask(host.Propose(lane.id, bool(checks)))
                if violation := await self._judge(request, proposal, checks):
                    return violation
                if not proposal.paths:
                    return None
                is_approved = request.on_users_word or self._permits.edits_are_approved
                if not (is_approved or host.same_patch(approved, proposal.diff)):
                    await turn.aclose()  # nobody waits while a person thinks
                    if violation := await self._approve(request, proposal):
                        return violation
                    approved = proposal.diff
                if await self._land(request, proposal, turn):
                    return None
            outside_moves += last is not None and last.landed == proposal.landed
            last = proposal
        raise Failed(
            "The workspace changed during each run of the check. If a program keeps writing"
            " there, stop it or add its files to .gitignore, then retry the lane."
        )

    async def _judge(
        self, request: Merge, proposal: host.Proposal, checks: list[str]
    ) -> Violation | None:
        lane = request.lane
        strays = None if request.on_users_word else violations.strays(lane, proposal)
        if violation := strays or violations.conflicts(proposal):
            return violation
        # A lane that changes nothing cannot break the job's check, but must still pass its own.
        for command in dict.fromkeys(c for c in checks if proposal.paths or c == lane.verify):
            await self._mailbox.tell(ShowStep(lane.id, f"checking: {command}"))
            output = await self._mailbox.ask(host.RunCheck(command, proposal.merged, request.setup))
            await self._mailbox.ask(
                Record((Checked(lane.id, command, output.passed, output.text),))
            )
            if not output.passed:
                return violations.failed_check(command, output)
        return None

    async def _approve(self, request: Merge, proposal: host.Proposal) -> Violation | None:
        try:
            await self._permits.change_workspace(request.lane.id, request.key, proposal.diff)
        except Refused as refusal:
            advice = "Rework your changes, and attempt completion again."
            return Violation("denied", str(refusal), advice, counts=False)
        return None

    async def _land(
        self, request: Merge, proposal: host.Proposal, turn: contextlib.AsyncExitStack
    ) -> bool:
        lane, claim = request.lane.id, Claim(paths=proposal.paths)
        lease = request.lease or await self._lessor.try_acquire(lane, claim)
        if lease is None:
            await turn.aclose()  # the holder may need the turn in order to finish
            lease = await self._lessor.acquire(lane, claim)
        try:
            landed = await self._mailbox.ask(host.Land(lane, request.key, proposal, lease))
        finally:
            if not request.lease:
                await self._lessor.release(lease)
        if landed:
            await self._mailbox.ask(Record((FilesChanged(lane, proposal.paths, proposal.diff),)))
        return landed
