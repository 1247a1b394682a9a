"""The chat, on a terminal and in a pipe."""

import signal

import pytest

from lumi_actors.cli.chat.choices import PlanReply, plan_choice
from lumi_actors.testing.scripted_model import ScriptedReply, call, chunk, finish, say, shell, write

from harness import Running, Screen, until

ESC = "\x1b"
CTRL_C = "\x03"
CTRL_D = "\x04"


def chat(project, *words):
    screen = Screen(project, ["--base-url", project.model.url, "--model", "agent", *words])
    screen.expect("act>")
    return screen


def piped(project, lines, *words):
    file = project.scratch / "lines"
    file.write_text(lines)
    with file.open() as typed:
        words = ["chat", "--base-url", project.model.url, "--model", "agent", *words]
        return Running(project, words, stdin=typed)


def leave(screen):
    screen.type(CTRL_D)
    assert screen.wait().code == 0


def test_a_conversation_streams_asks_and_can_be_interrupted(project, model):
    seen = []

    def slowly():
        yield chunk(content="First")
        until(lambda: seen)
        yield from (chunk(content=" **words**, and \x1b[2Jlast."), chunk("stop"))

    model.play(
        "agent", ScriptedReply(slowly()), shell("touch started; sleep 999"), shell("touch f")
    )
    screen = chat(project)
    screen.type(f"One{ESC}\rTwo\r")
    screen.expect("First")
    seen.append(True)
    screen.expect("\x1b[1mwords\x1b[0m, and \\x1b[2Jlast.")
    screen.expect("s)")
    assert model.requests["agent"][0].news.endswith("One\nTwo")
    screen.type("Run it.\r")
    screen.expect("[y]es")
    screen.type("a\r")
    until(lambda: "started" in project)
    screen.type(f"/compact zebra\r{ESC}")
    screen.expect("Interrupted.")
    screen.expect("zebra")  # back in the prompt
    screen.type(f"{CTRL_C}Again.\r")
    screen.expect("Done.")
    leave(screen)
    assert "f" in project
    assert "zebra" not in model.requests["agent"][-1].raw
    assert "look before you repeat it" not in screen.shown

    screen = chat(project, "--continue")
    assert "> Run it." in screen.shown
    leave(screen)
    assert len(project.command("tasks", "--json").events()) == 1


def test_typing_steers_the_agent_and_answers_no_question(project, model):
    pause = model.paused("agent", then=[write("f", "new\n"), finish("Made.")])
    screen = chat(project)
    screen.type("Work.\r")
    pause.reached()
    screen.type("Use tabs.\r")
    screen.expect("Waiting to be read: Use tabs.")
    screen.type("!sleep 999\r")
    until(project.sleepers)
    screen.type(ESC)
    screen.expect("Your command was interrupted.")
    screen.type("y")
    pause.release()
    screen.expect("[y]es")
    screen.type("\r/cost\r")
    screen.expect("This task:")
    assert "f" not in project
    screen.type("y\r")
    screen.expect("Made.")
    assert "Use tabs." in model.told()[0]
    screen.type("ou too\r")
    screen.expect("> you too")
    screen.expect("Done.")
    leave(screen)


def test_a_paste_is_recognised_while_the_transcript_is_written(project):
    screen = chat(project)
    screen.type("/cost\r")
    screen.expect("This task:")
    before = screen.shown.partition("This task:")[0]
    assert before.rfind(f"{ESC}[?2004h") > before.rfind(f"{ESC}[?2004l")
    leave(screen)


def test_a_command_has_the_terminal_while_the_agent_is_idle(project):
    screen = chat(project)
    screen.type('!test -t 1 && echo ready$?; read name; echo "<$name>"\r')
    screen.expect("ready0")
    screen.type("Ada\r!sleep 999; true\r")  # the second line is typed ahead
    screen.expect("<Ada>")
    until(project.sleepers)
    screen.process.terminate()
    assert screen.wait().code == 0
    assert not project.sleepers()


def test_a_plan_is_corrected_carried_out_and_undone(project, model):
    first = call("plan_mode_respond", response="A plan.")
    second = call("plan_mode_respond", response="Another.", options=["Fast", "Safe"])
    model.play("agent", first, second, write("f", "new\n"), finish("Made."))
    screen = chat(project, "--yes")
    screen.type("\x1b[ZThink.\r")
    screen.expect("carry out this plan?")
    screen.type("Think again.\r")
    screen.expect("2. Safe")
    screen.expect("carry out this plan?")
    screen.type("y 2\r")
    screen.expect("Made.")
    screen.expect("1 file changed")
    assert "Think again." in model.told()[0]
    assert "I choose: Safe" in model.told()[1]
    screen.type("/undo\r")
    screen.expect("-new")
    screen.expect("[y]es")
    assert "f" in project
    screen.type("y\r")
    screen.expect("To get it back")
    assert "f" not in project
    leave(screen)


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("Y", PlanReply("Go ahead with the plan.", carries_out=True)),
        ("no", PlanReply("")),
        ("1", PlanReply("I choose: Fast")),
        ("2", PlanReply("I choose:\n```\nSee @https://a.test\n```")),
        ("3", None),
        ("y 3", None),
        ("skip step 2", PlanReply("skip step 2")),
        ("yes but use tabs", PlanReply("yes but use tabs")),
    ],
)
def test_a_reply_to_a_plan(said, reply):
    assert plan_choice(["Fast", "See @https://a.test"]).interpret(said) == reply


def test_in_a_pipe_each_line_is_a_message(project, model):
    model.play("agent", say("# One."), say("Two."), say("Three."))
    ended = piped(project, "\ufeffa\r\n\n/retry x\nb\n/new\nc\n").wait()
    assert ended.code == 0
    assert "# One." in ended.out
    assert ended.out.count("Two.") == 1
    assert "no lane 'x'" in ended.err
    assert [len(request.body["messages"]) for request in model.requests["agent"]] == [2, 4, 2]


def test_local_commands_call_no_model(project, model):
    jobs = [shell(f"sleep {seconds}", background=True) for seconds in (998, 999)]
    model.play("agent", write("f", "new\n"), *jobs)
    model.play("other")
    lines = [
        "/undo",
        "Write.",
        "/diff",
        "/cost",
        "/lanes",
        "/jobs stop 1",
        "/jobs",
        "!cat f; false",
    ]
    lines += ["/undo", "/dif", "/", "/model other", "Hello."]
    ended = piped(project, "\n".join(lines), "--yes").wait()
    shown = ended.out.splitlines()
    for line in ("+new", "This task has no lanes.", "2  sleep 999", "new", "Exit status 1."):
        assert line in shown
    assert "Stopped background job 2: sleep 999" in shown
    assert "no message to undo" in ended.err
    assert "did you mean /diff?" in ended.err
    assert "no command /;" in ended.err
    assert "f" not in project
    assert len(model.requests["agent"]) == 4
    assert "cat f" not in model.requests["other"][0].raw


def test_an_interrupt_ends_a_piped_chat(project, model):
    running = piped(project, "!sleep 999\nHello.\n")
    until(project.sleepers)
    running.process.send_signal(signal.SIGINT)
    assert running.wait().code == 130
    assert not model.requests


def test_a_mistake_in_the_settings_does_not_end_the_conversation(project, model):
    screen = chat(project)
    for command, typo in (("/help", "modle"), ("/new", "thinkin")):
        project[".dietcode/settings.toml"] = f"{typo} = 'x'"
        screen.type(f"{command}\r")
        screen.expect(f"no setting {typo}")
    leave(screen)
