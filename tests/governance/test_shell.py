import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lumi_actors.governance.permissions.shell import parse, pattern_for


def is_allowed(command, *patterns):
    parsed = parse(command)
    return parsed.certain and not parsed.unmatched(patterns)


@pytest.mark.parametrize(
    "command",
    [
        "echo",
        "echo 'a && touch b' \"$HOME ${USER}\" '$(id)' '`id`'",
        "echo a | echo b; (echo c) || echo $(echo d) &",
        "echo a 2>&1 >/dev/null # > comment",
        "echo a \\\n  b",
        "echo 'two\nlines'",
    ],
)
def test_commands_that_are_only_echo(command):
    assert is_allowed(command, "echo *")


@pytest.mark.parametrize(
    "command",
    [
        "echo a && touch b",
        "echo a & touch b",
        "echo a\ntouch b",
        "echo a\n\\touch b",
        "echo $(touch b)",
        'echo "`touch b`"',
        "echo `echo \\`touch b\\``",
        "echo ${x:-`touch b`}",
        "echo <(touch b)",
        "echo a\\\n#;touch b",
        'echo "$\\\n(touch b)"',
        "echo $'\\\\'; touch b #'",
        "echo a > b",
        "echo a >& b",
        "echo a > /dev/null b > c",
        "echo <<E\n`touch b`\nE",
        "echo ${x@P}",
        "echo $((x))",
        "PATH=. echo a",
        "PATH=.; echo a",
        "echo() { echo; }; echo a",
        "echoes",
        "echo 'unclosed",
    ],
)
def test_commands_that_do_more(command):
    assert not is_allowed(command, "echo *")


def test_a_redirect_can_be_allowed_by_its_own_pattern():
    assert is_allowed("echo a > out.log", "echo *", "> *.log")


@pytest.mark.parametrize(
    ("part", "pattern"),
    [
        ("git diff -p", "git diff *"),
        ("python -m pytest x", "python -m pytest *"),
        ("> a*", "> a?"),
        ("git -C x log", "git -C x log"),
        ("rm a", "rm a"),
    ],
)
def test_what_always_allows(part, pattern):
    assert pattern_for(part) == pattern


PIECES = ["echo", " ", "\n", "\\", "'", '"', "`", "$(", ")", "${x:-", "}", "#", ";", "&", "$"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from([*PIECES, "touch made", "<<E\n", "\nE\n", ">made"]), max_size=9))
def test_bash_agrees_with_the_parser(tmp_path_factory, pieces):
    command = "echo " + "".join(pieces)
    if "made" in command and is_allowed(command, "echo *"):
        folder = tmp_path_factory.mktemp("bash")
        subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, input=b"")
        assert not os.listdir(folder), command
