"""What the model is told, before its next turn, of a restore or of a lane's undo.

Each notice is journalled where the conversation then ends, so it speaks of what is above it.
"""

import contextlib
from collections.abc import Iterable

from lumi_actors.messages.events import UNDO, Informed
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import one_line, plain, some
from lumi_actors.substrate.db.journal import Journal
from lumi_actors.substrate.fs.ignore import IgnoreRules

_MAX_PATHS = 20
_PATH_CHARACTERS = 200
_LOOK_FIRST = "Read a file again before you rely on it."
_LEAVE_IT = "Do not redo what was undone unless the user asks for it."

WENT_BACK = (
    "The user has gone back to this point. The turns that followed it have been removed, and"
    " their changes to files undone."
)
TURNS_REMOVED = (
    "The user has gone back to this point in the conversation. The turns that followed it have"
    f" been removed, but the files were left as they had become. {_LOOK_FIRST}"
)
FILES_RESTORED = (
    "The user has restored files to an earlier state, so some of the changes described above are"
    f" gone. {_LOOK_FIRST} {_LEAVE_IT}"
)
RESTORE_REVERSED = (
    "The user has taken back a restore or an undo, so files are again as they were just before"
    f" it. Changes made since then are gone. {_LOOK_FIRST}"
)


def lane_undone(lane: str) -> str:
    return (
        f"The user has undone the work of lane {lane} after it landed, whatever its report says."
        f" All other work was kept. {_LOOK_FIRST} {_LEAVE_IT}"
    )


def tell_model(places: Places, task: str, notice: str, paths: Iterable[str]) -> None:
    """The caller holds the task's lock."""
    rules = IgnoreRules(places.workspace)
    shown = [one_line(plain(path), _PATH_CHARACTERS) for path in paths if not rules.hide(path)]
    if shown:
        notice += f"\nFiles affected: {some(sorted(shown), _MAX_PATHS)}"
    with contextlib.closing(Journal(places.database)) as journal:
        journal.append(task, [Informed(ROOT, UNDO, notice, stays=True)])
