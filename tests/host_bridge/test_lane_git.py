import pytest

from lumi_actors.testing.scripted_model import call, edit, finish, shell


@pytest.fixture(autouse=True)
def uncommitted_work(project):
    project["f"] = "committed\n"
    project["g"] = "g\n"
    project.commit()
    project.git("branch", "-M", "main")
    project.git("branch", "other")
    project["f"] = "uncommitted\n"
    project["notes"] = "untracked\n"
    yield
    assert (project["f"], project["notes"]) == ("uncommitted\n", "untracked\n")


def test_the_users_branch_holds_their_uncommitted_work(project, model, swarm):
    commands = "git checkout main && git reset --hard main && git checkout -b new && touch a"
    model.play("lane", shell(f"{commands} && git add a && git commit --amend -m more"))
    assert swarm(lane={}).code == 0
    assert "a" in project


def test_a_lane_that_leaves_its_base_is_turned_back(project, model, swarm):
    @model.script
    def lane():
        yield shell("git checkout other && touch a")
        assert "git reset --soft" in (yield finish()).news
        yield shell("git checkout main")

    assert swarm(lane={}).code == 0
    assert "a" in project


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_a_stash_outlives_the_run_and_is_not_forgotten(project, model, sandbox):
    model.play("lane", edit("g", "g", "new"), shell("git stash"), finish(), shell("git stash pop"))
    assert project.run("--allow-command", "git stash", *project.job(lane={})).code == 3
    assert project.command("resume", "--yes", "--sandbox", sandbox).code == 0
    assert "left in the stash" in model.told("lane")[2]
    assert project["g"] == "new\n"


def test_reverting_the_users_work_is_questioned(project, model):
    model.play("lane", shell("git revert --no-edit HEAD"), finish(), shell("git revert -n HEAD"))
    assert project.run("--yes", *project.job(lane={})).code == 0
    assert "uncommitted work in f" in model.told("lane")[1]


def test_untracked_files_are_not_the_lanes_to_track_or_sweep_away(project, model):
    project["git~1"] = "uncommitted\n"
    project["odd/.GIT/x"] = "uncommitted\n"
    project.git("-c", "core.protectNTFS=false", "add", "git~1")
    project.git("worktree", "add", "-q", "trees/side", "other")
    project.at_home(".config/git/ignore", "*.local\n")
    sweeping = "git add -A && git reset -q --hard && git stash -uq && git clean -fdq"
    model.play("first", shell("touch landed"))
    model.play(
        "lane",
        shell(f"touch new.local && {sweeping} && git ls-files && ls *.local"),
        call("search_files", regex="untracked"),
        shell("git grep -l ^g | xargs sed -i s/g/h/ && cp notes .git && git clean -fxq notes"),
        finish(),
        shell("cp .git/notes ."),
    )
    assert project.run("--yes", *project.job(first={}, lane={"depends_on": ["first"]})).code == 0
    listed, found, _, objection, *_ = model.told("lane")
    assert listed.startswith("f\ng\ngit~1\nlanded\nnew.local\n")
    assert found.startswith("notes")
    assert "uncommitted work in notes" in objection
    assert (project["g"], project["trees/side/g"]) == ("h\n", "g\n")


def test_a_script_that_sweeps_away_untracked_files_is_questioned(project, model):
    project["tidy.sh"] = "git clean -fxq notes\n"
    project["old/draft"] = "unwanted\n"
    tidying = "cp notes .git && sh tidy.sh && rm -r old"
    model.play("lane", shell(tidying), finish(), shell("cp .git/notes ."))
    assert project.run("--yes", *project.job(lane={})).code == 0
    assert "uncommitted work in notes.\n" in model.told("lane")[1]


def test_a_side_branch_is_not_forgotten_and_outlives_a_failed_check(project, model, swarm):
    aside = "git checkout -b side && touch a && git add a && git commit -m a && git checkout main"
    model.play("lane", shell(aside), finish(), finish(), shell("git checkout side -- a"))
    assert swarm(lane={"verify": "ls a"}).code == 0
    assert "a" in project
    assert "branch side" in model.told("lane")[1]
    assert "check failed" in model.told("lane")[2]


def test_a_rebase_that_keeps_the_users_work_is_accepted(project, model):
    aside = "git checkout other && touch a && git add a && git commit -m a && git checkout main"
    model.play("lane", shell(f"{aside} && git rebase other"))
    ended = project.run("--yes", *project.job(lane={}))
    assert ended.code == 0
    assert "a" in project
    assert not ended.events("completion_refused")
