"""The merge gate: the only way from a lane's view into the workspace.

A proposal must lie inside the write set, merge, keep to the architecture rules, pass its checks
and be approved; then it lands under a lease. A lane's own check and a person's approval hold up
nobody. The job's check, and any check that must be repeated because the workspace has moved, go
through a queue, since each lane that lands would spoil the others' run of it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lumi_actors.governance import violations
from lumi_actors.governance.lessor import Lessor
from lumi_actors.governance.merge_queue import Entry, MergeQueue
from lumi_actors.governance.merge_review import review
from lumi_actors.governance.permits import Permits
from lumi_actors.messages import host
from lumi_actors.messages.architecture import Architecture
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed, Refused
from lumi_actors.messages.events import Checked, Event, FilesChanged, Notice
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
        self._mailbox, self._permits, self._lessor, self._rules = mailbox, permits, lessor, rules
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
        lane, is_repeat, outside_moves = request.lane, False, 0
        approved: str | None = None  # the diff that the person has agreed to
        own = tuple(check for check in request.checks if check == lane.verify)
        while True:
            is_trusted = request.on_users_word or self._permits.edits_are_approved
            is_checked_alone = bool(own if is_trusted else request.checks)
            proposal = await self._mailbox.ask(host.Propose(lane.id, is_checked_alone))
            if violation := self._judge(request, proposal):
                return violation
            violation, warning = await review(self._mailbox, self._rules, request, proposal)
            is_approved = approved is not None and host.same_patch(approved, proposal.diff)
            must_ask = not (is_trusted or is_approved)
            # A lane that changes nothing cannot break the job's check, but must pass its own.
            alone = () if is_repeat and proposal.paths else own
            alone = request.checks if proposal.paths and must_ask else alone
            if violation := violation or await self._check(request, proposal, alone):
                return violation
            if proposal.paths and must_ask:
                approved, amended = proposal.diff, await self._approve(request, proposal)
                if isinstance(amended, Violation):
                    return amended
                if amended:  # which must pass the checks too
                    approved = await self._amend(request, proposal, amended)
                    continue
            outcome = await self._enter(request, proposal, alone) if proposal.paths else ""
            if isinstance(outcome, Violation):
                return outcome
            if isinstance(outcome, str):
                await self._mailbox.ask(Record(tuple(_report(lane, proposal, outcome, warning))))
                return None
            is_repeat, outside_moves = True, outside_moves + (not outcome.is_rival)
            if not outcome.is_rival:
                await self._note_outside_move(outcome, outside_moves)

    async def _enter(
        self, request: Merge, proposal: host.Proposal, passed: Sequence[str]
    ) -> str | host.Landing | Violation:
        """Returns the token under which it has landed, or why it has not."""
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
            entry.has_landed = isinstance(outcome, str)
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
    ) -> str | host.Landing:
        lane = request.lane.id
        logs = tuple(path for path, count in self._growths.items() if count >= LOG_AFTER_GROWTHS)
        try:
            lease = (*request.lease, *paths)
            landing = await self._mailbox.ask(host.Land(lane, request.key, proposal, lease, logs))
            return lease[-1].token if landing.landed else landing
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
