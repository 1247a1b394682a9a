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
    return matching(_identities(old), _identities(new))


def _identities(slots: Sequence[Slot]) -> list[object]:
    """A slot whose name does not single it out is like no other."""
    counts = Counter(slot.item.traits.name for slot in slots)

    def identity(slot: Slot) -> object:
        name = slot.item.traits.name
        return (slot.item.kind, name) if name and counts[name] == 1 else slot

    return [identity(slot) for slot in slots]


def _similar(old: Sequence[Slot], new: Sequence[Slot]) -> dict[int, int]:
    """The pairs that keep the most of their words are made first."""
    if len(old) * len(new) > MAX_COMPARISONS:
        return {}
    if len(old) == len(new) == 1 and old[0].item.kind == new[0].item.kind:
        return {0: 0}
    new_words = [words_of(slot.body) for slot in new]
    candidates = []
    for i, slot in enumerate(old):
        words = words_of(slot.body)
        is_only_list = _is_only_list(slot, new)
        for j, other in enumerate(new):
            if slot.item.kind != other.item.kind:
                continue
            similarity = _similarity(words, new_words[j])
            name = slot.item.traits.name
            has_same_name = name is not None and name == other.item.traits.name
            if similarity >= MIN_SIMILARITY or has_same_name or is_only_list:
                lost_words = (words - new_words[j]).total()
                candidates.append((lost_words, -similarity, i, j))
    pairs: dict[int, int] = {}
    for _, _, i, j in sorted(candidates):
        keeps_order = all((i - k) * (j - pairs[k]) > 0 for k in pairs)
        if keeps_order:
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
