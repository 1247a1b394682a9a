import os

import pytest

from lumi_actors.testing.scripted_model import ScriptedReply, chunk, finish

JOB = 'verify = "true"\n\n[[lane]]\nid = "é"\nprompt = """Two\nlines."""\nwrite_set = ["a"]\n'


def assert_refused(project, ended, said):
    assert (ended.code, ended.out, ended.err.count("\n")) == (2, "", 1)
    assert said in ended.err
    assert not project.model.requests
    assert not project.data.exists()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "give one of"),
        (["Go.", "--lane", "Go."], "give one of"),
        ([" "], "empty"),
        (["Go.", "--aprove", "edit"], "--approve"),
        (["Go.", "--approve", "edits"], "'edits'"),
        (["Go.", "--max-lanes", "0"], "--max-lanes"),
        (["Go.", "--timeout", "nan"], "--timeout"),
        (["Go.", "--encoding", "klingon"], "klingon"),
        (["Go.", "-C", "absent"], "absent"),
        (["Go.", "--base-url", "localhost:1"], "http://"),
        (["Go.", "--provider", "nobody"], "nobody"),
        (["Go.", "--provider", "openrouter"], "OPENROUTER_API_KEY"),
        (["Go.", "--each", "*.absent"], "matches no file"),
        (["--job", "absent.toml"], "absent.toml"),
    ],
)
def test_a_bad_option_gets_one_line_and_changes_nothing(project, words, said):
    assert_refused(project, project.run(*words), said)


def test_missing_or_broken_set_up_is_named(project):
    assert_refused(project, project.command("run", "Go."), "OPENROUTER_API_KEY")
    assert_refused(project, project.command("resume"), "no task")
    project[".dietcodeignore"] = "fine\n[z-a]\n"
    assert_refused(project, project.run("Go."), "line 2")
    project.env["LUMI_API_KEY"] = "two\nlines"
    assert_refused(project, project.run("Go."), "LUMI_API_KEY")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "between 1 and"),
        ("[[lane]]\nprompt = unquoted", "line 2"),
        ('[lane]\nprompt = "Go."', "[[lane]]"),
        ('[[lane]]\nprompt = "Go."\nwriteset = []', "writeset"),
        ('[[lane]]\nprompt = "Go."\nwrite_set = "a"', "write_set"),
        ('[[lane]]\nprompt = "Go."\nprovider = "nobody"', "nobody"),
        (b'[[lane]]\nprompt = "caf\xe9"', "line 2"),
        ("a = " + "[" * 5000, "nested"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_job_file_gets_one_line_and_changes_nothing(project, content, said):
    project["job.toml"] = content
    assert_refused(project, project.run("--job", "job.toml"), said)


@pytest.mark.parametrize(
    "saved",
    [
        JOB.replace("\n", "\r\n").encode("utf-8-sig"),
        JOB.encode("utf-16"),
        JOB.replace("lane", "Lane").replace("write_set", "Write-Set").encode(),
    ],
    ids=["windows", "utf-16", "capitals"],
)
def test_a_job_file_as_people_save_it(project, model, saved):
    project["job.toml"] = saved
    model.play("agent")
    job = project.run("--job", "job.toml").events("lanes_planned")[0]["job"]
    (lane,) = job["lanes"]
    assert (job["verify"], lane["id"], lane["write_set"]) == ("true", "é", ["/a"])
    assert lane["prompt"] == "Two\nlines."


@pytest.mark.parametrize("check", ["test -f {}", 'test -f "{}"', "test -f './{}'"])
def test_each_gives_every_file_a_lane_and_its_name_stays_text(project, model, check):
    names = ["it's $(touch x).txt", "[id], a.txt", "sub/-n.txt"]
    for name in [*names, "ignored.txt", "node_modules/a.txt"]:
        project[name] = ""
    project[".gitignore"] = "ignored.txt\n"
    model.play("agent", *[ScriptedReply([chunk(content="Fine."), chunk("stop")])] * 3)
    ended = project.run("--each", "**/*.txt", "Check {}. [write_set:{}]", "--verify", check)
    assert ended.code == 0
    assert len(ended.events("checked")) == 3
    prompts = {request.body["messages"][1]["content"] for request in model.requests["agent"]}
    assert prompts == {f"Check {name}." for name in names}


def test_the_prompt_can_come_from_standard_input(project, model):
    model.play("agent", finish())
    reader, writer = os.pipe()
    os.write(writer, "\ufeffFrom a\r\npipe.\n".encode())
    os.close(writer)
    assert project.command(*project.words("-"), stdin=reader).code == 0
    os.close(reader)
    assert model.requests["agent"][0].body["messages"][1]["content"] == "From a\npipe."
