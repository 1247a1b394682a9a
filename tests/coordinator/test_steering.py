from lumi_actors.testing.scripted_model import call, finish, read, shell, write

from harness import until


def test_a_message_reaches_one_lane_even_as_it_is_about_to_complete(project, model):
    pause = model.paused("a", then=[finish(), write("f", "")])
    model.play("b")
    model.play("c", read("f"))
    run = project.start("--yes", *project.job(a={}, b={}, c={"depends_on": ["a"]}))
    pause.reached()
    assert project.command("steer", "--lane", "a", "Write f.").code == 0
    assert project.command("steer", "--lane", "c", "--message", "Be brief.").code == 0
    until(lambda: '"concluded"' in run.out)
    for words, code in ([["--lane", "b", "Late."], 1], [["--lane", "z", "Who?"], 2], [["Who?"], 2]):
        assert project.command("steer", *words).code == code
    pause.release()
    assert run.wait().code == 0
    assert "f" in project
    assert model.told("a")[0].endswith("Write f.")
    assert model.requests["a"][-1].raw.count("Write f.") == 1
    assert model.requests["c"][0].news.endswith("Be brief.")
    assert "Write f." not in model.requests["c"][0].raw
    ended = project.command("steer", "--lane", "a", "Late.")
    assert ended.code == 1
    assert "no task" in ended.err


def test_a_message_to_the_root_agent_survives_a_crash(project, model):
    pause = model.paused("agent", then=[read("f")])
    run = project.start("Work.")
    pause.reached()
    assert project.command("steer", "Use tabs.").code == 0
    project.kill_all()
    run.wait()
    pause.release()
    assert project.command("resume").code == 0
    assert model.requests["agent"][-1].raw.count("Use tabs.") == 1


def test_a_question_waits_until_earlier_messages_are_read(project, model):
    pause = model.paused("agent", then=[call("ask_followup_question", question="Tabs?")])
    run = project.start("Work.")
    pause.reached()
    project.command("steer", "Use tabs.")
    pause.release()
    assert run.wait().code == 0
    assert model.told()[0].endswith("Use tabs.")


def test_stopping_a_lane_keeps_its_work_and_spares_the_others(project, model):
    model.play("a", shell("echo kept > f; sleep 999"))
    pause = model.paused("b", write("b", ""))
    job = project.job(a={}, b={}, after_a={"depends_on": ["a"]}, after_b={"depends_on": ["b"]})
    run = project.start("--yes", *job)
    pause.reached()
    until(project.sleepers)
    for lane in ("a", "after_b"):
        assert project.command("stop", "--lane", lane).code == 0
    assert not project.sleepers()
    assert project.command("stop", "--lane", "a").code == 1
    pause.release()
    ended = run.wait()
    assert list(ended.lanes.values()) == ["failed", "completed", "skipped", "failed"]
    assert "f" not in project
    assert "+kept" in project.command("diff", "--lane", "a").out


def test_a_lane_at_the_gate_takes_no_message_and_can_be_stopped(project, model):
    model.play("a", write("f", ""))
    run = project.start("--yes", *project.job(a={"verify": "sleep 999"}))
    until(project.sleepers)
    assert "being checked" in project.command("steer", "--lane", "a", "Wait.").err
    assert project.command("stop", "--lane", "a").code == 0
    assert run.wait().code == 1
    assert "f" not in project


def test_stopping_the_task_interrupts_it(project, model):
    pause = model.paused("agent")
    run = project.start("Work.")
    pause.reached()
    assert project.command("stop").code == 0
    assert run.wait().code == 130
    pause.release()
