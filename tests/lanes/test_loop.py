import json

from lumi_actors.testing.scripted_model import (
    ScriptedReply,
    call,
    chunk,
    edit,
    finish,
    read,
    say,
    shell,
    use,
    write,
)


def raw_call(name, arguments, ending="tool_calls"):
    function = {"name": name, "arguments": arguments}
    return ScriptedReply([chunk(tool_calls=[{"id": "same", "function": function}]), chunk(ending)])


def test_a_plain_reply_is_the_answer_and_must_pass_the_check(project, model):
    model.play("agent", say("All done."), write("ready", ""), say("Now it is."))
    ended = project.run("Work.", "--yes", "--verify", "ls ready")
    assert (ended.code, ended.result["summary"]) == (0, "Now it is.")
    assert "No such file" in model.told()[0]
    assert len(model.requests["agent"]) == 3


def test_a_check_that_never_passes_ends_the_task(project, model):
    model.play("agent")
    ended = project.run("Work.", "--verify", "false")
    assert ended.code == 1
    assert "check failed" in ended.result["summary"]


def test_markup_and_empty_replies_are_prompted_again_a_few_times(project, model):
    markup = say('<tool_call>{"name": "read_file", "arguments": {}}</tool_call>')
    model.play("agent", markup, say(""), read("x"), *[markup] * 10)
    assert project.run("Work.").code == 1
    assert "as text" in model.told()[0]
    assert "empty" in model.told()[1]
    assert len(model.requests["agent"]) == 7


def test_bad_arguments_are_repaired_or_explained(project):
    twice = json.dumps(json.dumps({"path": "a", "content": "a"}))
    told = project.play(
        raw_call("write_to_file", twice),
        raw_call("list_files", ""),
        raw_call("write_to_file", '{"path": "b", "content": '),
        raw_call("write_to_file", '{"path": "b", "content": "b"}', "length"),
        call("write_to_file", path="b", content="b", append=True),
        call("write_to_file", path="b"),
        call("teleport"),
    )
    assert told[:2] == ["Created a.", "a"]
    assert "b" not in project
    causes = ["JSON", "length limit", "append", "content", "read_file"]
    assert all(cause in said for cause, said in zip(causes, told[2:], strict=True))


def test_the_same_failing_call_is_stopped(project, model):
    project["f"] = "a\n"
    model.play("agent", *(turn for _ in range(20) for turn in (read("f"), edit("f", "z", "y"))))
    ended = project.run("Work.", "--yes")
    assert ended.code == 1
    assert "same call of replace_in_file" in ended.result["summary"]
    assert "keeps failing" in model.told()[5]


def test_a_test_may_fail_again_and_again_between_edits(project):
    project.play(*(turn for n in range(8) for turn in (write("f", str(n)), shell("false"))))
    assert project["f"] == "7"


def test_success_is_not_claimed_beside_a_failed_call(project, model):
    done = ("attempt_completion", {"result": "Fixed."})
    late = ("write_to_file", {"path": "late", "content": ""})
    model.play("agent", use(("delete_file", {"path": "absent"}), done), use(done, late))
    assert project.run("Work.", "--yes").code == 0
    assert "A call before this one failed" in model.told()[0]
    assert "late" not in project
    model.play("agent")
    assert project.command("resume", "--message", "More.").code == 0


def test_notes_checklists_and_a_closing_command_reach_the_user(project, model):
    model.play(
        "agent",
        call("focus_chain", task_progress="- [ ] one"),
        call("list_files", task_progress="- [x] one"),
        call("act_mode_respond", response="Halfway."),
        call("act_mode_respond", response="Still halfway."),
        call("attempt_completion", result="Done.", command="echo $((6 * 7))"),
    )
    ended = project.run("Work.", "--yes")
    assert [event["text"] for event in ended.events("checklist")] == ["- [ ] one", "- [x] one"]
    first, second = (event["text"] for event in ended.events("note"))
    assert first == "Halfway."
    assert "42" in second
    assert "just given" in model.told()[3]


def test_plan_mode_changes_nothing_and_act_mode_goes_on_from_it(project, model):
    lanes = call("use_subagents", lanes=[{"prompt": "Do it.", "model": "lane"}])
    model.play("lane", write("c", ""), shell("touch d"))
    plan = call("plan_mode_respond", response="Add a.")
    model.play("agent", write("a", ""), shell("touch b"), lanes, plan, write("a", "now"))
    ended = project.run("Plan.", "--yes", "--mode", "plan", "--verify", "ls a")
    assert (ended.code, ended.result["summary"]) == (0, "Add a.")
    assert not list(project.root.iterdir())
    assert "Plan mode" in model.told()[0]
    assert "write_to_file" not in str(model.requests["agent"][0].body["tools"])
    assert project.command("resume", "--mode", "act", "--message", "Go.").code == 0
    assert project["a"] == "now"


def test_requests_are_small_and_only_ever_grow_at_the_end(project, model):
    project.play(write("a", "a"), read("a"), finish())
    first, second, third = (request.body for request in model.requests["agent"])
    assert len(model.requests["agent"][0].raw) < 12_000
    assert first["tools"] == third["tools"]
    assert third["messages"][:4] == second["messages"]
    assert not any(word in json.dumps(first["tools"]) for word in ("$ref", "anyOf"))


LOGS_REQUESTS = """\
import msgspec
from lumi_actors.runtime.mailbox import Mailbox

envelope = Mailbox._envelope

def logged(self, ticket, request):
    if self.address.kind == "lane":
        with open({log!r}, "a") as file:
            print(*list(msgspec.msgpack.decode(request).values())[:1], file=file)
    return envelope(self, ticket, request)

Mailbox._envelope = logged
"""


def test_one_message_takes_a_lane_from_a_result_to_its_next_request(project, model):
    log = project.scratch / "requests"
    program = project.at_home("sitecustomize.py", LOGS_REQUESTS.format(log=str(log)))
    project.env["PYTHONPATH"] = str(program.parent)
    project["f"] = "old\n"
    model.play("lane", edit("f", "old", "new"), read("f"), finish())
    assert project.run("--yes", *project.job(lane={})).code == 0
    sent = [name for name in log.read_text().split() if name != "ShowStep"]
    an_edit = ["ReadFile", "Record", "WriteFiles", "NextTurn"]
    a_read = ["Record", "ReadFile", "NextTurn"]
    assert sent[:9] == ["Attach", "NextTurn", *an_edit, *a_read]
