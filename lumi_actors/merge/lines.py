"""A file as lines. As in Git, only a line feed ends one."""

import io
from codecs import BOM_UTF8
from dataclasses import dataclass
from typing import Generic, NamedTuple, Self, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Versions(Generic[T]):
    """One thing as it was, as it is now, and as the lane wants it."""

    base: T
    current: T
    wanted: T


def split_lines(data: bytes) -> list[bytes]:
    return io.BytesIO(data).readlines()


def line_ending(data: bytes) -> bytes:
    """The one that most lines have."""
    return b"\r\n" if 2 * data.count(b"\r\n") > data.count(b"\n") else b"\n"


def lacks_final_newline(data: bytes) -> bool:
    return bool(data) and not data.endswith(b"\n")


def changed_one(base: T, current: T, wanted: T) -> T:
    """The version that differs from the base; `current` if both do."""
    return wanted if current == base else current


class Framing(NamedTuple):
    """The marks at a file's two ends. They merge on their own, so that all lines look alike."""

    has_bom: bool
    lacks_newline: bool
    newline: bytes

    @classmethod
    def of(cls, base: bytes, current: bytes, wanted: bytes) -> Self:
        texts = (base, current, wanted)
        boms = [text.startswith(BOM_UTF8) for text in texts]
        open_ends = [lacks_final_newline(text.removeprefix(BOM_UTF8)) for text in texts]
        newline = line_ending(current if b"\n" in current else wanted)
        return cls(changed_one(*boms), changed_one(*open_ends), newline)

    def remove(self, data: bytes) -> bytes:
        text = data.removeprefix(BOM_UTF8)
        return text + self.newline if lacks_final_newline(text) else text

    def restore(self, text: bytes) -> bytes:
        if self.lacks_newline:
            ending = self.newline if text.endswith(self.newline) else b"\n"
            shorter = text.removesuffix(ending)
            if lacks_final_newline(shorter):  # else the last line is empty, and would vanish
                text = shorter
        return BOM_UTF8 + text if self.has_bom else text
