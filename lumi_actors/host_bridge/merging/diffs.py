"""Changes, as people and models are shown them."""

import stat
from collections.abc import Sequence

from lumi_actors.host_bridge.views.view import View
from lumi_actors.messages.host import SYMLINK
from lumi_actors.messages.text import plain, readable
from lumi_actors.substrate.fs import disk
from lumi_actors.substrate.git.patches import diff
from lumi_actors.substrate.git.trees import Change


def paths_of(changes: Sequence[Change]) -> tuple[str, ...]:
    return tuple(plain(change.path) for change in changes)


def shown_diff(view: View, changes: Sequence[Change]) -> str:
    text = readable(diff(view.trees, changes), view.spec.options.encoding)
    return text + "".join(map(_unshown_permissions, changes))


def _unshown_permissions(change: Change) -> str:
    """Git's diff knows only whether a file is executable, and would hide `chmod a+w`."""
    path, before, after = change
    if not (before and after) or SYMLINK in (before.mode, after.mode):
        return ""
    flipped = disk.permissions(before.mode) ^ disk.permissions(after.mode)
    if not flipped or flipped & stat.S_IXUSR:
        return ""
    name = plain(path)
    return f"diff --git a/{name} b/{name}\nold mode {before.mode}\nnew mode {after.mode}\n"
