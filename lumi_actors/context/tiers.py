"""How hard to shorten a conversation, and which results. No I/O happens here.

Every change breaks the provider's cached prefix, so a pass goes deep: the newest results stay as
they are, the next become excerpts, and all the older ones become stubs, which never change again.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from lumi_actors.context import excerpts
from lumi_actors.context.conversation import ConversationEntry, ResultBlock, size_of
from lumi_actors.context.markers import escaped, marker
from lumi_actors.substrate.fs.blobs import line_count


class Tier(NamedTuple):
    name: str
    pressure: float  # from which it applies, as a share of the allowance
    recent: int  # messages that stay as they are
    least_lines: int  # of a result that is worth an excerpt
    most_lines: int  # of an excerpt


TIERS = (
    Tier("micro", 0.55, 8, 200, 120),
    Tier("ast_prune", 0.68, 6, 160, 100),
    Tier("zero_loss_ledger", 0.78, 4, 120, 80),
    Tier("emergency", 0.86, 2, 80, 60),
)
EMERGENCY = TIERS[-1]
STUB = len(TIERS) + 1  # a block's level is 0, a tier's number, or this

_CHARACTERS_PER_SOURCE_LINE = 40
_FIRST_SAVING = 0.10
_FURTHER_SAVING = 0.05
_LEAST_SAVING_BYTES = 200


class Shortening(NamedTuple):
    block: ResultBlock
    level: int
    text: str
    saving: int


def tier_at(pressure: float) -> Tier | None:
    return next((tier for tier in reversed(TIERS) if pressure >= tier.pressure), None)


def shortenable(entries: Sequence[ConversationEntry], recent: int) -> list[ResultBlock]:
    """Oldest first. With any recent messages at all, the whole of the last turn is among them."""
    found = []
    later = 0
    is_last = bool(recent)
    for entry in reversed(entries):
        for block in reversed(entry.blocks):
            is_free = later >= recent and not (is_last or entry.was_answered) and block.level < STUB
            if is_free and block.call.name in excerpts.SHORTENABLE:
                found.append(block)
            later += 1
        later += 1
        is_last = is_last and not entry.is_turn
    return found[::-1]


def planned(
    blocks: Sequence[ResultBlock], scope: str, tier: Tier, room: float
) -> Iterator[Shortening]:
    """`room` is how many bytes the blocks may take, beyond what their stubs would."""
    for block in reversed(blocks):
        stub = changed(block, scope, STUB)
        chosen = stub
        if room > 0:
            excerpt = changed(block, scope, TIERS.index(tier) + 1)
            room -= (stub.saving if stub else 0) - (excerpt.saving if excerpt else 0)
            if room >= 0:
                chosen = excerpt
        if chosen:
            yield chosen


def changed(block: ResultBlock, scope: str, level: int) -> Shortening | None:
    """Always from the source, and only if it saves enough."""
    if level <= block.level or not (level == STUB or _is_long(block.source, TIERS[level - 1])):
        return None
    text, size = _projected(block, scope, level)
    saving = block.size - size
    share = _FURTHER_SAVING if block.level else _FIRST_SAVING
    is_worth_it = saving >= max(_LEAST_SAVING_BYTES, block.size * share)
    return Shortening(block, level, text, saving) if is_worth_it else None


def _is_long(source: str, tier: Tier) -> bool:
    return max(line_count(source), len(source) / _CHARACTERS_PER_SOURCE_LINE) >= tier.least_lines


@lru_cache(maxsize=2048)  # a pass is planned on many turns before it is worth making
def _projected(block: ResultBlock, scope: str, level: int) -> tuple[str, int]:
    if level == STUB:
        body = excerpts.stub(block.call, block.source)
    else:
        body = excerpts.excerpt(block.call, block.source, TIERS[level - 1].most_lines)
    text = f"{marker(block.ref, scope, block.source)}\n{escaped(body)}"
    return text, size_of(replace(block.message, text=text))
