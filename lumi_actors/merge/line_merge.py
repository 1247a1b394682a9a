"""Git's three-way merge of lines."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from lumi_actors.merge.lines import Versions, split_lines
from lumi_actors.messages.errors import Failed
from lumi_actors.messages.text import one_line, readable
from lumi_actors.substrate.git.isolated import try_git

_MOST_CONFLICTS = 127  # Git's status is their number, up to this; any other is a failure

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

    output = _merge_file(numbered(texts.base), numbered(texts.current), numbered(texts.wanted))
    return _read_regions(output, list(numbers))


def _merge_file(base: bytes, current: bytes, wanted: bytes) -> bytes:
    files = {"current": current, "base": base, "wanted": wanted}
    try:
        with tempfile.TemporaryDirectory(prefix="lumi-merge-") as name:
            folder = Path(name)
            for label, data in files.items():
                (folder / label).write_bytes(data)
            # With GIT_DIR set, Git does not look for a repository above the folder.
            done = try_git("merge-file", "--stdout", "--diff3", *files, cwd=folder, GIT_DIR=".")
    except OSError as error:
        raise Failed(f"Git could not merge a file: {error}") from error
    has_conflicts = 0 < done.returncode <= _MOST_CONFLICTS and b"<" in done.stdout
    if done.returncode and not has_conflicts:
        detail = one_line(readable(done.stderr), 300) or f"status {done.returncode}"
        raise Failed(f"Git could not merge a file: {detail}")
    return done.stdout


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
