"""Telling what the person saves in an editor from what the agent's command writes."""

import os
from pathlib import Path

from lumi_actors.execution.write_log import WriteLog
from lumi_actors.messages.places import Places


def note_save(places: Places, task: str, path: str, is_done: bool) -> None:
    """To be called just before the person saves a file, and again just after."""
    workspace = places.workspace
    file = Path(os.path.realpath(workspace / path))
    if file.is_relative_to(workspace):
        log = WriteLog(workspace, places.task(task))
        log.note_save("saved" if is_done else "saving", str(file.relative_to(workspace)))
