"""Whether a hook's files are still those that the user trusted."""

import os
from collections.abc import Iterator

from lumi_actors.config.trust import SCRIPT_SUFFIXES
from lumi_actors.host_bridge.views.view import View
from lumi_actors.messages.customization import Hook


def changed_files(view: View, hook: Hook) -> Iterator[str]:
    """A new script beside a hook could take the place of a module that it imports."""
    for path, version in hook.pins.items():
        file = view.load(view.followed(path, follow=True))
        is_disarmed = path == hook.file and not int(file.mode, 8) & 0o111
        if file.version != version or is_disarmed:
            yield path
    folder = os.path.dirname(hook.file)
    for name in (hook.pins and view.children(view.followed(folder, follow=True))) or ():
        is_script = name.endswith(SCRIPT_SUFFIXES) and not name.startswith(".")
        if is_script and f"{folder}/{name}" not in hook.pins:
            yield f"{folder}/{name}"
