"""The merge gate: the only way from a lane's view into the workspace.

A proposal must lie inside the write set, merge, keep to the architecture rules, pass its checks
and be approved; then it lands under a lease. No lock is held on the first pass, so a slow check or
a slow person holds up nobody. If the workspace has moved by the end, the lane goes round again, and
lanes that share a check then take turns, since each would spoil the others' run of it.
"""

import asyncio
import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator

from lumi_actors.governance import violations
from lumi_actors.governance.lessor import Lessor
from lumi_actors.governance.merge_review import review
from lumi_actors.governance.permits import Permits
from lumi_actors.messages import host
from lumi_actors.messages.architecture import Architecture
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.events import Checked, Event, FilesChanged, Notice
from lumi_actors.messages.governance import Claim, Merge, Violation
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.terminal import ShowStep
from lumi_actors.messages.text import some
from lumi_actors.runtime.mailbox import Mailbox

MAX_OUTSIDE_MOVES = 10  # how often something other than LUMI may send a merge round again
LOG_AFTER_GROWTHS = 3  # a file that grows during this many checks is taken for a log


class Gate:
    def __init__(
        self, mailbox: Mailbox, permits: Permits, lessor: Lessor, rules: Architecture
    ) -> None:
        self._mailbox, self._permits, self._lessor, self._rules = mailbox, permits, lessor, rules
        self._turns = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self._growths = Counter[str]()
        self._warned = defaultdict[str, set[str]](set)

    async def merge(self, request: Merge) -> Violation | None:
        lane = request.lane
        if await self._mailbox.ask(host.TookEffect(lane.id, request.key)):
            return None
        if not lane.writes:
            await self._mailbox.ask(host.Revert(lane.id, None))
        try:
            violation = await self._pass(request)
        except Refused as cause:  # such as a read-only file, which no repair would mend
            raise Failed(f"Its work cannot be merged: {cause}") from None
        if violation and violation.name != "git_state" and not request.on_users_word:
            await self._mailbox.ask(host.Rebase(lane.id))
        return violation

    async def _pass(self, request: Merge) -> Violation | None:
        lane = request.lane
        checks = [] if request.on_users_word else list(filter(None, (lane.verify, request.check)))
        approved, token, landing, outside_moves = "", "", None, 0
        while True:
            async with contextlib.AsyncExitStack() as turn:
                if landing and checks:
                    await self._mailbox.tell(ShowStep(lane.id, "waiting to be checked again"))
                    shared = request.check or ("{}" if lane.file else checks[0])
                    await turn.enter_async_context(self._turns[shared])
                proposal = await self._mailbox.ask(host.Propose(lane.id, bool(checks)))
                if violation := self._judge(request, proposal):
                    return violation
                violation, warning = await review(self._mailbox, self._rules, request, proposal)
                if violation := violation or await self._check(request, proposal, checks):
                    return violation
                if not proposal.paths:
                    break
                is_approved = request.on_users_word or self._permits.edits_are_approved
                if not (is_approved or host.same_patch(approved, proposal.diff)):
                    await turn.aclose()  # nobody waits while a person thinks
                    approved, amended = proposal.diff, await self._approve(request, proposal)
                    if isinstance(amended, Violation):
                        return amended
                    if amended:  # which must pass the checks too
                        approved = await self._amend(request, proposal, amended)
                        continue
                landing, token = await self._land(request, proposal, turn)
                if landing.landed:
                    break
            if not landing.is_rival:
                outside_moves += 1
                await self._note_outside_move(landing, outside_moves)
        await self._mailbox.ask(Record(tuple(_report(lane, proposal, token, warning))))
        return None

    async def _note_outside_move(self, landing: host.Landing, count: int) -> None:
        if count > MAX_OUTSIDE_MOVES:
            raise Failed(
                f"Something keeps changing {some(landing.moved, 5)} during the merge. Stop it, or"
                " add those files to .gitignore; then retry the lane."
            )
        self._growths.update(landing.grown)
        if logs := [path for path in landing.grown if self._growths[path] == LOG_AFTER_GROWTHS]:
            text = f"{some(logs)} keeps growing, so checks are no longer run again for it."
            await self._mailbox.ask(Record((Notice(text),)))

    def _judge(self, request: Merge, proposal: host.Proposal) -> Violation | None:
        lane = request.lane
        if not request.on_users_word:
            if mishap := violations.git_mishap(proposal, self._warned[lane.id]):
                if not mishap.counts:
                    self._warned[lane.id].update(violations.git_doubts(proposal))
                return mishap
            if strays := violations.strays(lane, proposal):
                return strays
        return violations.conflicts(proposal)

    async def _check(
        self, request: Merge, proposal: host.Proposal, checks: list[str]
    ) -> Violation | None:
        lane = request.lane
        # A lane that changes nothing cannot break the job's check, but must still pass its own.
        for command in dict.fromkeys(c for c in checks if proposal.paths or c == lane.verify):
            await self._mailbox.tell(ShowStep(lane.id, f"checking: {command}"))
            output = await self._mailbox.ask(host.RunCheck(command, proposal.merged, request.setup))
            checked = Checked(lane.id, command, output.passed, output.text)
            await self._mailbox.ask(Record((checked,)))
            if not output.passed:
                return violations.failed_check(command, output)
        return None

    async def _approve(
        self, request: Merge, proposal: host.Proposal
    ) -> dict[str, bytes] | Violation:
        lane = request.lane.id
        try:
            return await self._permits.change_workspace(
                lane, request.key, proposal.diff, proposal.files
            )
        except Refused as refusal:
            advice = "Rework your changes, and attempt completion again."
            return Violation("denied", str(refusal), advice, counts=False)

    async def _amend(self, request: Merge, proposal: host.Proposal, files: dict[str, bytes]) -> str:
        """Returns the diff that is approved now: none, if the files have changed since."""
        lane, writes = request.lane.id, []
        await self._mailbox.ask(host.Rebase(lane))
        for sides in (sides for sides in proposal.files if sides.path in files):
            file = await self._mailbox.ask(host.ReadFile(lane, sides.path, True, False))
            writes.append(host.Write(sides.path, sides.after, files[sides.path], file.mode))
        write = host.WriteFiles(lane, f"{request.key}/amended", tuple(writes))
        if not await self._mailbox.ask(write):
            said = f"{some(files)} changed while you amended it, so your amendment was not made."
            await self._mailbox.ask(Record((Notice(said, lane),)))
            return ""
        await self._mailbox.ask(Record((Notice(f"You amended {some(files)}.", lane),)))
        return (await self._mailbox.ask(host.Propose(lane, False))).diff

    async def _land(
        self, request: Merge, proposal: host.Proposal, turn: contextlib.AsyncExitStack
    ) -> tuple[host.Landing, str]:
        lane, claim = request.lane.id, Claim(paths=proposal.paths)
        is_leased = bool(request.lane.write_set and request.lease)
        paths = () if is_leased else await self._lessor.try_acquire(lane, claim)
        if paths is None:
            await turn.aclose()  # the holder may need the turn in order to finish
            paths = await self._lessor.acquire(lane, claim)
        logs = tuple(path for path, count in self._growths.items() if count >= LOG_AFTER_GROWTHS)
        try:
            lease = (*request.lease, *paths)
            landing = await self._mailbox.ask(host.Land(lane, request.key, proposal, lease, logs))
            return landing, lease[-1].token
        finally:
            await self._lessor.release(paths)


def _report(lane: Lane, proposal: host.Proposal, token: str, warning: str) -> Iterator[Event]:
    """What was merged, and all that was not."""
    if proposal.paths:
        yield FilesChanged(lane.id, proposal.paths, proposal.diff, token)
    if warning:
        yield Notice(warning, lane.id)
    if proposal.dropped and lane.writes:
        yield Notice(f"Not merged, since Git ignores it: {some(proposal.dropped, 8)}.", lane.id)
    yield from (Notice(doubt, lane.id) for doubt in violations.git_doubts(proposal))
