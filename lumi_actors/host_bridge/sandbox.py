"""Confining commands with bubblewrap."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lumi_actors.messages.session import Session
from lumi_actors.messages.text import one_line, readable

_ISOLATED = (
    *("bwrap", "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
_OFFLINE = ("--unshare-net",)  # with a loopback of its own
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".dietcode", ".password-store"),
    *(".config/gh", ".config/gcloud", ".local/share/keyrings", ".cargo/credentials.toml"),
    *(".netrc", ".git-credentials", ".pypirc"),
)
_PACKAGE_CACHES = (".cache", ".npm", ".cargo", ".m2", ".gradle", "go/pkg")
_TEMPORARY = Path("/tmp")


@dataclass(frozen=True)
class Sandbox:
    """What bubblewrap can do on this machine."""

    problem: str | None  # why it cannot be used
    overlays: bool = False


def probe(data: Path, network: bool = True) -> Sandbox:
    offline = () if network else _OFFLINE
    try:
        with tempfile.TemporaryDirectory(dir=data, ignore_cleanup_errors=True) as name:
            lower, upper, work = (Path(tempfile.mkdtemp(dir=name)) for _ in range(3))
            if _trouble(*offline, *overlay(lower, upper, work, lower)) is None:
                return Sandbox(None, overlays=True)
        return Sandbox(_trouble(*offline))
    except FileNotFoundError:
        return Sandbox("bubblewrap is not installed")


def overlay(lower: Path, upper: Path, work: Path, at: Path) -> list[str]:
    return ["--overlay-src", str(lower), "--overlay", str(upper), str(work), str(at)]


def confine(
    session: Session, sandbox: Sandbox, temporary: Path, mounts: Sequence[str]
) -> list[str]:
    """The words to put before a command. Only `temporary` and `mounts` can be written."""
    workspace, home = session.places.workspace, Path.home().resolve()
    secret = [session.places.home, session.sockets, *(home / name for name in _CREDENTIALS)]
    secret = [path.resolve() for path in secret if os.path.exists(path)]
    words = [*_ISOLATED, "--bind", str(temporary), "/tmp"]
    words += () if session.options.network else _OFFLINE
    for folder in filter(os.path.isdir, ("/run", "/var/tmp")):
        words += ["--tmpfs", folder]
    for path in _still_needed(home, workspace):
        words += ["--ro-bind-try", str(path), str(path)]
    for cache in ((home / name).resolve() for name in _PACKAGE_CACHES):
        # An overlay's layers may not lie inside each other.
        if sandbox.overlays and os.path.isdir(cache) and not workspace.is_relative_to(cache):
            words += ["--overlay-src", str(cache), "--tmp-overlay", str(cache)]
    words += _hide([path for path in secret if not path.is_relative_to(workspace)])
    words += mounts
    words += _hide([path for path in secret if workspace in path.parents])
    for name, cache in (("XDG_CACHE_HOME", home / ".cache"), ("npm_config_cache", home / ".npm")):
        if name in os.environ or not (sandbox.overlays and os.path.isdir(cache)):
            words += ["--setenv", name, f"/tmp/{cache.name}"]
    return [*words, "--setenv", "TMPDIR", "/tmp", "--chdir", str(workspace)]


def mounted(workspace: Path, mounts: Sequence[str]) -> list[str]:
    """The words that add these mounts, and confine nothing. They need room in /run."""
    words = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/run"]
    for path in (*_needed_in_run(), Path(f"/run/user/{os.getuid()}")):
        words += ["--bind-try", str(path), str(path)]
    return [*words, *mounts, "--chdir", str(workspace)]


def _still_needed(home: Path, workspace: Path) -> Iterator[Path]:
    """What the private /run and /tmp would hide: DNS settings, programs, home, the repository."""
    programs = [Path(entry).resolve() for entry in os.get_exec_path() if os.path.isabs(entry)]
    programs = [p.parent if os.path.exists(p.parent / "pyvenv.cfg") else p for p in programs]
    around = [folder for folder in workspace.parents if os.path.exists(folder / ".git")]
    yield from (path for path in (home, *programs, *around) if _TEMPORARY in path.parents)
    yield from _needed_in_run()


def _needed_in_run() -> Iterator[Path]:
    for path in (Path("/etc/resolv.conf").resolve(), Path("/run/current-system")):
        if path.is_relative_to("/run"):
            yield path


def _hide(paths: Sequence[Path]) -> Iterator[str]:
    for path in paths:
        yield from ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", os.devnull, str(path))


def _trouble(*words: str) -> str | None:
    done = subprocess.run([*_ISOLATED, *words, "true"], capture_output=True)
    return one_line(readable(done.stderr), 200) if done.returncode else None
