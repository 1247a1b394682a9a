"""From the pieces of a merged outline back to whole lines."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from lumi_actors.merge.line_merge import Outcome, Region
from lumi_actors.merge.lines import Versions, concatenated

_BY_SEVERITY: tuple[Outcome, ...] = ("clean", "safe", "checked", "collision")


class Piece(NamedTuple):
    """Any stretch of the file. In order, the pieces spell each of its versions."""

    outcome: Outcome  # "clean" if it has nothing of the lane's but layout
    versions: Versions[bytes]
    merged: bytes
    what: str = ""
    is_landed_edit: bool = False  # the current version did more here than add whole items

    @classmethod
    def unchanged(cls, text: bytes) -> "Piece":
        return cls("clean", Versions(text, text, text), text)

    @property
    def texts(self) -> tuple[bytes, ...]:
        return (self.versions.base, self.versions.current, self.versions.wanted, self.merged)

    @property
    def is_unchanged(self) -> bool:
        return all(text == self.merged for text in self.texts)


def regions_of(pieces: Sequence[Piece]) -> list[Region]:
    lines = [_combined(group) for group in _whole_lines(list(_cut_at_newlines(pieces)))]
    regions = []
    for _, run in groupby(lines, key=lambda piece: _region(piece).keeps_changes_apart):
        regions += [_region(piece) for piece in _with_neighbours_considered(list(run))]
    return regions


def _region(lines: Piece) -> Region:
    versions = lines.versions.map(_newline_last)
    if lines.outcome == "collision":
        return Region.collision(versions, lines.what)
    return Region(lines.outcome, versions, _newline_last(lines.merged), lines.what)


def _newline_last(text: bytes) -> bytes:
    return text[1:] + b"\n" if text else b""


def _cut_at_newlines(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """So that a change shares its group with no more than its own lines."""
    for is_unchanged, group in groupby(pieces, key=lambda piece: piece.is_unchanged):
        if not is_unchanged:
            yield from group
            continue
        text = b"".join(piece.merged for piece in group)
        first = max(text.find(b"\n"), 0)
        last = max(text.rfind(b"\n"), 0)
        for part in (text[:first], text[first:last], text[last:]):
            if part:
                yield Piece.unchanged(part)


def _whole_lines(pieces: list[Piece]) -> list[list[Piece]]:
    """Groups that begin where a line does in every version."""
    groups: list[list[Piece]] = [[]]
    at_line_start = [True] * 4
    for piece in reversed(pieces):
        groups[-1].append(piece)
        for version, text in enumerate(piece.texts):
            if text:
                at_line_start[version] = text.startswith(b"\n")
        if all(at_line_start):
            groups.append([])
    return [group[::-1] for group in reversed(groups) if group]


def _combined(pieces: list[Piece]) -> Piece:
    outcome = max((piece.outcome for piece in pieces), key=_BY_SEVERITY.index)
    descriptions = (piece.what for piece in pieces if piece.outcome == outcome and piece.what)
    return Piece(
        outcome=outcome,
        versions=concatenated([piece.versions for piece in pieces]),
        merged=b"".join(piece.merged for piece in pieces),
        what=next(descriptions, ""),
        is_landed_edit=any(piece.is_landed_edit for piece in pieces),
    )


def _with_neighbours_considered(run: list[Piece]) -> list[Piece]:
    """An addition is safe next to other additions. Next to an edit, something must vouch for it."""
    meets_edit = any(piece.is_landed_edit for piece in run)
    is_vouched_for = any(piece.outcome in ("checked", "collision") for piece in run)
    if not meets_edit or is_vouched_for:
        return run
    return [each._replace(outcome="checked") if each.outcome == "safe" else each for each in run]
