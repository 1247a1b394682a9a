"""Requests to the host bridge. A lane's paths and commands always mean its own view."""

from typing import Literal

from msgspec import Struct

from lumi_actors.messages.errors import LOOK_FIRST, OUTCOME_UNKNOWN
from lumi_actors.messages.events import Sides
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.request import Request, T

# Git's names for the kinds of entry. A file's mode has all its permissions, which Git tolerates.
REGULAR = "100644"
SYMLINK = "120000"
FOLDER = "40000"
MAX_PAGE_CHARACTERS = 50_000  # of one tool result
MAX_SIDES = 200  # files of one change that are offered whole, to compare
Advice = Literal["writable", "confined", "hindered"]
_ADVICE: dict[Advice, str] = {
    "writable": "Dependency folders were read-only, and are writable now. Run the command again.",
    "confined": (
        "Commands run in a sandbox. They cannot read credentials, and can write only in $TMPDIR"
        " and, unless this is plan mode, in the workspace. If that was the cause, keep within it"
        " or report what you need."
    ),
    "hindered": "LUMI kept this command from gaining privileges, and no longer does. Run it again.",
}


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
    state: Literal["exited", "timed out", "running", "stopped", "cut off", "unprepared"]
    code: int | None = None
    job: int | None = None
    advice: Advice | None = None  # if LUMI itself may have stood in its way

    @property
    def passed(self) -> bool:
        return self.state == "exited" and self.code == 0

    @property
    def timed_out(self) -> bool:
        return self.state == "timed out"

    def __str__(self) -> str:
        ending = {
            "exited": f"Exit code {self.code}.",
            "timed out": "Timed out, and was stopped with all that it started.",
            "running": f"Running in the background as job {self.job}.",
            "stopped": "Stopped.",
            "cut off": f"{OUTCOME_UNKNOWN} {LOOK_FIRST}",
            "unprepared": "So the command did not run.",
        }
        lines = [self.text.rstrip() or "(no output)", f"[{ending[self.state]}]"]
        if self.advice:
            lines.append(f"[{_ADVICE[self.advice]}]")
        return "\n".join(lines)


class Previewed(Struct, frozen=True):
    diff: str
    files: tuple[Sides, ...]


class ToHost(Request[T], frozen=True):
    to = "host"


class LacksSandbox(ToHost[bool], frozen=True):
    """Whether nothing can confine lanes' commands, although the user has not turned that off."""


class OpenView(ToHost[None], frozen=True):
    lane: str
    attempt: int = 0  # each attempt has a view of its own
    setup: str | None = None
    checks: tuple[str, ...] = ()  # that its work must pass
    needs: tuple[str, ...] = ()  # the lanes whose work it builds on, directly or through others
    has_agent: bool = False  # an outside one does its work


class MarkMessage(ToHost[None], frozen=True):
    """Adds, once, the checkpoint of the user's message or job at this place in the journal."""

    seq: int
    text: str


class LastCheckpoint(ToHost[int | None], frozen=True):
    pass


class ChangedPaths(ToHost[list[str]], frozen=True):
    """Those that the root agent's commands have changed."""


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
    arguments: str = ""  # what follows its slash command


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
    in_history: tuple[str, ...]  # paths that need not exist any more


class HideSecrets(ToHost[str], frozen=True):
    """Replaces the secrets of protected files, wherever a tool has come across them."""

    text: str
    is_a_programs_output: bool = False  # which may hold whole lines of them too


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


class ErrorNews(Struct, frozen=True):
    remarks: tuple[str, ...] = ()
    is_pending: bool = False  # a server is still at work on an edit


class NewErrors(ToHost[ErrorNews], frozen=True):
    """What language servers have found since the lane last asked.

    `earlier` has each file that it has just edited, as it was; None is no file. Without any,
    nothing is waited for.
    """

    lane: str
    earlier: dict[str, bytes | None]


class OwedErrors(ToHost[ErrorNews], frozen=True):
    """The same for a lane that would complete, which waits a while for what is still to come."""

    lane: str


class WarmLanguageServer(ToHost[None], frozen=True):
    """Starts the one for a file that the lane has read, and so may edit. It is not waited for."""

    lane: str
    path: str


class TookEffect(ToHost[bool], frozen=True):
    """Whether the write or merge with this key has happened."""

    lane: str
    key: str


class NoteEffect(ToHost[bool], frozen=True):
    """Notes that what cannot be repeated is about to happen. False if that was noted before."""

    lane: str
    key: str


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


class CheckWorkspace(ToHost[Output], frozen=True):
    """Runs a check in the workspace itself, as a command of the root agent would."""

    command: str


def begun(key: str) -> str:
    """The key of a write that the editor has been asked for, and may or may not have made."""
    return f"{key}/begun"


def same_patch(one: str, other: str) -> bool:
    """Whether two diffs make the same change, wherever in the files it has come to lie."""

    def essence(diff: str) -> list[str]:
        return [line for line in diff.split("\n") if not line.startswith((" ", "@@", "index "))]

    return essence(one) == essence(other)
