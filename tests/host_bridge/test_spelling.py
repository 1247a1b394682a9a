"""On a disk that ignores case and Unicode form, which a preloaded library makes of any other."""

import subprocess
import sys
from pathlib import Path

import pytest

from lumi_actors.testing.scripted_model import call, edit, finish, read, shell, write

COMPOSED = "caf\N{LATIN SMALL LETTER E WITH ACUTE}.txt"
DECOMPOSED = "cafe\N{COMBINING ACUTE ACCENT}.txt"
BEFORE = {
    ".gitignore": ".env\n",
    "button.js": "button\n",
    COMPOSED: "coffee\n",
    "Src/deep/main.py": "main\n",
    "Src/.env": "KEY=1\n",
}
AFTER = {
    ".gitignore": ".env\n",
    "Button.js": "button\n",
    DECOMPOSED: "coffee\n",
    "src/deep/main.py": "main\nmore\n",
    "src/.env": "KEY=1\n",
}
RENAME = (
    f"git mv button.js Button.js && mv {COMPOSED} x && mv x {DECOMPOSED}"
    " && mv Src x && mv x src && echo more >> SRC/deep/main.py"
)
OPTIONS = ("--yes", "--sandbox", "off")  # a sandbox would hide the library


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("library") / "folding_disk.so"
    source = Path(__file__).with_name("folding_disk.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", built, source, "-ldl"], check=True)
    return built


@pytest.fixture(autouse=True)
def folding_disk(project, request):
    if sys.platform == "linux":
        project.env["LD_PRELOAD"] = str(request.getfixturevalue("library"))
        project.env["FOLDING_DISK"] = str(project.scratch)
    for path, text in BEFORE.items():
        project[path] = text
    project.commit_as_someone()
    assert project.git("config", "core.ignorecase") == "true\n"


def files(project):
    found = project.files().items()
    return {path: data.decode() for path, (_, data) in found if not path.startswith(".git/")}


def test_a_lane_s_renames_land_and_are_undone(project, model):
    model.play("a", shell(RENAME))
    model.play("b", edit("BUTTON.JS", "button", "edited"), shell("ls . src"))
    assert project.run(*OPTIONS, *project.job(a={}, b={"depends_on": ["a"]})).code == 0
    assert files(project) == AFTER | {"Button.js": "edited\n"}
    assert "button.js" not in model.told("b")[1]  # though Git's index still has that name
    assert project.command("undo", "--lane", "b", "--yes").code == 0
    assert project.command("commit").code == 0
    committed = project.git("ls-tree", "-r", "--name-only", "HEAD").split()
    assert {"Button.js", "src/deep/main.py"} <= set(committed)
    assert project.command("undo", "--lane", "a", "--yes").code == 0
    assert files(project) == BEFORE


def test_the_root_agent_s_renames_are_restored(project):
    told = project.play(
        shell(RENAME),
        call("move_files", oldPath="Button.js", newPath="BUTTON.js"),
        call("move_files", oldPath=DECOMPOSED, newPath="button.js"),
        write("SRC/new.py", "new\n"),
        read("src/DEEP/Main.py"),
        options=OPTIONS,
    )
    assert "for the same name" in told[2]
    assert "more" in told[4]
    assert set(files(project)) == {*AFTER, "BUTTON.js", "src/new.py"} - {"Button.js"}
    assert project.restore("1").code == 0
    assert files(project) == BEFORE


@pytest.mark.skipif(sys.platform != "linux", reason="needs two kinds of disk")
def test_two_spellings_from_a_disk_that_tells_them_apart_do_not_land(project, model):
    project.env["FOLDING_DISK"] = str(project.root)
    make = "echo 1 > new; echo 2 > NEW; echo 3 > BUTTON.js; mkdir SRC; echo 4 > SRC/other"
    abandon = call("attempt_completion", result="Done.", abandon=["new", "BUTTON.js", "SRC"])
    model.play("a", shell(make), finish(), abandon)
    assert project.run(*OPTIONS, *project.job(a={})).code == 0
    assert model.told("a")[1].count("for the same name") == 3
    assert files(project) == BEFORE | {"NEW": "2\n"}


def test_the_checked_out_branch_is_refused_under_another_spelling(project):
    project.git("branch", "-m", "trunk")
    refused = project.command(*project.words("Work.", "--branch", "Trunk"))
    assert "beside the branch trunk" in refused.err
