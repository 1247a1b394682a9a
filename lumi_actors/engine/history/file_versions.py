"""Whole files before and after a change, as texts for an editor to compare."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from lumi_actors.engine import stored
from lumi_actors.engine.history.checkpoints import find_checkpoint, open_workspace
from lumi_actors.engine.history.diffs import net_changes
from lumi_actors.host_bridge.workspace import recorder
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.lanes.editing.text_file import TextFile
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.events import Question, Sides
from lumi_actors.messages.host import MAX_SIDES
from lumi_actors.messages.places import Places
from lumi_actors.messages.tasks import Task
from lumi_actors.messages.text import plain, some
from lumi_actors.substrate.git.merge_file import merge_file
from lumi_actors.substrate.git.objects import Objects
from lumi_actors.substrate.git.trees import Change, sides_of

MAX_SHOWN_BYTES = 2_000_000  # of one file
_MARKERS = {
    "<<<<<<< current\n": "<<<<<<< what you typed\n",
    "||||||| base\n": "||||||| the earlier proposal\n",
    ">>>>>>> wanted\n": ">>>>>>> the new proposal\n",
}


class FileVersions(NamedTuple):
    path: str
    old: str | None  # None where there is no such file
    new: str | None


class Comparison(NamedTuple):
    files: list[FileVersions]
    notes: list[str]  # for the person, such as what the files leave out


def task_files(places: Places, task: Task) -> Comparison:
    """All that the task has changed."""
    with open_workspace(places) as workspace:
        changes, notes = net_changes(workspace, task)
    return compared(places, task, changes, notes)


def compared(
    places: Places, task: Task, changes: Sequence[Change], notes: Iterable[str]
) -> Comparison:
    with contextlib.closing(Objects(places.shadow)) as objects:
        files = _readable(objects, sides_of(changes), task.options.encoding)
    left_out = {plain(change.path) for change in changes} - {file.path for file in files}
    said = [plain(note) for note in notes]
    if left_out:
        said.append(f"Not shown, being binary, too large or too many: {some(sorted(left_out))}.")
    return Comparison(files, said)


def lane_files(places: Places, task: Task, lane: str) -> list[FileVersions]:
    """What the lane has changed, merged or not."""
    state = stored.find_lane(stored.state_of(places, task.id), lane)
    with open_workspace(places) as workspace:
        view = stored.lane_view(places, task.id, state.lane.id, state.attempt)
        return _as_texts(workspace, task, view.changes(workspace.trees) if view else [])


def checkpoint_files(
    places: Places, task: Task, checkpoint: str, since_then: bool
) -> list[FileVersions]:
    """The checkpoint's own change or, as always for a message, all that has changed since."""
    with open_workspace(places) as workspace:
        target = find_checkpoint(workspace, checkpoint, task.id)
        if since_then or target.kind == "message":
            with workspace.held():
                now, _ = recorder.look(workspace, task.id)
            changes = workspace.trees.changes(target.tree, now)
        else:
            changes = workspace.trees.changes(target.before, target.tree)
        return _as_texts(workspace, task, changes)


def proposed_files(places: Places, question: Question, encoding: str) -> list[FileVersions]:
    """Of an edit that awaits approval."""
    with contextlib.closing(Objects(places.shadow)) as objects:
        return _readable(objects, question.files, encoding)


def amended_files(
    places: Places, question: Question, texts: Mapping[str, object], encoding: str
) -> dict[str, bytes]:
    """The texts that differ from the proposal, in each file's own encoding and line endings."""
    amended = {}
    with contextlib.closing(Objects(places.shadow)) as objects:
        for sides in question.files:
            text = texts.get(sides.path)
            if isinstance(text, str) and sides.after:
                proposed = objects.read(sides.after)
                data = _as_stored(sides.path, proposed, text, encoding)
                if data != proposed:
                    amended[sides.path] = data
    return amended


def _as_stored(path: str, proposed: bytes, text: str, encoding: str) -> bytes:
    try:
        return TextFile(path, proposed, encoding).rewritten(plain(text))
    except Refused:  # in words for a model
        raise Refused(f"What you typed into {path} does not fit that file's encoding.") from None


def _as_texts(workspace: Workspace, task: Task, changes: Iterable[Change]) -> list[FileVersions]:
    files = sides_of(list(islice(changes, MAX_SIDES)))
    return _readable(workspace.trees.objects, files, task.options.encoding)


def _readable(objects: Objects, files: Iterable[Sides], encoding: str) -> list[FileVersions]:
    """Those that are too large, or are not text, are left out."""
    found = []
    for sides in files:
        with contextlib.suppress(Refused):
            old = sides.before and _text(objects, sides.path, sides.before, encoding)
            new = sides.after and _text(objects, sides.path, sides.after, encoding)
            found.append(FileVersions(sides.path, old, new))
    return found


def _text(objects: Objects, path: str, blob: str, encoding: str) -> str:
    data = objects.read(blob)
    if len(data) > MAX_SHOWN_BYTES:
        raise Refused(f"{path} is too large to show.")
    return TextFile(path, data, encoding).text


def carried_amendment(proposed: str, amended: str, proposed_now: str) -> tuple[str, bool]:
    """What the person typed into one proposal, in the next; and whether it has conflict markers."""
    texts = (text.replace("\r\n", "\n").encode() for text in (proposed, amended, proposed_now))
    merged = merge_file(*texts)
    text = merged.text.decode()
    if merged.has_conflicts:
        for marker, in_words in _MARKERS.items():
            text = text.replace(marker, in_words)
    return text, merged.has_conflicts
