"""What the model, and later tasks, are told of work that was undone or only planned."""

from lumi_actors.knowledge.memory import store
from lumi_actors.knowledge.memory.fact import Fact, Provenance
from lumi_actors.knowledge.memory.lessons import lessons
from lumi_actors.messages import events
from lumi_actors.messages.jobs import ROOT
from lumi_actors.testing.scripted_model import call, read, shell, write


def learning(fact):
    return call("attempt_completion", result="Built it.", learned=[fact])


def next_turn(project, model):
    """What the model is told with the next message."""
    model.play("agent")
    assert project.command("resume", "--message", "Go on.").code == 0
    return model.requests["agent"][-1].news


def known(project):
    return project.command("knowledge").out


def test_restored_files_are_named_and_their_facts_leave_and_return(project, model):
    project[".dietcodeignore"] = "secret*\n"
    many = shell("touch cache.py secret$((6*7)) $(seq -f part%g 30)")
    project.play(many, learning("Lookups are memoised."))
    assert project.restore(project.checkpoints()[0], "--only", "files").code == 0
    reversal = project.checkpoints()[-1]
    told = next_turn(project, model)
    assert "restored files to an earlier state" in told
    assert "Files affected: cache.py, part1" in told
    assert "and 11 more" in told
    model.play("later")
    assert project.run("How are lookups memoised?", "--model", "later").code == 0
    assert "Lookups are memoised." not in model.requests["later"][0].raw
    assert project.restore(reversal, "--only", "files").code == 0
    assert "Lookups are memoised." in known(project)


def test_going_back_says_whether_the_files_went_too(project, model):
    project.play(write("a.py", ""), write("b.py", ""), learning("Both halves exist."))
    after_a = project.checkpoints()[1]
    assert project.restore(after_a, "--only", "task").code == 0
    told = next_turn(project, model)
    assert "the files were left" in told
    assert "Files affected: b.py" in told
    assert "Both halves exist." in known(project)
    assert project.restore(after_a).code == 0
    told = next_turn(project, model)
    assert "their changes to files undone.\nFiles affected: b.py" in told
    assert "the files were left" not in told
    assert "Both halves exist." not in known(project)


def test_an_undone_lane_is_named_and_takes_only_its_own_facts(project, model):
    model.play("csv", write("csv.py", ""), learning("Rows can be exported."))
    model.play("xml", write("xml.py", ""), learning("Trees can be exported."))
    assert project.run("--yes", *project.job(csv={}, xml={})).code == 0
    assert project.command("undo", "--lane", "csv", "--yes").code == 0
    facts = known(project)
    assert "Trees can be exported." in facts
    assert "Rows can be exported." not in facts
    assert "Done:" not in facts
    told = next_turn(project, model)
    assert "undone the work of lane csv" in told
    assert "Files affected: csv.py" in told


def test_a_lane_undone_on_a_branch_is_named_to_the_next(project, model):
    project["a"] = ""
    project.commit_as_someone()
    model.play("csv", write("csv.py", ""))
    assert project.run("--yes", "--branch", "work", *project.job(csv={})).code == 0
    assert project.command("undo", "--lane", "csv", "--yes").code == 0
    assert "undone the work of lane csv" in next_turn(project, model)


def test_a_request_that_was_dropped_is_not_remembered_alone():
    journal = [
        events.UserMessage(ROOT, "Add a cache."),
        events.UserMessage(ROOT, "Forget that, and fix the typo."),
        events.FilesChanged(ROOT, ("a.py",), diff=""),
        events.Concluded(ROOT, "Finished."),
    ]
    (lesson,) = lessons(journal, "run", undone_lanes=())
    assert "Then: Forget that, and fix the typo. Done:" in lesson.text


def test_a_plan_is_not_remembered(project):
    project["a.py"] = ""
    plan = call("plan_mode_respond", response="Add a cache to a.py.")
    project.play(read("a.py"), plan, options=("--mode", "plan"))
    assert known(project) == "Nothing is remembered yet.\n"


def test_a_plan_that_an_earlier_release_remembered_is_withdrawn(tmp_path, monkeypatch):
    source = Provenance("finalization_evidence", "", "", "task", "run")
    plan = Fact(
        type="handoff_fact",
        subject="task:run",
        text="Asked: Plan it. Planned only: Add a cache.",
        confidence="inferred",
        provenance=(source,),
    )
    with monkeypatch.context() as earlier:
        earlier.setattr(store, "_MIGRATIONS", store._MIGRATIONS[:1])
        store.Store(tmp_path).add(plan)
    assert [fact.lifecycle for fact in store.Store(tmp_path).all()] == ["withdrawn"]
