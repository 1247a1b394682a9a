"""Running Git so that the user's configuration, hooks and environment play no part."""

import os
import subprocess
from pathlib import Path

from lumi_actors.messages.errors import Failed
from lumi_actors.messages.text import one_line, readable
from lumi_actors.substrate.fs.files import replace_file

# A repository's own configuration can name a monitor program, which Git would run.
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")


def _environment(variables: dict[str, str]) -> dict[str, str]:
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_OPTIONAL_LOCKS": "0",  # a mere look must not refresh an index
        **variables,
    }


def try_git(
    *words: str | Path, cwd: Path, stdin: bytes = b"", **variables: str
) -> subprocess.CompletedProcess[bytes]:
    command = [*_GIT, *words]
    environment = _environment(variables)
    return subprocess.run(command, cwd=cwd, env=environment, input=stdin, capture_output=True)


def start_git(*words: str, cwd: Path) -> subprocess.Popen[bytes]:
    """In the repository that is `cwd` itself, with pipes to talk to it."""
    pipe = subprocess.PIPE
    environment = _environment({"GIT_DIR": "."})
    return subprocess.Popen(
        [*_GIT, *words],
        cwd=cwd,
        env=environment,
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.DEVNULL,
    )


def git(*words: str | Path, cwd: Path, stdin: bytes = b"", **variables: str) -> bytes:
    done = try_git(*words, cwd=cwd, stdin=stdin, **variables)
    if done.returncode:
        raise Failed(f"Git failed in {cwd}: {one_line(readable(done.stderr), 300)}")
    return done.stdout


def names(output: bytes) -> list[str]:
    """The entries of a listing made with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def make_repository(folder: Path, config: str) -> None:
    for name in ("objects/info", "refs", "info"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "config").write_text(config)
    replace_file(folder / "HEAD", b"ref: refs/heads/main\n")  # last, as it marks a whole one
