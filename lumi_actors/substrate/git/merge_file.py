"""Running Git's three-way merge of lines, and telling its conflicts from its failures."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from lumi_actors.messages.errors import Failed
from lumi_actors.messages.text import one_line, readable
from lumi_actors.substrate.git.isolated import try_git

_MOST_CONFLICTS = 127  # Git's status is their number, up to this; any other is a failure


class MergedLines(NamedTuple):
    text: bytes  # with diff3 markers
    has_conflicts: bool


def merge_file(base: bytes, current: bytes, wanted: bytes) -> MergedLines:
    """None of them may be binary."""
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
    has_conflicts = 0 < done.returncode <= _MOST_CONFLICTS and b"<<<<<<<" in done.stdout
    if done.returncode and not has_conflicts:
        detail = one_line(readable(done.stderr), 300) or f"status {done.returncode}"
        raise Failed(f"Git could not merge a file: {detail}")
    return MergedLines(done.stdout, has_conflicts)
