"""Merging two changes to the text of one file."""

from typing import NamedTuple

from lumi_actors.merge.draft import Draft
from lumi_actors.merge.file_kinds import why_not_handwritten, why_not_text
from lumi_actors.merge.line_merge import merge_lines
from lumi_actors.merge.lines import Framing, Versions
from lumi_actors.messages.merging import Collision, Join


class MergedText(NamedTuple):
    data: bytes  # never has conflict markers
    joins: tuple[Join, ...]
    collisions: tuple[Collision, ...]  # in order, and none overlaps another


class Unmergeable(Exception):
    """The file cannot be merged hunk by hunk."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason  # for the model, such as "it is binary"


def merge_text(
    path: str, base: bytes, current: bytes, wanted: bytes, *, allow_checked: bool
) -> MergedText:
    """Makes the lane's change, from `base` to `wanted`, in `current`."""
    if current in (base, wanted):
        return MergedText(wanted, (), ())
    if wanted == base:
        return MergedText(current, (), ())
    not_text = why_not_text(base) or why_not_text(current) or why_not_text(wanted)
    if not_text:
        raise Unmergeable(not_text)
    framing = Framing.of(base, current, wanted)
    texts = Versions(framing.remove(base), framing.remove(current), framing.remove(wanted))
    draft = Draft.of(path, merge_lines(texts))
    not_handwritten = why_not_handwritten(path, current) or why_not_handwritten(path, wanted)
    if draft.collisions and not_handwritten:
        raise Unmergeable(not_handwritten)
    return MergedText(framing.restore(draft.text), tuple(draft.joins), tuple(draft.collisions))
