import signal

from lumi_actors.testing.scripted_model import Turn, call, chunk, finish, say, shell, write

from harness import Screen, until


def chat(project, *words):
    project.env["PROMPT_TOOLKIT_NO_CPR"] = "1"  # the test's terminal answers no queries
    screen = Screen(project, ["--base-url", project.model.url, "--model", "agent", *words])
    screen.expect("act>")
    return screen


def test_a_conversation_streams_asks_and_can_be_interrupted(project, model):
    seen = []

    def slowly():
        yield chunk(content="First words")
        until(lambda: seen)
        yield from (chunk(content=", and \x1b[2Jlast."), chunk("stop"))

    model.play("agent", Turn(slowly()), shell("touch started; sleep 999"), shell("touch f"))
    screen = chat(project)
    screen.type("One\x1b\rTwo\r")
    screen.expect("First words")
    seen.append(True)
    screen.expect("and \\x1b[2Jlast.")
    screen.expect("act>")
    assert model.requests["agent"][0].news.endswith("One\nTwo")
    screen.type("Run it.\r")
    screen.expect("[y]es")
    screen.type("a\n")
    until(lambda: "started" in project)
    screen.process.send_signal(signal.SIGINT)
    screen.expect("Interrupted.")
    screen.expect("act>")
    screen.type("\x1b[A\r")  # the message before, again
    screen.expect("Done.")
    screen.expect("act>")
    screen.type("/exit\r")
    assert screen.wait().code == 0
    assert "f" in project
    assert model.requests["agent"][-1].raw.count("Run it.") == 2

    screen = chat(project, "--continue")
    assert "> Run it." in screen.shown
    screen.type("\x04")
    assert screen.wait().code == 0
    assert len(project.command("tasks", "--json").events()) == 1


def test_approving_a_plan_switches_to_act(project, model):
    model.play(
        "agent", call("plan_mode_respond", response="A plan."), write("f", ""), finish("Made.")
    )
    screen = chat(project, "--yes")
    screen.type("\x1b[Z")
    screen.expect("plan>")
    screen.type("Think.\r")
    screen.expect("carry out this plan?")
    screen.type("y\n")
    screen.expect("Made.")
    screen.expect("act>")
    screen.type("\x04")
    assert screen.wait().code == 0
    assert "f" in project


def test_in_a_pipe_each_line_is_a_message(project, model):
    model.play("agent", say("One."), say("Two."), say("Three."))
    lines = project.scratch / "lines"
    lines.write_text("\ufeffa\r\n\n/retry x\nb\n/new\nc\n")
    with lines.open() as typed:
        ended = project.command("chat", "--base-url", model.url, "--model", "agent", stdin=typed)
    assert ended.code == 0
    assert ended.out.count("Two.") == 1
    assert "no lane 'x'" in ended.err
    assert [len(request.body["messages"]) for request in model.requests["agent"]] == [2, 4, 2]


def test_a_mistake_in_the_settings_does_not_end_the_conversation(project, model):
    screen = chat(project)
    for command, typo in (("/help", "modle"), ("/new", "thinkin")):
        project[".dietcode/settings.toml"] = f"{typo} = 'x'"
        screen.type(f"{command}\r")
        screen.expect(f"no setting {typo}")
        screen.expect("act>")
    screen.type("\x04")
    assert screen.wait().code == 0
