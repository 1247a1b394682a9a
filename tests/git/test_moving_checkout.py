"""The person switches branch, rebases and stashes while a task is under way."""

import subprocess

import pytest

from lumi_actors.engine.stored import prepare
from lumi_actors.host_bridge.workspace.branch_guard import BranchGuard
from lumi_actors.host_bridge.workspace.landed_work import LandedWork, LostWork
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.errors import Waiting
from lumi_actors.messages.places import Places
from lumi_actors.substrate.db.checkpoints import Cause, Checkpoint, merge_label, standing
from lumi_actors.substrate.db.positions import Positions
from lumi_actors.substrate.git.objects import EMPTY_TREE
from lumi_actors.substrate.git.position import Position, read_position
from lumi_actors.substrate.git.trees import Change
from lumi_actors.testing.scripted_model import edit, shell

from harness import LINES


@pytest.fixture(autouse=True)
def two_branches(project):
    """`feature` is checked out, and conflicts with `release` in the file g."""
    project["f"] = LINES
    project["g"] = "base\n"
    project.commit_as_someone()
    project.git("branch", "-m", "feature")
    project.git("branch", "release")
    for branch in ("release", "feature"):
        project.git("switch", "-q", branch)
        project["g"] = f"{branch}\n"
        project.git("commit", "-qam", branch)


@pytest.fixture
def workspace(project):
    places = Places(project.root, project.data)
    prepare(places).close()
    return Workspace(places)


@pytest.fixture
def guard(workspace):
    guard = BranchGuard(workspace.root, Positions(workspace.database, "task"))
    guard.follow_message(1)
    return guard


def begin(project, *words):
    subprocess.run(["git", *words], cwd=project.root, env=project.env, capture_output=True)


@pytest.mark.parametrize(
    "words",
    [
        ("rebase", "release"),
        ("rebase", "--apply", "release"),
        ("merge", "release"),
        ("cherry-pick", "release"),
        ("bisect", "start", "feature", "release"),
    ],
)
def test_an_operation_is_noticed_and_keeps_its_branch(project, guard, words):
    begin(project, *words)
    assert read_position(project.root) == Position("feature", operation=f"a {words[0]}")
    with pytest.raises(Waiting, match=f"middle of a {words[0]}"):
        guard.require()


def test_a_linked_work_tree_has_its_own_position(project):
    project.git("worktree", "add", "-q", "../side", "release")
    assert read_position(project.scratch / "side" / "folder") == Position("release")


def test_a_detached_head_may_gain_commits_and_not_jump(project, guard):
    project.git("switch", "-q", "--detach")
    guard.follow_message(2)
    project.git("commit", "-q", "--allow-empty", "-m", "more")
    assert guard.objection() is None
    project.git("switch", "-q", "--detach", "release")
    assert "now on commit" in guard.objection().reason


def test_a_renamed_branch_is_the_same_branch(project, guard):
    project.git("branch", "-m", "better")
    assert guard.objection() is None
    project.git("switch", "-q", "release")
    assert "now on branch release" in guard.objection().reason


def test_the_root_agent_follows_the_switch_of_its_script(project, guard):
    project["test.sh"] = "git checkout -- f\n# git switch main\n"
    project["start.sh"] = "git checkout -b topic\n"
    project.git("switch", "-qc", "topic")
    guard.follow_command("sh test.sh")
    assert guard.objection()
    guard.follow_command("sh ./start.sh")
    assert guard.objection() is None


def test_a_dependant_waits_for_work_that_has_left_the_tasks_branch(project, model):
    model.play("a", edit("f", "line 1.", "from a"))
    model.play("b", shell("cp f copy"))
    job = project.job(a={}, b={"depends_on": ["a"]})
    assert project.run("--approve", "edit", "--branch", "work", *job).code == 3
    squashed = project.git("commit-tree", "work^{tree}", "-p", "feature", "-m", "Squash").strip()

    project.git("branch", "-f", "work", "feature")
    ended = project.command("resume", "--yes", "--json")
    assert "work of lane a is no longer on the branch" in ended.result["lanes"][1]["summary"]

    project.git("branch", "-f", "work", squashed)
    assert project.command("resume").code == 0


def test_a_nested_repository_holds_up_only_its_own_files(project, workspace, guard):
    project["library/f"] = LINES
    project.commit("library")
    workspace.snapshot()
    guard.watch_nested(workspace.repositories)
    project.git("switch", "-qc", "other", cwd="library")
    guard.require(["f"])
    with pytest.raises(Waiting, match="repository in library is now on branch other"):
        guard.require(["library/f"])
    guard.move_here()
    guard.require(["library/f"])


def test_only_a_lane_that_resolves_conflicts_lands_in_a_merge(project, guard):
    begin(project, "merge", "release")
    guard.follow_message(2)
    guard.require()
    guard.require_no_operation(["g"])
    with pytest.raises(Waiting):
        guard.require_no_operation(["f"])


def test_a_lane_waits_for_its_branch_and_its_dependant_for_its_work(project, model):
    @model.script
    def a():
        yield edit("f", "line 1.", "from a")
        project.git("switch", "-q", "release")

    model.play("b", shell("cp f copy"))
    model.play("queued", edit("f", "line 30.", "from queued"))
    job = project.job(a={}, b={"depends_on": ["a"]}, queued={})
    ended = project.run("--approve", "edit", "--max-lanes", "1", *job)
    assert ended.code == 3
    assert "now on branch release" in ended.result["lanes"][0]["summary"]
    assert project["f"] == LINES
    assert not model.requests["queued"]

    project.git("switch", "-q", "feature")
    assert project.command("resume", "--json").lanes["a"] == "completed"
    project.git("stash", "-q")
    ended = project.command("resume", "--yes", "--json")
    assert ended.code == 3
    assert "work of lane a is no longer in f" in ended.result["lanes"][1]["summary"]

    project["f"] = LINES.replace("line 1.", "theirs")
    assert project.command("apply", "--lane", "a").code == 1
    project["f"] = LINES
    assert project.command("apply", "--lane", "a").code == 0
    assert project.command("apply", "--lane", "a").code == 2
    assert project.command("resume", "--yes").code == 0
    assert "from a" in project["copy"]


def test_the_root_agent_follows_its_own_switch_and_waits_at_yours(project, model):
    @model.script
    def agent():
        yield shell("git switch -c topic")
        yield edit("f", "line 1.", "first")
        project.git("switch", "-q", "release")
        yield shell("echo second >> f")

    assert project.run("Work.", "--yes").code == 3
    assert "first" in project["f"]
    assert "second" not in project["f"]

    refused = project.restore("1")
    assert refused.code == 1
    assert "for branch topic" in refused.err
    assert project.command("resume", "--here").code == 0
    assert "second" in project["f"]


def land(project, workspace, lane, old, new):
    before = workspace.current("f")
    project["f"] = project["f"].replace(old, new)
    if not workspace.checkpoints.last("task"):
        start = Cause("task", "message", "", "")
        workspace.checkpoints.add(start, EMPTY_TREE, EMPTY_TREE, EMPTY_TREE)
    change = Change("f", before, workspace.current("f"))
    workspace.checkpoints.add_change(Cause("task", "merge", lane, ""), [change])


def remains(workspace):
    return LandedWork(workspace, "task").remains("a")


def test_later_edits_do_not_make_work_missing(project, workspace):
    land(project, workspace, "a", "line 1.", "from a")
    project["f"] += "theirs\n"
    assert remains(workspace) == LostWork()
    project["f"] = project["f"].replace("from a", "better")
    assert remains(workspace) == LostWork(rewritten=["f"])


def test_work_that_a_later_lane_took_back_is_not_missing(project, workspace):
    land(project, workspace, "a", "line 1.", "from a")
    land(project, workspace, "b", "from a", "line 1.")
    assert remains(workspace) == LostWork()


def test_work_that_is_applied_again_counts_once_unless_it_was_undone():
    def checkpoint(number, kind, label):
        return Checkpoint(number, "task", kind, "a", label, 0, 0, "before", "after", "")

    first = checkpoint(1, "merge", merge_label("a", ["f"], is_repeat=False))
    undone = checkpoint(2, "restored", "")
    again = checkpoint(3, "merge", merge_label("a", ["f"], is_repeat=True))
    assert standing([first, again]) == [first]
    assert standing([first, undone, again]) == [again]


def test_work_that_was_reset_with_its_neighbour_is_missing(project, workspace):
    land(project, workspace, "a", "line 1.", "from a")
    land(project, workspace, "b", "line 2.", "from b")
    project.git("reset", "-q", "--hard")
    project["f"] += "theirs\n"
    assert remains(workspace) == LostWork(missing=["f"])


def test_work_that_was_stashed_with_your_own_is_missing(project, workspace):
    project["f"] = LINES.replace("line 1.", "theirs")
    land(project, workspace, "a", "theirs", "from a")
    project.git("stash", "-q")
    assert remains(workspace) == LostWork(missing=["f"])
