import json
import threading

import pytest

from lumi_actors.testing.scripted_model import ScriptedReply, chunk, read, say, write

from harness import KEY, error, until

WHOLE_CALL = write("partial", "x").chunks[0]


@pytest.mark.parametrize(
    "broken",
    [
        ScriptedReply([WHOLE_CALL], ends=False),
        ScriptedReply([WHOLE_CALL]),
        ScriptedReply([WHOLE_CALL, {"error": {"code": 502, "message": "Upstream."}}]),
        ScriptedReply([WHOLE_CALL, chunk("error")]),
        ScriptedReply([chunk(content="I will"), chunk("insufficient_system_resource")]),
        ScriptedReply([chunk(content="I will"), chunk("tool_calls")]),
        ScriptedReply([WHOLE_CALL, 'event: error\ndata: {"message": "Overloaded."}\n\n']),
        ScriptedReply([WHOLE_CALL, "data: {not json\n\n", chunk("stop")]),
        ScriptedReply(
            ['{"error": "Busy."}'], headers={"Content-Type": "application/json"}, ends=False
        ),
        error(500, "Oops."),
    ],
)
def test_a_broken_reply_is_dropped_whole_and_asked_for_again(project, model, broken):
    project.play(broken, write("whole", "x"))
    first, second, _ = model.requests["agent"]
    assert first.raw == second.raw
    assert "whole" in project
    assert "partial" not in project


def test_a_stalled_stream_is_given_up(project, model):
    def stalled():
        yield WHOLE_CALL
        until(lambda: len(model.requests["agent"]) > 1)

    project.play(ScriptedReply(stalled()), options=("--yes", "--stall-timeout", "1"))
    assert "partial" not in project


def test_retries_are_bounded_and_the_task_can_be_resumed(project, model):
    model.play("agent", *[error(503, "Down.", Retry_After="0")] * 9, write("f", ""))
    ended = project.run("Work.", "--yes")
    assert ended.code == 1
    assert "Down" in ended.result["summary"]
    assert project.command("resume").code == 0
    assert "f" in project


def test_lanes_share_the_pause_after_a_rate_limit(project, model):
    both_asked = threading.Barrier(2, timeout=30)

    @model.script
    def limited():
        both_asked.wait()
        yield error(429, "Slow down.", Retry_After="2")

    @model.script
    def other():
        both_asked.wait()
        until(lambda: "Slow down" in run.out)
        yield read("f")

    run = project.start(*project.job(limited={}, other={}))
    assert run.wait().code == 0
    refused = model.requests["limited"][0].received
    assert all(model.requests[name][1].received > refused + 2 for name in ("limited", "other"))


def test_a_rejected_key_is_tried_once_and_never_shown(project, model):
    model.play("agent", error(401, f"Bad key {KEY}."))
    ended = project.run("--lane", "One.", "--lane", "Two.", "--max-lanes", "1")
    assert ended.code == 1
    assert len(model.requests["agent"]) == 1
    assert "LUMI_API_KEY" in ended.out
    assert KEY not in ended.out


def test_a_server_that_cuts_the_prompt_is_reported(project, model):
    usage = {"choices": [], "usage": {"prompt_tokens": 512, "completion_tokens": 1}}
    model.play("agent", ScriptedReply([*say("Hi.").chunks, usage], ends=False))
    (notice,) = project.run("word " * 5000).events("notice")
    assert "cutting the prompt" in notice["text"]


def test_openrouter(project, model):
    name = "anthropic/claude-sonnet-4.6"
    details = [{"type": "reasoning.encrypted", "data": "sealed"}]
    usage = {"choices": [], "usage": {"prompt_tokens": 9000, "completion_tokens": 5, "cost": 0.25}}
    reply = [": OPENROUTER PROCESSING\n\n", chunk(reasoning_details=details), *read("f").chunks]
    model.play(name, ScriptedReply([*reply, usage, "data: [DONE]\n\n"], ends=False))
    project.data.mkdir()
    (project.data / "secrets.json").write_text(
        "\ufeff" + json.dumps({"openRouterApiKey": "or-key"})
    )
    options = ["--provider", "OpenRouter", "--base-url", f"{model.url}/", "--json"]
    assert project.command("run", "Work.", *options).result["usage"]["cost"] == 0.25
    request = model.requests[name][1]
    system, _, assistant, result = request.body["messages"]
    assert request.headers["Authorization"] == "Bearer or-key"
    assert assistant["reasoning_details"] == details
    assert all("cache_control" in message["content"][0] for message in (system, result))
