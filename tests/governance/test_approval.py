from lumi_actors.testing.scripted_model import call, edit, read, shell, write

from harness import LINES


def test_with_no_terminal_the_task_waits_and_is_resumed(project, model):
    model.play("agent", write("f", "new\n"), shell("touch g"))
    ended = project.run("Work.")
    assert (ended.code, ended.result["status"]) == (3, "waiting")
    assert "f" not in project
    assert "+new" in ended.events("question")[0]["subject"]
    assert project.command("resume").code == 3
    assert project.command("resume", "--approve", "EDIT").code == 3
    assert "f" in project
    assert "g" not in project
    assert project.command("resume", "--allow-command", "touch *").code == 0
    assert "g" in project
    assert len(model.requests["agent"]) == 3
    assert project.command("resume", "--json").result["summary"] == "Done."
    assert len(model.requests["agent"]) == 3


def test_a_message_answers_a_question_or_declines_an_action(project, model):
    model.play("agent", call("ask_followup_question", question="Which?"), shell("touch f"))
    assert "Which?" in project.run("Work.").result["summary"]
    assert project.command("resume", "--message", "The blue one.").code == 3
    assert project.command("resume", "--message", "Leave it.").code == 0
    answer, refusal = model.told()
    assert "The blue one." in answer
    assert "declined" in refusal
    assert "Leave it." in refusal
    assert "f" not in project


def test_yes_no_and_always_on_a_terminal(project, model):
    question = call("ask_followup_question", question="Which?", options='["red", "blue"]')
    edits = [write(name, f"text of {name}\n") for name in "abcd"]
    model.play("agent", *edits, shell("touch e"), shell("touch f"), question, shell("rm f"))
    screen = project.screen("Work.")
    for shown, typed in [
        ("+text of a", "maybe\ny\ny\n"),  # the second y must not approve what comes next
        ("+text of b", "n\nNot b.\n"),
        ("+text of c", "a\n"),
        ("`touch *`", "A\n"),
        ("2. blue", "2\n"),
        ("allow `rm f`", "\x04"),
    ]:
        screen.expect(shown)
        screen.type(typed)
    assert screen.wait().code == 3
    assert {path.name for path in project.root.iterdir()} == set("acdef")
    assert "Not b." in model.told()[1]
    assert "blue" in model.told()[6]
    model.play("agent", write("g", ""), shell("touch h"))
    assert project.command("resume", "--message", "Keep f.").code == 0
    assert "g" in project
    assert "h" in project


def test_a_change_during_the_approval_is_kept(project, model):
    project["f"] = LINES
    project["g"] = "old\n"
    model.play("agent", edit("f", "line 30.", "mine"), read("g"), write("g", "mine\n"))
    screen = project.screen("Work.")
    screen.expect("[y]es")
    project["f"] = "first\n" + LINES
    screen.type("y\n")
    screen.expect("[y]es")
    project["g"] = "theirs\n"
    screen.type("y\n")
    assert screen.wait().code == 0
    assert project["f"] == "first\n" + LINES.replace("line 30.", "mine")
    assert project["g"] == "theirs\n"


def test_a_merge_is_reviewed_once_and_can_be_sent_back(project, model):
    @model.script
    def lane():
        yield write("a", "one\n")
        yield write("b", "two\n")
        assert "Use three." in (yield call("attempt_completion", result="Done.")).news
        yield write("b", "three\n")

    screen = project.screen(*project.job(verify="true", lane={}))
    screen.expect("+two")
    screen.type("no Use three.\n")
    screen.expect("+three")
    project["unrelated"] = "moves the workspace"
    assert "a" not in project
    screen.type("y\n")
    assert screen.wait().code == 0
    assert (project["a"], project["b"]) == ("one\n", "three\n")


def test_a_model_can_add_a_question_and_never_remove_one(project, model):
    model.play("agent", shell("touch a", requires_approval=False))
    assert project.run("Work.").code == 3
    model.play("agent", shell("touch a", requires_approval=True))
    assert project.run("Work.", "--allow-command", "touch *").code == 3
    model.play("agent", call("use_subagents", lanes=[{"prompt": "Go.", "verify": "touch a"}]))
    assert project.run("Work.", "--approve", "edit").code == 3
    assert "a" not in project


def test_a_change_of_permissions_alone_is_shown_and_needs_approval(project, model):
    project["f"] = "private\n"
    (project.root / "f").chmod(0o600)
    model.play("a", shell("chmod 666 f"))
    ended = project.run("--approve", "command", *project.job(a={}))
    assert ended.lanes == {"a": "waiting"}
    assert project.files()["f"][0] == 0o100600
    assert "old mode 100600\nnew mode 100666" in ended.events("question")[0]["subject"]
