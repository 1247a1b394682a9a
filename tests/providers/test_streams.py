import json
import threading
import time

import pytest

from lumi_actors.providers.errors import ProviderError
from lumi_actors.testing.scripted_model import ScriptedReply, chunk, read, write

from harness import KEY, until
from providers.asking import ask, endpoint_of
from strict_model import error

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
        yield chunk(content="I will")
        until(lambda: len(model.requests["agent"]) > 1)

    project.play(ScriptedReply(stalled()), options=("--yes", "--stall-timeout", "1"))
    first, second = model.requests["agent"]
    assert first.raw == second.raw


def test_a_call_that_is_being_written_may_be_silent_for_longer(model):
    def buffered():
        yield chunk(tool_calls=[{"index": 0, "id": "a", "function": {"name": "look"}}])
        time.sleep(0.6)  # the silence is what is tested
        yield chunk("tool_calls", tool_calls=[{"index": 0, "function": {"arguments": "{}"}}])

    model.play("m", ScriptedReply(buffered()))
    reply = ask(endpoint_of("any-chat", model.url), patience=0.5)
    assert reply.message.calls[0].name == "look"


def test_keep_alives_alone_do_not_keep_a_stream_for_ever(model):
    def idle():
        while True:
            yield ": still here\n\n"

    model.play("m", ScriptedReply(idle()))
    with pytest.raises(ProviderError, match="no reply"):
        ask(endpoint_of("any-chat", model.url), patience=0.05)


def test_requests_share_a_connection_and_its_cookies(project, model):
    ports = []

    class Handler(model.RequestHandlerClass):
        def do_POST(self):
            ports.append(self.client_address[1])
            super().do_POST()

    model.RequestHandlerClass = Handler
    first = write("a", "")
    first.headers["Set-Cookie"] = "server=7"
    project.play(first, write("b", ""))
    assert len(set(ports)) == 1
    assert model.requests["agent"][-1].headers["Cookie"] == "server=7"


def test_a_reply_is_used_though_its_server_never_ends_the_response(project, model):
    def lingering():
        yield from write("a", "").chunks
        yield "data: [DONE]\n\n"
        until(lambda: len(model.requests["agent"]) > 1)

    project.play(ScriptedReply(lingering(), ends=False))
    assert "a" in project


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


def test_a_reply_to_a_prompt_that_was_cut_is_never_used(project, model):
    usage = {"choices": [], "usage": {"prompt_tokens": 2048, "completion_tokens": 1}}
    model.play("agent", *[ScriptedReply([*write("f", "").chunks, usage], ends=False)] * 4)
    ended = project.run("word " * 5000, "--yes")
    assert ended.code == 1
    assert "cutting the prompt" in ended.result["summary"]
    assert "f" not in project


def test_a_busy_server_gets_fewer_lanes_until_it_recovers(project, model):
    """It takes two requests at a time, and never says how long to wait."""
    names = [f"lane{number}" for number in range(4)]
    all_asked = threading.Barrier(len(names), timeout=30)
    slots = threading.Semaphore(2)
    was_crowded = []

    def script():
        all_asked.wait()
        yield error(529, "Overloaded")
        was_crowded.append(not slots.acquire(blocking=False))
        if len(was_crowded) <= 2:
            until(lambda: len(was_crowded) >= 2)
        slots.release()

    for name in names:
        model.script(script, name)
    screen = project.screen(*project.job(**{name: {} for name in names}))
    screen.expect("asking again in")
    assert screen.wait().code == 0
    assert was_crowded[:2] == [False, False]


def test_a_refusal_on_policy_is_asked_for_once_and_explained(project, model):
    flagged = {"error": {"code": "cyber_policy", "message": "It looks like malware."}}
    model.play("agent", ScriptedReply([flagged]))
    ended = project.run("Work.")
    assert "refused on policy: It looks like malware" in ended.result["summary"]
    assert len(model.requests["agent"]) == 1


def test_openrouter(project, model):
    name = "anthropic/claude-sonnet-5.6"
    details = [{"type": "reasoning.encrypted", "data": "sealed"}]
    usage = {"choices": [], "usage": {"prompt_tokens": 9000, "completion_tokens": 5, "cost": 0.25}}
    reply = [": OPENROUTER PROCESSING\n\n", chunk(reasoning_details=details), *read("f").chunks]
    model.play(name, ScriptedReply([*reply, usage, "data: [DONE]\n\n"], ends=False))
    project.data.mkdir()
    (project.data / "secrets.json").write_text(
        "\ufeff" + json.dumps({"openRouterApiKey": "or-key"})
    )
    options = ["--provider", "OpenRouter", "--base-url", f"{model.url}/", "--json"]
    first, _ = project.command("run", "Work.", *options).events("model_replied")
    assert first["reply"]["usage"]["cost"] == 0.25
    request = model.requests[name][1]
    system, _, assistant, result = request.body["messages"]
    assert request.headers["Authorization"] == "Bearer or-key"
    assert assistant["reasoning_details"] == details
    assert all("cache_control" in message["content"][0] for message in (system, result))
