"""Runs rewritten scripts with a ruff that fails and a mypy that passes."""

import json
import os
import shutil
import subprocess

import pytest

from lumi_actors.checks import passing_over
from lumi_actors.checks.reading import read_report
from lumi_actors.checks.rewriting import rewritten

PROGRAMS = {
    "ruff": "#!/bin/sh\necho 'a.py:1:1: F401 unused'; echo 'Found 1 error.'; exit 1\n",
    "mypy": '#!/bin/sh\necho "ran mypy $*"\n',
    passing_over.PROGRAM_NAME: passing_over.PROGRAM,
}


def script(text):
    return "sh check.sh", {"check.sh": text}


def make(text):
    return "make check", {"Makefile": text}


def npm(**scripts):
    return "npm test", {"package.json": json.dumps({"scripts": scripts}, indent=2)}


def rewrite(command, files):
    return rewritten(command, lambda path: files[path].encode() if path in files else None)


@pytest.fixture
def run(tmp_path):
    def run(command, files):
        if not shutil.which(command.split()[0]):
            pytest.skip(f"needs {command.split()[0]}")
        edited = {path: content.decode() for path, content in rewrite(command, files).files.items()}
        for path, text in (PROGRAMS | files | edited).items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_text(text)
            (tmp_path / path).chmod(0o755)
        environment = {
            "PATH": f"{tmp_path}:{os.environ['PATH']}",
            "npm_config_update_notifier": "false",
            passing_over.VARIABLE: str(tmp_path / passing_over.PROGRAM_NAME),
        }
        return subprocess.run(
            ["sh", "-c", f"{command} 2>&1"],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )

    return run


@pytest.mark.parametrize(
    ("command", "files"),
    [
        script("set -eu\n# é\nruff check .\nmypy\necho done\nexit 0\n"),
        script("set -o errexit\ntrap 'echo bye' EXIT\nA=1 ruff 2>&1\nexec mypy\n"),
        script("ruff || exit 1\nmypy\n"),
        script("ruff || { echo no; exit 1; }\nmypy\n"),
        script("set -e\nlint() {\n  (cd . && ruff)\n}\nif true; then\n  lint\nfi\nmypy\n"),
        script("set -e\nfor each in a; do\n  ruff\ndone\nmypy\n"),
        ("./ci/all", {"ci/all": "#!/bin/sh -e\n. ci/lint.sh\nmypy\n", "ci/lint.sh": "ruff\n"}),
        make("# é\ndefine A\né\nendef\ncheck:\n\t@ruff check \\\n\t  .\n\tmypy\n"),
        make("LINT = env ruff\ncheck: lint\n\tmypy\nlint:\n\t$(LINT) $$PWD\n"),
        make("check:\n\t$(MAKE) lint\n\tmypy\nlint:\n\truff\n"),
        npm(test="ruff && mypy"),
        npm(pretest="ruff", test="mypy"),
        npm(test="npm run style && npm run unit", style="ruff", unit="mypy"),
    ],
)
def test_a_script_goes_on_after_a_checker_and_its_failure_is_kept(run, tmp_path, command, files):
    ended = run(command, files)
    assert "ran mypy" in ended.stdout
    assert passing_over.failures_in((tmp_path / passing_over.RECORD_NAME).read_bytes()) == [1]
    assert read_report(ended.stdout, [], ended.returncode).failed == {"a.py: F401 unused": 1}


def test_the_arguments_that_npm_appends_still_arrive(run):
    _, files = npm(test="ruff && mypy")
    assert "ran mypy --strict" in run("npm test -- --strict", files).stdout


@pytest.mark.parametrize(
    ("command", "files"),
    [script("set -e\nruff\nfalse\nmypy\n"), make("check:\n\truff\n\t@false\n\tmypy\n")],
)
def test_another_failure_ends_the_script_and_is_not_taken_for_the_checkers(run, command, files):
    ended = run(command, files)
    assert "ran mypy" not in ended.stdout
    assert read_report(ended.stdout, [], ended.returncode) is None


@pytest.mark.parametrize(
    ("command", "files"),
    [
        script("ruff\nmypy\n"),
        script("set -e\nset +e\nruff\nmypy\n"),
        script("set -e\nruff || true\nmypy\n"),
        script("set -e\nruff && echo clean\nmypy\n"),
        script("set -e\nif ruff; then echo clean; fi\nmypy\n"),
        script("set -e\nruff > log\nmypy\n"),
        script("set -e\nruff | cat\nmypy\n"),
        script("set -e\nruff &\nmypy\n"),
        script("set -e\nruff\necho done\n"),
        script("set -e\nruff\nmypy 'unclosed\n"),
        script("set -e\nsh check.sh\n"),
        make("check:\n\t-ruff\n\tmypy\n"),
        make("check:\n\tcc a.c\n\tmypy\n"),
        make(".ONESHELL:\ncheck:\n\truff\n\tmypy\n"),
        make("LINT = @bin/ruff\ncheck:\n\t$(LINT)\n\tmypy\n"),
        npm(test="jest"),
        npm(test="tsc && jest"),
        npm(test="npm run build && jest", build="tsc --noEmit && vite build"),
        npm(test="npm run lint || true; npm run lint && jest", lint="eslint ."),
        ("npm test", {"package.json": "{"}),
    ],
)
def test_other_scripts_are_unchanged(command, files):
    assert rewrite(command, files).files == {}


def test_only_the_script_changes_in_a_manifest():
    manifest = '{\r\n\t"a": {"scripts": {}},\r\n\t"scripts": { "test": "jest --bail é" }\r\n}'
    result = rewrite("yarn test", {"package.json": manifest})
    assert result.files == {"package.json": manifest.replace(" --bail", "").encode()}
    assert result.lifts_a_stop


def test_added_options_alone_lift_no_stop():
    result = rewrite(*script("pytest -q\n"))
    assert b"--maxfail=0" in result.files["check.sh"]
    assert not result.lifts_a_stop


def test_a_failure_whose_output_went_elsewhere_is_noticed():
    assert not passing_over.shows_each("", [1])
