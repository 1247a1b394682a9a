"""Running Git in the user's repository, with their configuration and without their hooks."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path

from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.text import one_line, readable
from lumi_actors.substrate.git.isolated import names

Finished = subprocess.CompletedProcess[bytes]

# A hook or an alias that starts LUMI sets some of these, for a repository of its own.
_MISLEADING_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.fsync": "loose-object,reference",  # a ref must never outlast its commit
}
_TIMEOUT_SECONDS = 600  # a filter may have large files to fetch


class TimedOut(Failed):
    """Git, or a program that it started, did not end."""


class Repository:
    def __init__(self, workspace: Path) -> None:
        self.top = workspace
        found = self.try_git("rev-parse", "--show-toplevel")
        if found.returncode:
            raise BadUsage(f"{workspace} is not in a usable Git repository: {complaint(found)}")
        self.top = Path(_line(found.stdout))
        self.git_folder = Path(self.ask("rev-parse", "--absolute-git-dir"))
        self.common_folder = self.top / self.ask("rev-parse", "--git-common-dir")
        inside = workspace.resolve().relative_to(self.top.resolve())
        # What turns a path in the workspace into one in the repository.
        self.prefix = "".join(f"{name}/" for name in inside.parts)

    def try_git(
        self,
        *words: str,
        stdin: bytes = b"",
        settings: Mapping[str, str] | None = None,
        variables: Mapping[str, str] | None = None,
        timeout: float = _TIMEOUT_SECONDS,
    ) -> Finished:
        import git  # it is slow to import, and most runs make no commit

        command = _command(words, settings or {}, variables or {})
        started = git.Git(self.top).execute(
            command,
            as_process=True,
            istream=subprocess.PIPE,
            start_new_session=True,  # with no terminal, nothing can prompt on one
        )
        process = started.proc
        assert process
        output, errors = _finish(process, words[0], stdin, timeout)
        return Finished(words, process.returncode, output, errors)

    def git(
        self,
        *words: str,
        stdin: bytes = b"",
        settings: Mapping[str, str] | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> bytes:
        finished = self.try_git(*words, stdin=stdin, settings=settings, variables=variables)
        if finished.returncode:
            raise Failed(f"`git {words[0]}` failed in {self.top}: {complaint(finished)}")
        return finished.stdout

    def ask(self, *words: str) -> str:
        """For a command whose answer is one line."""
        return _line(self.git(*words))

    def try_ask(self, *words: str) -> str | None:
        finished = self.try_git(*words)
        return None if finished.returncode else _line(finished.stdout)

    def resolve(self, revision: str) -> str | None:
        """The commit of that name, if there is one."""
        return self.try_ask("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}")

    def head(self) -> str:
        commit = self.resolve("HEAD")
        if commit is None:
            raise BadUsage(f"the repository in {self.top} has no commit yet; make the first one")
        return commit

    def subject(self, commit: str) -> str:
        return self.ask("log", "-1", "--no-show-signature", "--format=%s", commit, "--")

    def changed_paths(self, old: str, new: str) -> list[str]:
        return names(self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new))

    def is_ancestor(self, commit: str, of: str) -> bool:
        return self.try_git("merge-base", "--is-ancestor", commit, of).returncode == 0


def git_as_user(
    *words: str,
    cwd: Path,
    stdin: bytes = b"",
    settings: Mapping[str, str] | None = None,
    **variables: str,
) -> bytes | None:
    """None if it fails. For runs that every lane needs, and so without GitPython's slow import."""
    command = _command(words, {"core.splitIndex": "false", **(settings or {})}, variables)
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=cwd, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
    ) as process:
        output, _ = _finish(process, words[0], stdin, _TIMEOUT_SECONDS)
    return None if process.returncode else output


def _finish(
    process: subprocess.Popen[bytes], name: str, stdin: bytes, timeout: float
) -> tuple[bytes, bytes]:
    try:
        return process.communicate(stdin, timeout)
    except subprocess.TimeoutExpired:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS, of zombies
            os.killpg(process.pid, signal.SIGKILL)
        raise TimedOut(f"`git {name}` did not end within {timeout:g} seconds") from None


def complaint(finished: Finished) -> str:
    return one_line(readable(finished.stderr), 400) or f"status {finished.returncode}"


def _command(
    words: tuple[str, ...], settings: Mapping[str, str], variables: Mapping[str, str]
) -> list[str]:
    command = ["env"]  # GitPython can add to the environment, but cannot take from it
    for name in _MISLEADING_VARIABLES:
        command += ["-u", name]
    command += [f"{name}={value}" for name, value in variables.items()]
    command += ["GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "git"]
    for name, value in {**_SETTINGS, **settings}.items():
        command += ["-c", f"{name}={value}"]
    return [*command, *words]


def _line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")
