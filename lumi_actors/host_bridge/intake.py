"""From what commands did in a checkout to changes of the lane's view."""

import contextlib
import os
import stat
from collections.abc import Sequence

from lumi_actors.host_bridge import disk
from lumi_actors.host_bridge.site import Site
from lumi_actors.messages.host import SYMLINK
from lumi_actors.substrate.patches import Conflict, merge
from lumi_actors.substrate.trees import Change, Entry, Trees


def take_in(trees: Trees, head: str, changes: Sequence[Change], site: Site | None) -> str:
    """Three-way, since the checkout also holds what set-up made, and that is not to merge."""

    def as_meant(entry: Entry | None) -> Entry | None:
        """With no sandbox, a command that writes down the workspace's path writes its own."""
        if not (entry and site and site.stands_for):
            return entry
        data = trees.objects.read(entry.id)
        meant = data if b"\0" in data else os.fsencode(site.outward(os.fsdecode(data)))
        return entry if meant == data else Entry(entry.mode, trees.objects.write(meant))

    files = {}
    for path, before, after in changes:
        files[path] = wanted = as_meant(_with_permissions_of(before, after))
        with contextlib.suppress(Conflict):
            change = Change(path, as_meant(before), wanted)
            files[path] = merge(trees.objects, change, trees.file(head, path))
    return trees.edit(head, files)


def _with_permissions_of(before: Entry | None, after: Entry | None) -> Entry | None:
    """Git rewrites a file with the usual permissions, which must not open up a private one."""
    if not (before and after) or before.mode == SYMLINK:
        return after
    usual = disk.NEW_PROGRAM if disk.permissions(before.mode) & stat.S_IXUSR else disk.NEW_FILE
    return Entry(before.mode, after.id) if after.mode == usual else after
