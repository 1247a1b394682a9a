"""Someone who goes on using the project, and its Git, while a job runs."""

import contextlib
from pathlib import Path

from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.places import Places
from lumi_actors.substrate.git.isolated import git

Files = dict[str, tuple[int, bytes]]

HOME_BRANCH = "main"
OTHER_BRANCH = "other"


class Person:
    def __init__(self, places: Places, shared_file: str) -> None:
        self._places = places
        self._root = places.workspace
        self._shared = self._root / shared_file  # which lanes change too
        self.switches = 0
        self._lines: list[bytes] = []
        self._on_arrival: Files | None = None  # at the other branch

    def git(self, *words: str) -> bytes:
        return git(*words, cwd=self._root)

    def commit_the_project(self) -> None:
        self.git("init", "--quiet", "--initial-branch", OTHER_BRANCH)
        self.git("config", "user.name", "Trial")
        self.git("config", "user.email", "trial@example.com")
        self.git("config", "commit.gpgsign", "false")
        (self._root / "other.txt").write_text("Only on the other branch.\n")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "Begin")
        self.git("switch", "--quiet", "--create", HOME_BRANCH)
        self.git("rm", "--quiet", "other.txt")
        self.git("commit", "--quiet", "--message", "Part ways")

    def edit(self) -> None:
        line = b"the person's line %d\n" % len(self._lines)
        with self._shared.open("ab") as file:
            file.write(line)
        self._lines.append(line)

    def switch_away(self) -> None:
        self.git("switch", "--quiet", OTHER_BRANCH)
        self.switches += 1
        # A merge that was being written at that moment came first, and Git carries it along.
        with contextlib.closing(Workspace(self._places)) as workspace, workspace.held():
            self._on_arrival = files_in(self._root)

    def switch_back(self) -> None:
        if self._on_arrival is not None:
            assert files_in(self._root) == self._on_arrival, "work landed on the other branch"
            self._on_arrival = None
            self.git("switch", "--quiet", HOME_BRANCH)

    def take_edits_out(self) -> None:
        """What is left must be what an undisturbed run makes."""
        text = self._shared.read_bytes()
        own = b"".join(self._lines)
        assert text.endswith(own), "an edit of the person's was lost"
        self._shared.write_bytes(text.removesuffix(own))


def files_in(root: Path) -> Files:
    files = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(file.relative_to(root)): (file.stat().st_mode, file.read_bytes()) for file in files}
