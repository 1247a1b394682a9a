"""Joining an edit to lines that the other side moved into a block, or out of one."""

from collections import Counter
from typing import NamedTuple

from lumi_actors.merge.diffing import matching
from lumi_actors.merge.line_merge import Region, has_collisions, merge_lines
from lumi_actors.merge.lines import Versions, split_lines

_LONG_STRING_QUOTES = (b'"""', b"'''", b"`")  # indenting their lines would change the string


class _Shift(NamedTuple):
    """Lines that began with `old` now begin with `new`."""

    old: bytes
    new: bytes

    def apply(self, text: bytes) -> bytes | None:
        lines = split_lines(text)
        if not all(line.isspace() or line.startswith(self.old) for line in lines):
            return None
        return b"".join(
            line if line.isspace() else self.new + line.removeprefix(self.old) for line in lines
        )


def join_across_indentation(region: Region) -> Region:
    """A collision becomes a checked join if the lines merge once they are indented alike."""
    if region.outcome != "collision" or region.what:
        return region
    aligned = _indented_alike(region.versions)
    if aligned is None:
        return region
    parts = merge_lines(aligned)
    if has_collisions(parts):
        return region
    merged = b"".join(part.merged for part in parts)
    return Region("checked", region.versions, merged, "lines that one side indented anew")


def _indented_alike(texts: Versions[bytes]) -> Versions[bytes] | None:
    landed_shift = _shift_between(texts.base, texts.current)
    own_shift = _shift_between(texts.base, texts.wanted)
    shift = landed_shift or own_shift
    if shift is None or (landed_shift and own_shift):
        return None
    unshifted = texts.wanted if landed_shift else texts.current
    if any(quotes in unshifted for quotes in _LONG_STRING_QUOTES):
        return None
    base = shift.apply(texts.base)
    shifted = shift.apply(unshifted)
    if not base or not shifted:
        return None
    if landed_shift:
        return Versions(base, texts.current, shifted)
    return Versions(base, shifted, texts.wanted)


def _shift_between(base: bytes, side: bytes) -> _Shift | None:
    """The one that most lines of the base underwent, if there is one."""
    old = [line for line in split_lines(base) if not line.isspace()]
    new = [line for line in split_lines(side) if not line.isspace()]
    pairs = matching([line.lstrip() for line in old], [line.lstrip() for line in new])
    shifts = Counter(_shift_of(old[i], new[j]) for i, j in pairs.items())
    for shift, count in shifts.items():
        if shift.old != shift.new and 2 * count > len(old):
            return shift
    return None


def _shift_of(old: bytes, new: bytes) -> _Shift:
    """The two lines differ in their indentation alone."""
    shared = min(len(old), len(new))
    return _Shift(old[: len(old) - shared], new[: len(new) - shared])
