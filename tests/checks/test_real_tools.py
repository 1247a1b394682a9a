"""Runs checks as the gate does, with the tools that are installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lumi_actors.checks.ratchet import lost_tests, new_failures
from lumi_actors.checks.reading import read_report
from lumi_actors.checks.running import rejects_variables, to_the_end, variables

pytestmark = pytest.mark.slow

TESTS = """\
import pytest

def test_old():
    assert False

@pytest.mark.parametrize("text", ["a - b", "c.d::e"])
def test_text(text):
    assert not text

class TestSum:
    def test_adds(self):
        pass

@pytest.mark.xfail
def test_known():
    assert False
"""
FAILED = {
    "tests/test_lib.py::test_old": 1,
    "tests/test_lib.py::test_text[a - b]": 1,
    "tests/test_lib.py::test_text[c.d::e]": 1,
}


class Folder:
    def __init__(self, root):
        self.root = root / "project"
        self.junit = root / "a report.xml"
        self.output = ""
        self.write("tests/test_lib.py", TESTS)

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def check(self, command):
        self.junit.unlink(missing_ok=True)
        environment = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        environment |= variables(str(self.junit), environment)
        run = subprocess.run(
            ["sh", "-c", command],
            cwd=self.root,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.output = run.stdout
        junit = [self.junit.read_bytes()] if self.junit.exists() else []
        return read_report(run.stdout, junit, run.returncode)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.mark.parametrize("options", ["-qq", "-rN", "-v --junitxml=own.xml"])
def test_pytest_names_each_test_in_one_way(folder, options):
    report = folder.check(f"pytest {options}")
    assert report.failed == FAILED
    assert report.passed == {"tests/test_lib.py::TestSum::test_adds"}
    assert report.skipped == {"tests/test_lib.py::test_known"}


def test_pytest_run_twice_loses_no_failure(folder):
    folder.write("more/test_more.py", "def test_more(): assert False\n")
    report = folder.check("pytest -q tests; pytest -q more")
    assert report.failed == FAILED | {"more/test_more.py::test_more": 1}
    assert not report.names_every_test


def test_pytest_without_its_junit_plugin_rejects_the_variables(folder):
    assert folder.check("pytest -p no:junitxml") is None
    assert rejects_variables(folder.output)


def test_a_test_that_ends_the_process_is_not_hidden_by_an_old_failure(folder):
    folder.write("tests/test_more.py", "import os\ndef test_exit(): os._exit(1)\n")
    assert folder.check("pytest -q") is None


def test_pytest_goes_past_a_collection_error_and_a_failure(folder):
    folder.write("pytest.ini", "[pytest]\naddopts = -x\n")
    folder.write("tests/test_broken.py", "import missing\n")
    report = folder.check(to_the_end("pytest -xq"))
    assert report.failed == FAILED | {"tests/test_broken.py: cannot be collected": 1}
    assert not report.is_complete


def test_a_skip_is_noticed_in_a_run(folder):
    before = folder.check("pytest -q")
    folder.write(
        "tests/test_lib.py", TESTS.replace("def test_old", "@pytest.mark.skip\ndef test_old")
    )
    lost = lost_tests(before, folder.check("pytest -q"))
    assert list(map(str, lost)) == ["skips the test test_old (tests/test_lib.py)"]


def test_an_old_finding_does_not_hide_a_new_failure_later_in_a_chain(folder):
    command = to_the_end("ruff check --select F . && pytest -q")
    folder.write("lib.py", "import os\n")
    before = folder.check(command)
    folder.write("tests/test_lib.py", TESTS.replace("pass", "assert False"))
    after = folder.check(command)
    assert new_failures(before, after) == ["tests/test_lib.py::TestSum::test_adds"]


def test_a_silent_failure_later_in_a_chain_is_unreadable(folder):
    folder.write("lib.py", "import os\n")
    assert folder.check(to_the_end("ruff check --select F . && test -f missing")) is None


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_goes_on_to_the_next_checker(folder):
    folder.write("lib.py", "import os\n")
    rules = ["check: lint test", "lint:", "\truff check --select F .", "test:", "\tpytest -q"]
    folder.write("Makefile", "\n".join(rules))
    report = folder.check(to_the_end("make check"))
    assert report.failed == FAILED | {"lib.py: F401 `os` imported but unused": 1}


@pytest.mark.parametrize(
    "command",
    [
        "ruff check --select F lib.py",
        "ruff check --select F --output-format concise lib.py",
        "ruff format --check lib.py",
        "mypy --pretty --follow-imports=skip lib.py",
    ],
)
def test_findings_keep_their_names_when_lines_move(folder, command):
    code = "def f() -> str:\n    return 1\ndef f() -> None: ...\n"
    folder.write("lib.py", code)
    before = folder.check(command)
    folder.write("lib.py", "# A comment.\n" * 1000 + code)
    assert before.failed
    assert folder.check(command).failed == before.failed


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_node(folder, reporter):
    folder.write(
        "a.test.js",
        'const test = require("node:test");\n'
        'test("good", () => {});\n'
        'test("bad", () => { throw new Error("no") });\n',
    )
    report = folder.check(f"node --test --test-reporter={reporter}")
    assert report.failed == {"bad": 1}
    assert report.passed == {"good"}
