"""Which texts the model could have read in a file that is not protected.

Only what is older than the task counts, since its commands can copy a secret.
"""

import os
import subprocess
from collections.abc import Callable, Collection

from lumi_actors.host_bridge.views.search import MAX_SECONDS, ripgrep_program
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.messages.text import readable
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.substrate.fs.survey import user_git
from lumi_actors.substrate.git.isolated import names

MAX_EDITED_FILES = 1000


def found_in_open_files(texts: Collection[str], spec: RunSpec, rules: IgnoreRules) -> set[str]:
    found = _on_disk(texts, spec, rules)
    rest = [text for text in texts if text not in found]
    return found | _committed(rest, spec, rules) if rest else found


def _on_disk(texts: Collection[str], spec: RunSpec, rules: IgnoreRules) -> set[str]:
    def is_open(path: str) -> bool:
        try:
            is_old = os.stat(spec.places.workspace / path).st_ctime < spec.began
        except OSError:
            return False
        return is_old and not rules.hide(path)

    options = ["--no-config", "--no-require-git", "--hidden", "--glob=!.git", "--no-messages"]
    options += ["--fixed-strings", "--file=-", "--null", "--with-filename", "--no-line-number"]
    try:
        done = subprocess.run(
            [ripgrep_program(), *options, "--max-filesize=1M", "."],
            cwd=spec.places.workspace,
            input=_as_patterns(texts),
            capture_output=True,
            timeout=MAX_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return set()
    return _among_hits(texts, done.stdout, is_open)


def _committed(texts: Collection[str], spec: RunSpec, rules: IgnoreRules) -> set[str]:
    """In the files that have been edited since the last commit before the task."""
    workspace = spec.places.workspace
    before = f"--before=@{int(spec.began) - 1}"  # Git keeps whole seconds
    commit = user_git(workspace, "rev-list", "-1", before, "HEAD").decode().strip()
    if not commit:
        return set()
    changed = user_git(workspace, "diff-index", "--relative", "--name-only", "-z", commit)
    paths = [path for path in names(changed) if not rules.hide(path)][:MAX_EDITED_FILES]
    if not paths:
        return set()
    options = ["-I", "-h", "--no-color", "--fixed-strings", "-f", "-", commit, "--"]
    literal = [f":(literal){path}" for path in paths]
    hits = readable(user_git(workspace, "grep", *options, *literal, stdin=_as_patterns(texts)))
    return {text for text in texts if text in hits}


def _as_patterns(texts: Collection[str]) -> bytes:
    return "\n".join(texts).encode(errors="replace")


def _among_hits(texts: Collection[str], output: bytes, is_open: Callable[[str], bool]) -> set[str]:
    hits: dict[bytes, list[bytes]] = {}
    for hit in output.split(b"\n")[:-1]:
        path, _, line = hit.partition(b"\0")
        hits.setdefault(path, []).append(line)
    opened = (lines for path, lines in hits.items() if is_open(os.fsdecode(path)))
    everything = readable(b"\n".join({line for lines in opened for line in lines}))
    return {text for text in texts if text in everything}
