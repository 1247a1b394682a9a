"""Requests to the host bridge. A lane's paths and commands always mean its own view."""

from typing import Literal

from msgspec import Struct

from lumi_actors.messages.events import Sides
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.request import Request, T

# Git's names for the kinds of entry. A file's mode has all its permissions, which Git tolerates.
REGULAR, SYMLINK, FOLDER = "100644", "120000", "40000"
MAX_PAGE_CHARACTERS = 50_000  # of one tool result
MAX_SIDES = 200  # files of one change that are offered whole, to compare


class File(Struct, frozen=True):
    path: str  # relative to the workspace with links resolved; absolute if outside it
    version: str | None = None  # None if there is no such file
    data: bytes = b""
    mode: str = REGULAR
    recent: bool = False  # someone else may have changed it since the work began
    changed: bool = False  # by this lane, in its view


class Write(Struct, frozen=True):
    path: str
    expected: str | None  # the version that is replaced
    data: bytes | None  # None deletes
    mode: str = REGULAR


class Output(Struct, frozen=True):
    text: str
    state: Literal["exited", "timed out", "running", "stopped", "unprepared"]
    code: int | None = None
    job: int | None = None

    @property
    def passed(self) -> bool:
        return self.state == "exited" and self.code == 0

    def __str__(self) -> str:
        ending = {
            "exited": f"Exit code {self.code}.",
            "timed out": "Timed out, and was stopped with all that it started.",
            "running": f"Running in the background as job {self.job}.",
            "stopped": "Stopped.",
            "unprepared": "So the command did not run.",
        }
        return f"{self.text.rstrip() or '(no output)'}\n[{ending[self.state]}]"


class Proposal(Struct, frozen=True):
    """A lane's changes, merged with the workspace as it is now."""

    touched: tuple[str, ...]  # by the lane
    hidden: tuple[str, ...]  # those of them that the ignore file protects
    unsaved: tuple[str, ...]  # left by its commands, and unreadable or too large to store
    dropped: tuple[str, ...]  # made or changed by its commands, and ignored by Git
    left_behind: tuple[str, ...]  # where in its own Git directory it has other work
    left_base: str | None  # the commit of its base, if leaving that has changed uncommitted work
    undone: tuple[str, ...]  # files in which it takes back the user's uncommitted work
    conflicts: tuple[str, ...]
    paths: tuple[str, ...]  # that the merge would change
    diff: str  # of the merge or, if there are conflicts, of the lane's side of them
    their_diff: str  # the other side of the conflicts
    raced: bool  # LUMI itself has changed the workspace since the lane's base
    landed: int  # how many changes LUMI has ever made to the workspace
    # Snapshots from before and after the merge, for checks. In a stack, only the first has both.
    workspace: str | None = None
    merged: str | None = None
    files: tuple[Sides, ...] = ()


class Previewed(Struct, frozen=True):
    diff: str
    files: tuple[Sides, ...]


class Landing(Struct, frozen=True):
    landed: bool
    is_rival: bool = False  # LUMI itself has changed the workspace since the proposal
    moved: tuple[str, ...] = ()  # the paths that are no longer as they were proposed on
    grown: tuple[str, ...] = ()  # those of them that were only added to, as a log is


class ToHost(Request[T], frozen=True):
    to = "host"


class OpenView(ToHost[None], frozen=True):
    lane: str
    attempt: int = 0  # each attempt has a view of its own
    setup: str | None = None


class MarkMessage(ToHost[None], frozen=True):
    """Adds, once, the checkpoint of the user's message or job at this place in the journal."""

    seq: int
    text: str


class LastCheckpoint(ToHost[int | None], frozen=True):
    pass


class ChangedByCommand(ToHost[bool], frozen=True):
    """Whether a root agent's command may have changed a file, since this place in the journal."""

    seq: int


class ReadFile(ToHost[File], frozen=True):
    lane: str
    path: str
    to_write: bool = False
    follow: bool = True  # a symbolic link at the end of the path


class ListFiles(ToHost[list[str]], frozen=True):
    lane: str
    path: str
    recursive: bool
    limit: int


class Search(ToHost[str], frozen=True):
    lane: str
    path: str
    regex: str
    glob: str | None


class ReadGuide(ToHost[str], frozen=True):
    """A workflow, a skill, or one of the files that a skill has."""

    kind: Literal["workflow", "skill"]
    name: str
    file: str | None = None


class ShowCommit(ToHost[str], frozen=True):
    """Of the user's repository, less what the ignore file protects; as is the next."""

    ref: str


class ShowChanges(ToHost[str], frozen=True):
    start: str = "HEAD"
    end: str | None = None  # None is the files as they are


class FindHidden(ToHost[list[str]], frozen=True):
    """Which of these command arguments name a path that the ignore file protects."""

    lane: str
    words: tuple[str, ...]


class Preview(ToHost[Previewed], frozen=True):
    """Of the root agent's writes."""

    writes: tuple[Write, ...]


class WriteFiles(ToHost[bool], frozen=True):
    """All or, if a file is not as expected, none. The workspace takes this only under a lease."""

    lane: str
    key: str
    writes: tuple[Write, ...]
    lease: Lease = ()


class EditorRemarks(ToHost[list[str]], frozen=True):
    """What the model should know of the last write to these files, such as new diagnostics."""

    paths: tuple[str, ...]


class TookEffect(ToHost[bool], frozen=True):
    """Whether the write or merge with this key has happened."""

    lane: str
    key: str


class Begin(ToHost[bool], frozen=True):
    """Notes that what cannot be repeated is about to happen. False if that was noted before."""

    lane: str
    key: str


class HasMerged(ToHost[bool], frozen=True):
    """Of a lane whose view has been closed."""

    lane: str
    attempt: int


class RunCommand(ToHost[Output], frozen=True):
    """Runs at most once for each key."""

    lane: str
    key: str
    command: str
    timeout: float
    background: bool = False
    page: int = MAX_PAGE_CHARACTERS  # of its output; what is left out goes to a file


class PollJob(ToHost[Output], frozen=True):
    lane: str
    job: int
    wait: float
    stop: bool


class Snapshot(ToHost[str], frozen=True):
    pass


class RunCheck(ToHost[Output], frozen=True):
    """Runs in a throw-away checkout of the snapshot or, with none, in the workspace."""

    command: str
    snapshot: str | None = None
    setup: str | None = None


class Propose(ToHost[Proposal], frozen=True):
    lane: str
    with_snapshots: bool


class Stack(ToHost[dict[str, Proposal]], frozen=True):
    """Each lane's proposal on top of those before it, less any that is then another change."""

    proposals: dict[str, Proposal]


class Revert(ToHost[None], frozen=True):
    """Drops the lane's changes to these paths or, with None, all of them."""

    lane: str
    paths: tuple[str, ...] | None


class Land(ToHost[Landing], frozen=True):
    """Applies the proposal, unless the workspace has moved from under it."""

    lane: str
    key: str
    proposal: Proposal
    lease: Lease
    overlook: tuple[str, ...]  # paths whose change does not make a check out of date


class Rebase(ToHost[None], frozen=True):
    """Moves the lane's base to the workspace as it is now."""

    lane: str


def begun(key: str) -> str:
    """The key of a write that the editor has been asked for, and may or may not have made."""
    return f"{key}/begun"


def same_patch(one: str, other: str) -> bool:
    """Whether two diffs make the same change, wherever in the files it has come to lie."""

    def essence(diff: str) -> list[str]:
        return [line for line in diff.split("\n") if not line.startswith((" ", "@@", "index "))]

    return essence(one) == essence(other)
