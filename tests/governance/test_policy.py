"""The command permission variable."""

import pytest

from lumi_actors.governance.permissions.policy import objection
from lumi_actors.messages.customization import CommandPolicy
from lumi_actors.testing.scripted_model import shell

ALLOWING = CommandPolicy(allow=("echo *", "git *"), deny=("git push*",))
DENYING = CommandPolicy(deny=("rm *",), allow_redirects=True)


@pytest.mark.parametrize(
    ("policy", "command"),
    [
        *((ALLOWING, c) for c in ("echo a && git log | echo", "echo '`a`\n'", '(echo "a\nb")')),
        *((DENYING, c) for c in ("ls > out 2>&1", "echo rm x", "git rm x")),
    ],
)
def test_allowed(policy, command):
    assert objection(policy, command) is None


@pytest.mark.parametrize(
    ("policy", "command"),
    [
        *((ALLOWING, c) for c in ("echo a & ls", "echo $(ls)", "echo a; git  push", "echo a > f")),
        *(
            (ALLOWING, c)
            for c in ("echo a\necho b", 'echo "`echo`"', "echo 'a", "echo 2>/dev/null")
        ),
        *((DENYING, c) for c in ("A=1 rm x", "/bin/rm x", '"r"m x', "sudo -n rm x", "(ls; rm x)")),
        (DENYING, "for f in *; do rm $f; done"),
    ],
)
def test_refused(policy, command):
    assert objection(policy, command)


def test_no_approval_overrides_it_and_a_malformed_one_stops_the_run(project, model):
    project.env["CLINE_COMMAND_PERMISSIONS"] = '{"deny": ["touch b*"]}'
    told = project.play(shell("touch a"), shell("true && touch b"))
    assert "a" in project
    assert "b" not in project
    assert "forbid" in told[1]
    for text in ('{"allow": ["x"', '{"alow": []}', '{"deny": "rm *"}'):
        project.env["DIETCODE_COMMAND_PERMISSIONS"] = text
        ended = project.run("Work.", "--yes")
        assert ended.code == 2
        assert "DIETCODE_COMMAND_PERMISSIONS" in ended.err
