"""Running Git so that the user's configuration, hooks and environment play no part."""

import os
import subprocess
from pathlib import Path

from lumi_actors.messages.errors import Failed
from lumi_actors.messages.text import one_line, readable


def try_git(*words: str | Path, cwd: Path, **variables: str) -> subprocess.CompletedProcess[bytes]:
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_OPTIONAL_LOCKS": "0",  # a mere look must not refresh an index
        **variables,
    }
    # A repository's own configuration can name a monitor program, which Git would run.
    settings = ["-c", "core.fsmonitor=false", "-c", "core.quotePath=false"]
    return subprocess.run(
        ["git", *settings, *words],
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )


def git(*words: str | Path, cwd: Path, **variables: str) -> bytes:
    done = try_git(*words, cwd=cwd, **variables)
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
    (folder / "HEAD").write_text("ref: refs/heads/main\n")
