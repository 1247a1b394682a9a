"""Where a checkout's files lie: as deep as the workspace does in its repository.

Git then gives a lane's files the paths that they have in the user's history.
"""

import os
from pathlib import Path

from lumi_actors.substrate.fs.enclosing import repository_prefix
from lumi_actors.substrate.fs.files import remove, replace_file


def checkout_folder(top: Path, workspace: Path) -> Path:
    """Files that lie at another depth are moved, since they may hold a lane's work."""
    note = top.with_name("prefix")
    aside = top.with_name("moving")
    prefix = repository_prefix(workspace)
    former = os.fsdecode(note.read_bytes()) if note.exists() else ""
    # In this order, a crash between any two steps is made good by the next call.
    if former != prefix:
        if (top / former).is_dir() and not aside.exists():
            (top / former).rename(aside)
        remove(top)
        replace_file(note, os.fsencode(prefix))
    (top / prefix).parent.mkdir(parents=True, exist_ok=True)
    if aside.exists():
        aside.rename(top / prefix)
    return top / prefix
