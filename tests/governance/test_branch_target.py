"""`run --branch`: lanes start from a branch and land on it."""

import pytest

from lumi_actors.testing.scripted_model import edit, finish, shell, write

from harness import LINES, until


@pytest.fixture(autouse=True)
def repository(project):
    project["f"] = LINES
    project[".gitignore"] = ".env\n"
    project[".env"] = "SECRET=1\n"
    project.commit_as_someone()


def subjects(project):
    return project.git("log", "--reverse", "--format=%s", "HEAD..work").splitlines()


def test_lanes_see_the_branch_and_the_persons_checkout_plays_no_part(project, model, swarm):
    project["f"] = "uncommitted\n"
    project["untracked"] = ""
    before = project.files()
    model.play("a", edit("f", "line 1.", "a"), edit(".env", "1", "2"))
    model.play("b", shell("git log -1 --format=%s > log; ls > listing; cat .env > /dev/null"))
    ended = swarm("--branch", "work", "--verify", "grep line f", a={}, b={"depends_on": ["a"]})
    first, _ = subjects(project)
    assert project.git("show", "work:log") == f"{first}\n"
    assert "untracked" not in project.git("show", "work:listing")
    assert project.git("diff", "--name-only", "HEAD", "work").split() == ["f", "listing", "log"]
    assert "Git ignores it: .env" in ended.notices
    assert all(project.files()[path] == before[path] for path in before if "git/" not in path)
    assert ended.result["lanes"][1]["commit"] == project.git("rev-parse", "work").strip()


def test_a_prompt_and_its_follow_up_each_become_a_commit(project, model):
    model.play("agent", write("one", ""), finish("Made one."))
    assert project.run("Make the first of the files.", "--yes", "--branch", "work").code == 0
    model.play("agent", write("two", ""))
    assert project.command("resume", "--message", "Make the second of the files.").code == 0
    assert subjects(project) == ["Make the first of the files", "Make the second of the files"]
    assert "Made one." in model.requests["agent"][2].raw
    assert "two" not in project


def test_a_branch_that_is_checked_out_is_refused_at_the_start_and_awaited_later(project, model):
    current = project.git("branch", "--show-current").strip()
    assert project.run("Work.", "--branch", current).code == 2

    @model.script
    def a():
        yield write("a", "")
        project.git("switch", "-q", "work")

    assert project.run("--yes", "--branch", "work", *project.job(a={})).code == 3
    project.git("switch", "-q", current)
    assert project.command("resume").code == 0
    assert len(subjects(project)) == 1


def test_a_crash_just_after_the_branch_moves_leaves_one_commit(project, model):
    moved = project.scratch / "moved"
    wrapper = project.scratch / "bin/git"
    wrapper.parent.mkdir()
    real = project.git("--exec-path").strip() + "/git"
    wrapper.write_text(
        f'#!/bin/sh\n{real} "$@" || exit\n'
        f'case "$*" in *update-ref*) {real} cat-file -e work:a 2>/dev/null || exit 0\n'
        f"touch {moved}; sleep 100;; esac\n"
    )
    wrapper.chmod(0o755)
    project.env["PATH"] = f"{wrapper.parent}:{project.env['PATH']}"
    model.play("a", edit("f", "line 1.", "line 1.\nadded"), write("a", ""))
    running = project.start("--yes", "--branch", "work", *project.job(a={}))
    until(moved.exists)
    project.kill_all()
    running.process.wait()
    wrapper.unlink()
    ended = project.command("resume", "--json")
    assert len(subjects(project)) == 1
    assert ended.result["changed"] == ["a", "f"]
    assert ended.result["lanes"][0]["commit"] == project.git("rev-parse", "work").strip()
    assert not ended.violations


def test_output_built_from_uncommitted_source_does_not_open_the_gate(project, model):
    project[".git/info/exclude"] = "dist/\n"
    project["ui.ts"] = ""
    project["dist/bundle.js"] = ""
    model.play("a", write("a", ""))
    ended = project.run("--yes", "--branch", "work", *project.job("ls dist/bundle.js", a={}))
    assert ended.code == 1
    assert "--setup" in ended.result["summary"]
    assert not subjects(project)
