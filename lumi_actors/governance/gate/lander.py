"""Writing a candidate to its target, under a lease."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Literal

from lumi_actors.governance.gate.architecture import ArchitectureReviewer
from lumi_actors.governance.gate.candidate import Candidate, Rejection
from lumi_actors.governance.gate.queue import QueuePlace
from lumi_actors.governance.leases.manager import LeaseManager
from lumi_actors.messages.coordinator import Record
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.events import Event, FilesChanged, Notice
from lumi_actors.messages.governance import Claim, Lease, Merge
from lumi_actors.messages.landing import Land, Landing
from lumi_actors.messages.patterns import outside
from lumi_actors.messages.text import some
from lumi_actors.runtime.mailbox import Mailbox

MAX_OUTSIDE_MOVES = 10  # how often something other than LUMI may send a merge round again
LOG_AFTER_GROWTHS = 3  # a file that grows during this many checks is taken for a log


class Lander:
    def __init__(
        self, mailbox: Mailbox, lease_manager: LeaseManager, reviewer: ArchitectureReviewer
    ) -> None:
        self._mailbox = mailbox
        self._lease_manager = lease_manager
        self._reviewer = reviewer
        self._growths = Counter[str]()  # by path
        self._outside_moves = Counter[str]()  # by merge

    async def wait_until_free(self, request: Merge, paths: Collection[str]) -> None:
        """Outside any queue, which the holder of a lease may need in order to finish."""
        lane = request.lane.id
        claim = _claim(request, paths)
        if claim.paths and await self._lease_manager.blocked({lane: claim}):
            lease = await self._lease_manager.acquire(lane, claim)
            await self._lease_manager.release(lease)

    async def land(
        self, candidate: Candidate, place: QueuePlace
    ) -> Literal["landed", "outdated"] | Rejection:
        """It is outdated if the target has moved, or its files are leased, since it passed."""
        request = candidate.request
        claim = _claim(request, candidate.proposal.paths)
        lease: Lease | None = ()  # nothing more, if the lane holds all of the paths already
        if claim.paths:
            lease = await self._lease_manager.try_acquire(request.lane.id, claim)
        if lease is None:
            return "outdated"
        try:
            last_look = self._reviewer.last_look(request, candidate.proposal)
            async with place.turn_to_write(), last_look as review:
                if review.violation:
                    return Rejection(review.violation, allow_checked=False)
                landing = await self._mailbox.ask(self._land_request(candidate, lease))
            if landing.landed:  # at once, so that the journal has the lanes in their order
                texts = filter(None, (review.warning, *landing.notes))
                warnings = [Notice(text, request.lane.id) for text in texts]
                await self._mailbox.ask(Record((*landing_events(landing.landed), *warnings)))
        finally:
            await self._lease_manager.release(lease)
        if not (landing.landed or landing.is_rival):
            await self._note_outside_move(request, landing)
        return "landed" if landing.landed else "outdated"

    def _land_request(self, candidate: Candidate, lease: Lease) -> Land:
        request = candidate.request
        logs = (path for path, count in self._growths.items() if count >= LOG_AFTER_GROWTHS)
        return Land(
            lane=request.lane.id,
            key=request.key,
            proposal=candidate.proposal,
            lease=(*request.lease, *lease),
            weakened=candidate.review.weakened,
            task=request.lane.headline,
            summary=request.summary,
            overlook=tuple(logs),
        )

    async def _note_outside_move(self, request: Merge, landing: Landing) -> None:
        self._outside_moves[request.key] += 1
        if self._outside_moves[request.key] > MAX_OUTSIDE_MOVES:
            del self._outside_moves[request.key]
            raise Failed(
                f"Something keeps changing {some(landing.moved, 5)} during the merge. Stop it, or"
                " add those files to .gitignore; then retry the lane."
            )
        self._growths.update(landing.grown)
        logs = [path for path in landing.grown if self._growths[path] == LOG_AFTER_GROWTHS]
        if logs:
            text = f"{some(logs)} keeps growing, so checks are no longer run again for it."
            await self._mailbox.ask(Record((Notice(text),)))


def landing_events(landed: FilesChanged) -> Iterator[Event]:
    if not landed.paths:
        return
    yield landed
    if landed.weakened:
        what = some([str(each) for each in landed.weakened], 8)
        yield Notice(f"This lane weakens the check: it {what}.", landed.lane)


def _claim(request: Merge, paths: Collection[str]) -> Claim:
    """What the lane has yet to lease."""
    write_set = request.lane.write_set if request.lease else ()
    return Claim(paths=tuple(outside(write_set, paths) if write_set else paths))
