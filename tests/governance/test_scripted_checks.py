"""An old failure in a script that the check runs hides no new one."""

import shutil
import sys

import pytest

from lumi_actors.testing.scripted_model import edit, write

from harness import PYTEST

RUFF = f"{sys.executable} -m ruff check --no-cache --select F ."


@pytest.mark.parametrize(
    ("check", "path", "text"),
    [
        ("make check", "Makefile", f"check:\n\t{RUFF}\n\tgit diff --quiet\n\t{PYTEST} -x\n"),
        ("sh check.sh", "check.sh", f"set -e\n{RUFF}\n{PYTEST} -x\necho done\n"),
    ],
    ids=["make", "sh"],
)
def test_an_old_finding_does_not_keep_the_tests_from_running(project, model, check, path, text):
    if not shutil.which(check.split()[0]):
        pytest.skip("needs make")
    project[path] = text
    project["lib.py"] = "import os\nN = 1\n"
    project["test_lib.py"] = "import lib\n\ndef test_one():\n    assert lib.N == 1\n"
    model.play("good", write("notes.txt", ""))
    model.play("bad", edit("lib.py", "N = 1", "N = 2"))
    ended = project.run("--yes", "--max-repairs", "0", *project.job(check, good={}, bad={}))
    assert ended.lanes == {"good": "completed", "bad": "failed"}
    assert ended.result["lanes"][0]["checks"][0]["outcome"] == "no_worse"
    assert (project.root / path).read_text() == text


def test_a_script_with_nothing_to_change_is_not_run_twice_on_the_same_files(project, model):
    log = project.scratch / "runs"
    project["check.sh"] = f"ls notes.txt >> {log} 2>&1\n{RUFF}\n"
    project["lib.py"] = "import os\n"
    model.play("lane", write("notes.txt", ""))
    ended = project.run("--yes", "--sandbox", "off", *project.job("sh check.sh", lane={}))
    assert ended.lanes == {"lane": "completed"}
    assert len(log.read_text().splitlines()) == 2
