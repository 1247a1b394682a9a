"""Git's three-way merge of lines."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from lumi_actors.merge.lines import Versions, split_lines
from lumi_actors.substrate.git.merge_file import merge_file

Outcome = Literal["clean", "safe", "checked", "collision"]


class Region(NamedTuple):
    """Whole lines of a file, and what merging made of them."""

    outcome: Outcome
    versions: Versions[bytes]
    merged: bytes  # at a collision, the current version
    what: str = ""  # what was joined, or why it could not be

    @property
    def keeps_changes_apart(self) -> bool:
        """Whether nobody changed it, and it is more than blank lines."""
        texts = self.versions
        is_unchanged = texts.base == texts.current == texts.wanted == self.merged
        return is_unchanged and bool(self.merged.strip())

    @classmethod
    def clean(cls, text: bytes) -> "Region":
        return cls("clean", Versions(text, text, text), text)

    @classmethod
    def collision(cls, versions: Versions[bytes], reason: str = "") -> "Region":
        return cls("collision", versions, versions.current, reason)


def has_collisions(regions: Iterable[Region]) -> bool:
    return any(region.outcome == "collision" for region in regions)


def merge_lines(texts: Versions[bytes]) -> list[Region]:
    """Each text must be empty or end with a newline."""
    # Git sees a number for each line, so no line of the file can pass for a conflict marker.
    numbers: dict[bytes, int] = {}

    def numbered(text: bytes) -> bytes:
        return b"".join(
            b"%d\n" % numbers.setdefault(line, len(numbers)) for line in split_lines(text)
        )

    merged = merge_file(numbered(texts.base), numbered(texts.current), numbered(texts.wanted))
    return _read_regions(merged.text, list(numbers))


def _read_regions(output: bytes, lines: list[bytes]) -> list[Region]:
    # Four markers to a conflict cut the output into: clean, current, base, wanted, clean, ...
    sections: list[list[bytes]] = [[]]
    for row in output.splitlines():
        if row.isdigit():
            sections[-1].append(lines[int(row)])
        else:
            sections.append([])
    texts = [b"".join(section) for section in sections]
    regions = [Region.clean(texts[0])]
    for index in range(1, len(texts), 4):
        current, base, wanted, after = texts[index : index + 4]
        if current == wanted:
            regions.append(Region.clean(current))
        else:
            regions.append(Region.collision(Versions(base, current, wanted)))
        regions.append(Region.clean(after))
    return regions
