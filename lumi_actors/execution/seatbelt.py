"""Confining commands with Seatbelt, on macOS."""

import contextlib
import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from lumi_actors.execution.caches import variables_in_place
from lumi_actors.execution.policy import Policy, is_within, shared_temporary_folders
from lumi_actors.execution.sandbox import Launch, Process, Sandbox, Unavailable
from lumi_actors.messages.text import one_line, readable

PROGRAM = "/usr/bin/sandbox-exec"  # never one that a project has put on PATH

_USER_TEMPORARY_FOLDER = 65537  # _CS_DARWIN_USER_TEMP_DIR
_USER_CACHE_FOLDER = 65538
_DEVICES = ("null", "zero", "random", "urandom", "tty", "ptmx", "dtracehelper")
_SYSTEM_SOCKETS = ("/private/var/run/mDNSResponder", "/private/var/run/syslog")  # DNS, and logs
# Each of these would have a program outside the sandbox act for the command.
_NO_WAY_OUT = (
    "(deny lsopen)",
    "(deny appleevent-send)",
    "(deny job-creation)",
    "(deny user-preference-write)",
    "(deny signal)",
    "(allow signal (target same-sandbox))",
)


class Seatbelt(Sandbox):
    name = "Seatbelt"

    @classmethod
    def probe(cls, scratch: Path, network: bool) -> Self:
        """With every kind of rule, so that one which this system refuses is found now."""
        paths = (scratch,)
        policy = Policy(
            workspace=scratch, writable=paths, read_only=paths, hidden=paths, network=network
        )
        try:
            done = subprocess.run([*wrapper(policy), "/usr/bin/true"], capture_output=True)
        except FileNotFoundError:
            raise Unavailable(f"there is no {PROGRAM}") from None
        if done.returncode:  # as inside another sandbox
            raise Unavailable(one_line(readable(done.stderr), 200) or "Seatbelt does not start")
        return cls()

    def start(self, launch: Launch, policy: Policy) -> Process:
        return launch.wrapped(wrapper(policy), variables_in_place(policy)).spawn_observed()


class Profile:
    """The last rule that matches decides. Paths are parameters, so no name can add a rule."""

    def __init__(self) -> None:
        self.rules = ["(version 1)", "(allow default)"]
        self.parameters: dict[str, Path] = {}

    def add(self, rule: str, paths: Iterable[Path], match: str = "subpath") -> None:
        """`rule` has {} where a path's filter goes."""
        for path in paths:
            name = f"PATH_{len(self.parameters)}"
            self.parameters[name] = path
            self.rules.append(rule.format(f'({match} (param "{name}"))'))


def wrapper(policy: Policy) -> list[str]:
    profile = Profile()
    if not policy.is_open:
        _confine_writing(profile, policy)
        _confine_reading(profile, policy)
        _confine_sockets(profile, policy)
        profile.rules += _NO_WAY_OUT
    profile.add("(deny file-write* file-link {})", policy.unwritable)
    # Or else moving a folder above it would take it out of the rule's reach.
    profile.add("(deny file-write-unlink {})", _ancestors(policy.unwritable), "literal")
    parameters = [f"-D{name}={path}" for name, path in profile.parameters.items()]
    return [PROGRAM, "-p", "\n".join(profile.rules), *parameters, "--"]


def _confine_writing(profile: Profile, policy: Policy) -> None:
    shared = shared_temporary_folders(policy, _temporary_folders())
    profile.rules.append("(deny file-write* file-link)")
    profile.add("(allow file-write* file-link {})", shared)
    profile.add("(deny file-write* file-link {})", policy.hidden)
    profile.add("(allow file-write* file-link {})", policy.own_folders)
    profile.add("(allow file-write* {})", [Path("/dev", name) for name in _DEVICES], "literal")
    profile.rules.append('(allow file-write* (regex #"^/dev/(ttys[0-9]+|fd/[0-9]+)$"))')


def _confine_reading(profile: Profile, policy: Policy) -> None:
    shown = [*policy.own_folders, *policy.readable]
    shown = [path for path in shown if is_within(path, policy.hidden)]
    profile.add("(deny file-read-data {})", policy.hidden)
    profile.add("(allow file-read-data {})", shown)
    # `getcwd` lists the folders above the one that it is in.
    profile.add("(allow file-read-data {})", _ancestors(shown), "literal")


def _confine_sockets(profile: Profile, policy: Policy) -> None:
    own = policy.own_folders
    if policy.network:
        profile.rules.append("(deny network-outbound (remote unix-socket))")
        system = map(Path, _SYSTEM_SOCKETS)
        profile.add("(allow network-outbound (remote unix-socket {}))", system, "literal")
    else:
        profile.rules.append("(deny network*)")
        profile.add("(allow network-bind network-inbound (local unix-socket {}))", own)
    profile.add("(allow network-outbound (remote unix-socket {}))", own)


def _ancestors(paths: Iterable[Path]) -> list[Path]:
    return sorted({folder for path in paths for folder in path.parents})


def _temporary_folders() -> Iterator[str]:
    """Apple's own tools, such as `mktemp` and `xcrun`, use the user's two whatever TMPDIR says."""
    yield from ("/tmp", "/var/tmp")
    for name in (_USER_TEMPORARY_FOLDER, _USER_CACHE_FOLDER):
        with contextlib.suppress(OSError):
            yield os.confstr(name) or ""
