"""The two things that an evaluation can come to."""

from dataclasses import dataclass

from lumi_actors.messages.governance import Merge, Violation
from lumi_actors.messages.landing import Proposal
from lumi_actors.messages.merging import MergeReview


@dataclass(frozen=True)
class Candidate:
    """Changes that have passed the gate and have not landed. It holds until the target moves."""

    request: Merge
    proposal: Proposal
    review: MergeReview


@dataclass(frozen=True)
class Rejection:
    """A violation, and how the lane's base is to be moved so that it can repair that."""

    violation: Violation
    contested: tuple[str, ...] = ()  # the files on which it needs a turn
    allow_checked: bool = True  # joins
    after_failed_check: bool = False
