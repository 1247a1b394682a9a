"""Private files, deep folders, and a Git that fails."""

import os
import subprocess

import pytest

from lumi_actors.messages.errors import Failed
from lumi_actors.messages.host import REGULAR
from lumi_actors.substrate.fs.files import remove
from lumi_actors.substrate.git import patches
from lumi_actors.substrate.git.objects import Objects
from lumi_actors.substrate.git.trees import Change, Entry
from lumi_actors.testing.scripted_model import finish, shell

from harness import LINES

DEEP = "d/" * 1200


def test_a_chmod_lands_and_a_rewrite_opens_nothing(project, model):
    project["open.sh"] = "chmod 644 by-script\n"
    project["edit.sh"] = "echo new > copy; mv copy edited; chmod 644 edit*\n"
    project["inner"] = "chmod 644 in-place; echo new >> in-place\n"
    expected = {"by-name": 0o644, "by-script": 0o644, "after-git": 0o644, "by-git": 0o600}
    expected |= {"edited": 0o644, "in-place": 0o644}
    for name in expected:
        project[name] = "old\n"
        (project.root / name).chmod(0o600)
    project.commit()
    model.play(
        "a",
        shell("echo new | tee -a by-git after-git; git stash -q; git stash pop -q"),
        shell("sh open.sh"),
        shell("sh edit.sh; cat inner | sh"),
        shell("echo new >> by-name; chmod 644 by-name after-git"),
        shell("echo newer >> by-git"),
    )
    assert project.run("--yes", *project.job(a={})).code == 0
    assert {name: (project.root / name).stat().st_mode & 0o777 for name in expected} == expected


def test_deep_folders_break_neither_a_lane_nor_the_clean_up(project, model):
    project[".gitignore"] = "ignored\n"
    theirs = [f"{top}/{DEEP}" for top in ("empty", "ignored", "full")]
    try:
        subprocess.run(["mkdir", "-p", *theirs], cwd=project.root, check=True)
        project.play(shell(f"touch full/{DEEP}f"))
        own = f"mkdir -p own/{DEEP}; touch own/{DEEP}f"
        model.play("a", shell(own), finish(), shell("mv own ignored/own; touch small"))
        assert project.run("--yes", "--sandbox", "off", *project.job(a={})).code == 0
        assert "100 levels" in model.told("a")[1]
        assert "small" in project
        assert project.command("storage", "--full").code == 0
        assert not list(project.data.glob("workspaces/*/checkouts/*/files"))
    finally:  # pytest cannot
        remove(project.root)
        remove(project.data)


def test_a_folder_is_removed_though_its_paths_are_too_long_for_the_system(tmp_path):
    folder = os.open(tmp_path, os.O_RDONLY)
    for _ in range(100):
        os.mkdir("x" * 200, dir_fd=folder)
        inner = os.open("x" * 200, os.O_RDONLY, dir_fd=folder)
        os.close(folder)
        folder = inner
    os.close(folder)
    remove(tmp_path / ("x" * 200))
    assert not os.listdir(tmp_path)


def merged(folder, ending=""):
    objects = Objects(folder / "shadow.git")
    texts = (LINES, f"first\n{LINES}", f"{LINES}last\n")
    base, wanted, current = (Entry(REGULAR, objects.write((t + ending).encode())) for t in texts)
    return patches.merge(objects, Change("f", base, wanted), current)


@pytest.mark.parametrize("ending", ["exit 1", "exit 128", "exit 255", "kill -9 $$"])
def test_a_git_that_fails_is_no_conflict(tmp_path, monkeypatch, ending):
    (tmp_path / "git").write_text(f"#!/bin/sh\necho 'fatal: out of memory' >&2\n{ending}\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Failed, match="out of memory"):
        merged(tmp_path)


def test_binary_files_do_conflict(tmp_path):
    with pytest.raises(patches.Conflict):
        merged(tmp_path, "\0")
