import pytest

from lumi_actors.demo.scripted import finish, shell, write


@pytest.fixture(autouse=True)
def uncommitted_work(project):
    project["f"], project["g"] = "committed\n", "g\n"
    project.commit()
    project.git("branch", "-M", "main")
    project.git("branch", "other")
    project["f"], project["notes"] = "uncommitted\n", "untracked\n"
    yield
    assert (project["f"], project["notes"]) == ("uncommitted\n", "untracked\n")


def test_the_users_branch_holds_their_uncommitted_work(project, model, swarm):
    commands = "git checkout main && git reset --hard main && git checkout -b new && touch a"
    model.play("lane", shell(f"{commands} && git add a && git commit --amend -m more"))
    assert swarm(lane={}).code == 0 and "a" in project


def test_a_lane_that_leaves_its_base_is_turned_back(project, model, swarm):
    @model.script
    def lane():
        yield shell("git checkout other && touch a")
        assert "git reset --soft" in (yield finish()).news
        yield shell("git checkout main")

    assert swarm(lane={}).code == 0 and "a" in project


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_a_stash_outlives_the_run_and_is_not_forgotten(project, model, sandbox):
    model.play("lane", write("g", "new\n"), shell("git stash"), finish(), shell("git stash pop"))
    assert project.run("--allow-command", "git stash", *project.job(lane={})).code == 3
    assert project.command("resume", "--yes", "--sandbox", sandbox).code == 0
    assert "left in `git stash`" in model.told("lane")[2] and project["g"] == "new\n"
