from lumi_actors.testing.scripted_model import call, finish, shell, use, write


def said(model, name):
    return model.requests[name][0].raw


def test_the_conversation_goes_back_and_the_rewind_can_be_undone(project, model):
    both = use(*(("write_to_file", {"path": name, "content": ""}) for name in "ab"))
    project.play(both, shell("echo late-'output'"), finish("First answer."))
    assert project.restore(project.checkpoints()[1]).code == 0
    assert list(project.files()) == ["a"]
    undo = project.checkpoints()[-1]
    model.play("second", write("b", "again"))
    ended = project.command("resume", "--model", "second", "--json")
    assert "Created a." in said(model, "second")
    assert "Not done" in said(model, "second")
    assert "late-output" not in said(model, "second")
    assert project["b"] == "again"
    assert ended.result["usage"]["output_tokens"] == 5 * 25  # what was spent stays spent
    assert project.restore(undo).code == 0
    assert project["b"] == ""
    assert project.command("tasks", "--json").result["status"] == "completed"
    shown = project.command("show").out
    assert "First answer." in shown
    assert "again" not in shown


def test_restore_and_resend_replaces_the_message(project, model):
    project.play(write("a", ""))
    model.play("agent", write("wrong", ""))
    assert project.command("resume", "--message", "Mistaken words.").code == 0
    model.play("agent", write("right", ""))
    assert project.restore(project.checkpoints()[2], "--message", "Better words.").code == 0
    last = model.requests["agent"][-1].raw
    assert "Work." in last
    assert "Better words." in last
    assert "Mistaken" not in last
    assert sorted(project.files()) == ["a", "right"]
    model.play("agent")
    assert project.restore(project.checkpoints()[0], "--message", "All anew.").code == 0
    assert len(model.requests["agent"][-1].body["messages"]) == 2
    assert not project.files()


def test_lanes_that_merged_later_start_over(project, model):
    model.play("a", shell("echo a >> a"))
    model.play("b", shell("echo b >> b"))
    assert project.run("--yes", *project.job(a={}, b={"depends_on": ["a"]})).code == 0
    assert project.restore(project.checkpoints()[1]).code == 0
    assert list(project.files()) == ["a"]
    model.play("b", shell("echo again >> b"))
    resumed = project.command("resume", "--json")
    assert resumed.lanes == {"a": "completed", "b": "completed"}
    assert [lane["changed"] for lane in resumed.result["lanes"]] == [["a"], ["b"]]
    assert (project["a"], project["b"]) == ("a\n", "again\n")
    assert len(model.requests["a"]) == 2


def test_an_agents_new_lanes_do_not_inherit_the_views_of_undone_ones(project, model):
    def start():
        return call("use_subagents", lanes=[{"prompt": "Go.", "model": "lane"}])

    model.play("lane", write("old", ""))
    project.play(start())
    assert project.restore(project.checkpoints()[0]).code == 0
    model.play("lane", write("new", ""))
    model.play("agent", start())
    assert project.command("resume").code == 0
    assert list(project.files()) == ["new"]
