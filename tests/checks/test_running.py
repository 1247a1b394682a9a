import shlex
import subprocess

import pytest

from lumi_actors.checks.running import to_the_end, variables

PYTEST_OPTIONS = "--continue-on-collection-errors --maxfail=0"


def test_the_users_options_are_kept_and_win():
    added = variables("/a folder/report.xml", {"PYTEST_ADDOPTS": "-k 'a or b'"})
    options = shlex.split(added["PYTEST_ADDOPTS"])
    assert options == ["--junitxml=/a folder/report.xml", "-k", "a or b"]


def test_nothing_is_added_for_a_user_who_turned_junit_off():
    assert variables("/report.xml", {"PYTEST_ADDOPTS": "-p no:junitxml"}) == {}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest -x -q", f"pytest -q {PYTEST_OPTIONS}"),
        ("pytest --maxfail 2 -k 'é'", f"pytest -k 'é' {PYTEST_OPTIONS}"),
        ("pytest -x", f"pytest {PYTEST_OPTIONS}"),
        ("pytest -- tests", f"pytest {PYTEST_OPTIONS} -- tests"),
        ("A=1 uv run python -m pytest 2>&1", f"A=1 uv run python -m pytest {PYTEST_OPTIONS} 2>&1"),
        ("cd app && .venv/bin/pytest", f"cd app && .venv/bin/pytest {PYTEST_OPTIONS}"),
        ("cargo test -- --nocapture", "cargo test --no-fail-fast -- --nocapture"),
        ("go test -failfast ./...", "go test ./..."),
        ("npx jest --bail src", "npx jest src"),
        ("npx vitest run --bail 1", "npx vitest run"),
        ("npm test -- --bail=1", "npm test --"),
        ("make lint test", "make lint test -k"),
    ],
)
def test_options_that_stop_early_are_undone(command, expected):
    assert to_the_end(command) == expected


@pytest.mark.parametrize(
    "command",
    [
        "",
        "sh check.sh",
        "echo pytest -x",
        "pytest 'unclosed",
        "make build && mypy .",
        "make build test",
        "tsc -b && jest",
        "ruff check . || true && mypy .",
        "ruff check . && exec mypy .",
        "ruff check . && mypy . &",
        "ruff check . && # why\n mypy .",
        "cargo test --no-fail-fast",
    ],
)
def test_other_commands_are_unchanged(command):
    assert to_the_end(command) == command


def run(command):
    """With a ruff that fails and a mypy that passes."""
    tools = "ruff() { echo ran ruff; return 1; }; mypy() { echo ran mypy; }\n"
    result = subprocess.run(
        ["sh", "-c", tools + to_the_end(command)], capture_output=True, text=True
    )
    ran = [line.split()[1] for line in result.stdout.splitlines() if line.startswith("ran ")]
    return ran, result.returncode


@pytest.mark.parametrize(
    ("command", "expected_programs", "expected_code"),
    [
        ("ruff && mypy", ["ruff", "mypy"], 1),
        ("mypy && mypy", ["mypy", "mypy"], 0),
        ("mypy && ruff", ["mypy", "ruff"], 1),
        ("ruff && \\\n  mypy \\\n  && mypy\n", ["ruff", "mypy", "mypy"], 1),
        ("ruff && mypy >/dev/null", ["ruff"], 1),
        ("ruff && mypy 2>&1 | cat", ["ruff", "mypy"], 1),
        ("set -e; ruff && mypy", ["ruff", "mypy"], 1),
        ("(cd . && ruff) && mypy", ["ruff", "mypy"], 1),
        ("ruff && (exit 3) && mypy", ["ruff"], 1),
        ("ruff && false && mypy", ["ruff"], 1),
        ("false && ruff && mypy", [], 1),
    ],
)
def test_a_chain_goes_on_only_after_a_checker(command, expected_programs, expected_code):
    programs, code = run(command)
    assert programs == expected_programs
    assert code == expected_code
