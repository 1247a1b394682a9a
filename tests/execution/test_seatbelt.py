"""The profile is tested here as text. On a Mac, the tests of confinement run it."""

import re
from pathlib import Path

import pytest

from lumi_actors.execution.policy import Policy, PrivateFolders
from lumi_actors.execution.seatbelt import wrapper

WORKSPACE = Path('/Users/me/a") (allow default')
DATA = Path("/Users/me/.dietcode")
VIEW = DATA / "checkouts/0"
LANE = Policy(
    workspace=WORKSPACE,
    writable=(VIEW / "files",),
    hidden=(DATA, Path("/Users/me/.ssh")),
    private=PrivateFolders(VIEW / "tmp", Path("/private/tmp/lumi-1/tmp-0"), VIEW / "cache"),
)
SERVER = Policy(workspace=WORKSPACE, read_only=(WORKSPACE,))


def allows(policy, operation, path):
    """As Seatbelt decides: by the last rule that matches."""
    _, _, profile, *words, _ = wrapper(policy)
    paths = dict(word.removeprefix("-D").split("=", 1) for word in words)
    verdict = True
    for rule in profile.splitlines():
        action, *operations = rule.strip("()").partition("(")[0].split()
        names_it = any(operation.startswith(each.rstrip("*")) for each in operations)
        scope = re.search(r'\((subpath|literal) \(param "(\w+)"', rule)
        if scope:
            base = Path(paths[scope[2]])
            applies = path.is_relative_to(base) if scope[1] == "subpath" else path == base
        else:
            applies = rule.count("(") == 1
        if names_it and applies:
            verdict = action == "allow"
    return verdict


@pytest.mark.parametrize(
    ("policy", "operation", "path", "is_allowed"),
    [
        (LANE, "file-write-data", VIEW / "files/a", True),
        (LANE, "file-write-data", VIEW / "tmp/a", True),
        (LANE, "file-write-data", Path("/dev/null"), True),
        (LANE, "file-write-mode", WORKSPACE / "a", False),
        (LANE, "file-link", WORKSPACE / "a", False),
        (LANE, "file-write-data", DATA / "checkouts/1/files/a", False),
        (LANE, "file-read-data", WORKSPACE / "a", True),
        (LANE, "file-read-data", VIEW / "files/a", True),
        (LANE, "file-read-data", VIEW, True),
        (LANE, "file-read-data", DATA / "secrets.json", False),
        (LANE, "file-read-data", Path("/Users/me/.ssh/id"), False),
        (LANE, "network-outbound", VIEW / "tmp/socket", True),
        (SERVER, "file-write-data", Path("/Users/me/notes"), True),
        (SERVER, "file-write-create", WORKSPACE / "a", False),
        (SERVER, "file-write-unlink", WORKSPACE.parent, False),
    ],
)
def test_the_profile_says_what_the_policy_does(policy, operation, path, is_allowed):
    assert allows(policy, operation, path) == is_allowed


def test_no_path_is_part_of_the_profiles_text():
    assert "/Users" not in wrapper(SERVER)[2]
