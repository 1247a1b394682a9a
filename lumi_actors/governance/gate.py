"""The merge gate: the only way from a lane's view into the workspace.

A proposal must lie inside the write set, merge, keep to the architecture rules, pass its checks
and be approved; then it lands under a lease. A lane's own check and a person's approval hold up
nobody. The job's check, and any check that must be repeated because the workspace has moved, go
through a queue, since each lane that lands would spoil the others' run of it.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lumi_actors.governance import violations
from lumi_actors.governance.lessor import Lessor
from lumi_actors.governance.merge_queue import Entry, MergeQueue
from lumi_actors.governance.merge_review import Reviewer
from lumi_actors.governance.permits import Permits
from lumi_actors.messages import host
from lumi_actors.messages.architecture import Architecture
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.events import Checked, FilesChanged, Notice
from lumi_actors.messages.governance import Lease, Merge, Violation
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.terminal import ShowStep
from lumi_actors.messages.text import some
from lumi_actors.runtime.mailbox import Mailbox

MAX_OUTSIDE_MOVES = 10  # how often something other than LUMI may send a merge round again
LOG_AFTER_GROWTHS = 3  # a file that grows during this many checks is taken for a log
_AGAIN = host.Landing(False, is_rival=True)


class Gate:
    def __init__(
        self, mailbox: Mailbox, permits: Permits, lessor: Lessor, rules: Architecture
    ) -> None:
        self._mailbox, self._permits, self._lessor = mailbox, permits, lessor
        self._reviewer = Reviewer(mailbox, rules)
        self._queues = defaultdict[str, MergeQueue](lambda: MergeQueue(mailbox, lessor))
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
        lane, is_repeat, outside_moves = request.lane, False, itertools.count(1)
        approved: str | None = None  # the diff that the person has agreed to
        own = tuple(check for check in request.checks if check == lane.verify)
        while True:
            is_trusted = request.on_users_word or self._permits.edits_are_approved
            is_checked_alone = bool(own if is_trusted else request.checks)
            proposal = await self._mailbox.ask(host.Propose(lane.id, is_checked_alone))
            if violation := await self._judge(request, proposal):
                return violation
            if not proposal.paths:  # it cannot break the job's check, but must pass its own
                if not (violation := await self._check(request, proposal, own)):
                    await self._mailbox.ask(Record(tuple(_left_out(lane, proposal))))
                return violation
            is_approved = approved is not None and host.same_patch(approved, proposal.diff)
            must_ask = not (is_trusted or is_approved)
            alone = request.checks if must_ask else () if is_repeat else own
            if violation := await self._check(request, proposal, alone):
                return violation
            if must_ask:
                approved, amended = proposal.diff, await self._approve(request, proposal)
                if isinstance(amended, Violation):
                    return amended
                if amended:  # which must pass the checks too
                    approved = await self._amend(request, proposal, amended)
                    continue
            landing = await self._enter(request, proposal, alone)
            if isinstance(landing, Violation):
                return landing
            if landing.landed:
                return None
            is_repeat = True
            if not landing.is_rival:
                await self._note_outside_move(landing, next(outside_moves))

    async def _enter(
        self, request: Merge, proposal: host.Proposal, passed: Sequence[str]
    ) -> host.Landing | Violation:
        entry = Entry(request, proposal, passed)
        lane, claim = request.lane, entry.claim
        is_leased = not claim.paths
        if passed == request.checks:
            paths = () if is_leased else await self._lessor.acquire(lane.id, claim)
            return await self._land(request, proposal, paths)
        if not is_leased and await self._lessor.blocked({lane.id: claim}):
            # Outside the queue, which the holder may need in order to finish.
            await self._lessor.release(await self._lessor.acquire(lane.id, claim))
            return _AGAIN
        await self._mailbox.tell(ShowStep(lane.id, "waiting to be checked"))
        shared = request.check or ("{}" if lane.file else request.checks[0])
        async with self._queues[shared].turn(entry) as verdict:
            if not isinstance(verdict, host.Proposal):
                return verdict or _AGAIN
            leased = () if is_leased else await self._lessor.try_acquire(lane.id, claim)
            outcome = _AGAIN if leased is None else await self._land(request, verdict, leased)
            entry.has_landed = isinstance(outcome, host.Landing) and outcome.landed
            return outcome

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

    async def _judge(self, request: Merge, proposal: host.Proposal) -> Violation | None:
        lane = request.lane
        if not request.on_users_word:
            if mishap := violations.git_mishap(proposal, self._warned[lane.id]):
                if not mishap.counts:
                    self._warned[lane.id].update(violations.git_doubts(proposal))
                return mishap
            if strays := violations.strays(lane, proposal):
                return strays
        if conflicts := violations.conflicts(proposal):
            return conflicts
        return (await self._reviewer.review(request, proposal)).violation

    async def _check(
        self, request: Merge, proposal: host.Proposal, checks: Sequence[str]
    ) -> Violation | None:
        lane = request.lane
        for command in checks:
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

    async def _amend(
        self, request: Merge, proposal: host.Proposal, files: dict[str, bytes]
    ) -> str | None:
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
            return None
        await self._mailbox.ask(Record((Notice(f"You amended {some(files)}.", lane),)))
        return (await self._mailbox.ask(host.Propose(lane, False))).diff

    async def _land(
        self, request: Merge, proposal: host.Proposal, paths: Lease
    ) -> host.Landing | Violation:
        lane, lease = request.lane, (*request.lease, *paths)
        logs = tuple(path for path, count in self._growths.items() if count >= LOG_AFTER_GROWTHS)
        land = host.Land(lane.id, request.key, proposal, lease, logs)
        try:
            async with self._reviewer.last_look(request, proposal) as (violation, warning):
                if violation:
                    return violation
                landing = await self._mailbox.ask(land)
        finally:
            await self._lessor.release(paths)
        if landing.landed:
            changed = FilesChanged(lane.id, proposal.paths, proposal.diff, lease[-1].token)
            warnings = [Notice(warning, lane.id)] if warning else []
            await self._mailbox.ask(Record((changed, *warnings, *_left_out(lane, proposal))))
        return landing


def _left_out(lane: Lane, proposal: host.Proposal) -> Iterator[Notice]:
    if proposal.dropped and lane.writes:
        yield Notice(f"Not merged, since Git ignores it: {some(proposal.dropped, 8)}.", lane.id)
    yield from (Notice(doubt, lane.id) for doubt in violations.git_doubts(proposal))
