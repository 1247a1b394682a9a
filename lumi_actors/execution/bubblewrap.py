"""Confining commands with bubblewrap, on Linux where user namespaces work."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Self

from lumi_actors.execution.caches import private_caches
from lumi_actors.execution.policy import Bind, Overlay, Policy, PrivateFolders
from lumi_actors.execution.sandbox import Launch, Process, Sandbox, Unavailable
from lumi_actors.messages.text import one_line, readable

TEMPORARY = Path("/tmp")  # a command's private folder, as it knows it
MOUNT_POINTS = Path("/run/lumi")  # anything can be mounted here

_ISOLATED = (
    *("bwrap", "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)
_OFFLINE = "--unshare-net"  # with a loopback of its own
# bwrap keeps its own standard output open to its end, and closes any further descriptor.
_STDOUT_ASIDE = ("/bin/sh", "-c", 'exec "$@" 3>&1 >/dev/null', "sh")
_STDOUT_BACK = ("/bin/sh", "-c", 'exec "$@" >&3 3>&-', "sh")
_PACKAGE_CACHES = (".cache", ".npm", ".cargo", ".m2", ".gradle", "go/pkg")


class Bubblewrap(Sandbox):
    name = "bubblewrap"
    can_mount = True
    ends_processes = True

    def __init__(self, can_overlay: bool) -> None:
        self.can_overlay = can_overlay
        # Once for a run, since following these links took longer than starting a command.
        self._caches = {name: (Path.home() / name).resolve() for name in _PACKAGE_CACHES}
        self._still_needed = cache(lambda workspace: list(_still_needed(workspace)))

    @classmethod
    def probe(cls, scratch: Path, network: bool) -> Self:
        offline = [] if network else [_OFFLINE]
        with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as name:
            layers = [Path(tempfile.mkdtemp(dir=name)) for _ in range(3)]
            if _trouble([*offline, *_mount(Overlay(*layers))]) is None:
                return cls(can_overlay=True)
        trouble = _trouble(offline)
        if trouble is not None:
            raise Unavailable(trouble)
        return cls(can_overlay=False)

    def start(self, launch: Launch, policy: Policy) -> Process:
        if policy.private is None:
            wrapper = _open(policy)
            variables = {}
        else:
            wrapper = self._confined(policy, policy.private)
            variables = self._variables(policy, policy.private)
        if launch.owns_stdout:
            wrapper = [*_STDOUT_ASIDE, *wrapper, *_STDOUT_BACK]
        return launch.wrapped(wrapper, variables).spawn_observed()

    def _confined(self, policy: Policy, private: PrivateFolders) -> list[str]:
        """Later mounts cover earlier ones."""
        workspace = policy.workspace
        words = [*_ISOLATED, "--bind", str(private.temporary), str(TEMPORARY)]
        if not policy.network:
            words.append(_OFFLINE)
        for name in filter(os.path.isdir, ("/run", "/var/tmp")):
            words += ["--tmpfs", name]
        words += _mount(Bind(private.cache, MOUNT_POINTS / "cache", is_writable=True))
        words += _show([workspace, *self._still_needed(workspace)])
        for folder in self._overlaid_caches(workspace):
            words += ["--overlay-src", str(folder), "--tmp-overlay", str(folder)]
        words += _hide(path for path in policy.hidden if not path.is_relative_to(workspace))
        for folder in policy.writable:
            words += _mount(Bind(folder, folder, is_writable=True))
        for mount in policy.mounts:
            words += _mount(mount)
        words += _hide(path for path in policy.hidden if workspace in path.parents)
        words += _show([*policy.read_only, *policy.readable])
        return [*words, "--chdir", str(workspace)]

    def _variables(self, policy: Policy, private: PrivateFolders) -> dict[str, str]:
        variables = private_caches(private.cache, MOUNT_POINTS / "cache", policy.network)
        if self.can_overlay:
            # Where the person's own cache shows through, it is warm.
            overlaid = self._overlaid_caches(policy.workspace)
            for name in list(variables):
                if self._caches[_usual_cache(name)] in overlaid and name not in os.environ:
                    del variables[name]
        return variables | {"TMPDIR": str(TEMPORARY)}

    def _overlaid_caches(self, workspace: Path) -> list[Path]:
        if not self.can_overlay:
            return []
        present = filter(os.path.isdir, self._caches.values())
        # An overlay's layers may not lie inside each other.
        return [folder for folder in present if not workspace.is_relative_to(folder)]


def _usual_cache(variable: str) -> str:
    """The one of `_PACKAGE_CACHES` that holds what this variable would move."""
    folders = {"GRADLE": ".gradle", "CARGO": ".cargo", "npm": ".npm"}
    folders |= dict.fromkeys(("GOPATH", "GOMODCACHE"), "go/pkg")
    return folders.get(variable.partition("_")[0], ".cache")


def _open(policy: Policy) -> list[str]:
    words = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/"]
    if policy.mounts:
        words += ["--tmpfs", "/run"]  # which makes room for MOUNT_POINTS
        for path in (*_needed_in_run(), Path(f"/run/user/{os.getuid()}")):
            words += ["--bind-try", str(path), str(path)]
        for mount in policy.mounts:
            words += _mount(mount)
        words += ["--chdir", str(policy.workspace)]
    return [*words, *_show(policy.read_only)]


def _mount(mount: Bind | Overlay) -> list[str]:
    if isinstance(mount, Bind):
        flag = "--bind" if mount.is_writable else "--ro-bind-try"
        return [flag, str(mount.source), str(mount.at)]
    lower = str(mount.lower)
    return ["--overlay-src", lower, "--overlay", str(mount.upper), str(mount.work), lower]


def _show(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        yield from _mount(Bind(path, path))


def _hide(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        if path.is_dir():
            yield from ("--tmpfs", str(path))
        else:
            yield from ("--ro-bind", os.devnull, str(path))


def _still_needed(workspace: Path) -> Iterator[Path]:
    """What the private /run and /tmp would hide: DNS settings, programs, home, the repository."""
    programs = [Path(entry).resolve() for entry in os.get_exec_path() if os.path.isabs(entry)]
    programs = [p.parent if os.path.exists(p.parent / "pyvenv.cfg") else p for p in programs]
    around = [folder for folder in workspace.parents if os.path.exists(folder / ".git")]
    for path in (Path.home().resolve(), *programs, *around):
        if TEMPORARY in path.parents:
            yield path
    yield from _needed_in_run()


def _needed_in_run() -> Iterator[Path]:
    for path in (Path("/etc/resolv.conf").resolve(), Path("/run/current-system")):
        if path.is_relative_to("/run"):
            yield path


def _trouble(words: list[str]) -> str | None:
    try:
        done = subprocess.run([*_ISOLATED, *words, "true"], capture_output=True)
    except FileNotFoundError:
        return "bubblewrap is not installed"
    if done.returncode == 0:
        return None
    return one_line(readable(done.stderr), 200) or "bubblewrap does not start"
