"""Which slots of a changed list are versions of which slots of the base."""

import re
from collections import Counter
from collections.abc import Sequence

from lumi_actors.merge.diffing import Hunk, gaps, matching
from lumi_actors.merge.joining.slots import Slot

MAX_COMPARISONS = 2_500
MIN_SIMILARITY = 0.5
_WORD = re.compile(rb"\w+")


def align(base: Sequence[Slot], side: Sequence[Slot]) -> dict[int, int]:
    """The index in `side` of each slot of `base` that stayed, changed or not."""
    whole = Hunk(0, len(base), 0, len(side))
    pairs = matching([slot.body for slot in base], [slot.body for slot in side])
    for find_pairs in (_same_name, _similar):
        for gap in gaps(pairs, whole):
            old = base[gap.old_start : gap.old_end]
            new = side[gap.new_start : gap.new_end]
            if old and new:
                found = find_pairs(old, new)
                pairs |= {gap.old_start + i: gap.new_start + j for i, j in found.items()}
        pairs = dict(sorted(pairs.items()))
    return pairs


def words_of(text: bytes) -> Counter[bytes]:
    return Counter(_WORD.findall(text))


def _same_name(old: Sequence[Slot], new: Sequence[Slot]) -> dict[int, int]:
    return matching([_identity(slot) for slot in old], [_identity(slot) for slot in new])


def _identity(slot: Slot) -> object:
    """A slot with no name is like no other."""
    name = slot.item.traits.name
    return (slot.item.kind, name) if name else slot


def _similar(old: Sequence[Slot], new: Sequence[Slot]) -> dict[int, int]:
    if len(old) * len(new) > MAX_COMPARISONS:
        return {}
    kinds = [slot.item.kind for slot in old]
    if len(old) == 1 and kinds == [slot.item.kind for slot in new]:
        return {0: 0}
    new_words = [words_of(slot.body) for slot in new]
    candidates = []
    for i, slot in enumerate(old):
        words = words_of(slot.body)
        for j, other in enumerate(new):
            if slot.item.kind == other.item.kind:
                candidates.append((_similarity(words, new_words[j]), i, j))
    pairs: dict[int, int] = {}
    for similarity, i, j in sorted(candidates, key=lambda each: -each[0]):
        keeps_order = all((i - k) * (j - pairs[k]) > 0 for k in pairs)
        if keeps_order and (similarity >= MIN_SIMILARITY or _is_only_list(old[i], new)):
            pairs[i] = j
    return pairs


def _is_only_list(slot: Slot, others: Sequence[Slot]) -> bool:
    """A function's parameters stay its parameters, however much they change."""
    is_nameless_list = slot.item.shape is not None and slot.item.traits.name is None
    kinds = [other.item.kind for other in others]
    return is_nameless_list and kinds.count(slot.item.kind) == 1


def _similarity(one: Counter[bytes], other: Counter[bytes]) -> float:
    total = one.total() + other.total()
    return 2 * (one & other).total() / total if total else 1.0
