"""The three protocols, over HTTP."""

import pytest

from lumi_actors.providers.errors import ProviderError, reported

from providers.asking import WIRES, ask, endpoint_of
from providers.wires import EVENTS, Said


def looks(call_id, thought="Let me look."):
    return Said("Looking.", thought, ((call_id, "read_file", {"path": "f"}),))


def test_a_task_goes_from_protocol_to_protocol(project, service):
    project["f"] = "The content.\n"
    project.env |= {"ANTHROPIC_API_KEY": "sk-ant-0123", "OPENAI_API_KEY": "sk-oai-0123"}
    ids = ["functions.read_file:0", "toolu_1", "call_" + "x" * 50, "last"]
    stages = [
        ["run", "Work.", "--provider", "any-chat", "--model", "m"],
        ["resume", "--provider", "anthropic", "--model", "claude-haiku-4-5", "--thinking", "low"],
        ["resume", "--provider", "openai", "--message", "Go on."],
        ["resume", "--provider", "any-chat", "--model", "n"],
    ]
    for words, call_id in zip(stages, ids, strict=True):
        is_last = call_id == "last"
        service.replies = [looks(call_id), Said("Done.") if is_last else (400, {"error": "Stop."})]
        ended = project.command(*words, "--base-url", service.url, "--json")
        assert ended.code == (0 if is_last else 1)
    _, _, claude, _, _, gpt, _, last = service.asked
    assert claude.headers["x-api-key"] == "sk-ant-0123"
    assert not claude.headers["Authorization"]
    assert gpt.headers["Authorization"] == "Bearer sk-oai-0123"
    assert [item["type"] for item in gpt.body["input"]].count("reasoning") == 1
    assert str(last.body).count("The content.") == 4
    assert ended.result["usage"]["cached_tokens"] == 5 * 6000


def test_claude_gets_its_thinking_back_and_is_priced_with_its_cache(project, service):
    project.env["ANTHROPIC_API_KEY"] = "sk-ant-0123"
    project.command("config", "set", "providers.anthropic.base_url", service.url)
    service.replies = [looks("toolu_1")]
    ended = project.command("run", "Work.", "--json", "--max-cost", "1")
    each = (1000 * 2 + 6000 * 0.1 + 3000 * 2.5 + 50 * 10) / 1e6
    assert ended.result["usage"]["cost"] == pytest.approx(2 * each)
    asked = service.asked[1]
    _, said, results = (turn["content"] for turn in asked.body["messages"])
    assert [block["type"] for block in said] == ["thinking", "text", "tool_use"]
    assert "cache_control" in results[-1]
    assert "binding" in asked.headers["anthropic-beta"]


FAILURES = {
    "chat": {"error": {"code": 529, "message": "Busy."}},
    "responses": {"type": "response.failed", "response": {"error": {"message": "Busy."}}},
    "messages": {"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}},
}


@pytest.mark.parametrize("wire", WIRES)
def test_a_dropped_reply_is_still_counted(service, wire):
    begun = list(EVENTS[wire](Said("word " * 100, size=100), "m"))[:4]
    overflow = {"error": {"message": "prompt is too long"}}
    service.replies = [[*begun, FAILURES[wire]], [*begun, overflow], [overflow]]
    errors = []
    for _ in range(3):
        with pytest.raises(ProviderError) as caught:
            ask(endpoint_of(f"any-{wire}", service.url))
        errors.append(caught.value)
    busy, late, early = errors
    assert busy.transient
    assert "Busy." in str(busy)
    assert busy.spent.output_tokens >= 50
    assert not late.is_overflow
    assert late.spent
    assert early.is_overflow
    assert not (early.spent or early.transient)


@pytest.mark.parametrize(
    ("wire", "event"),
    [
        ("chat", {"choices": [{"delta": {"content": 7}}]}),
        ("chat", {"choices": [], "usage": {"prompt_tokens": float("inf")}}),
        ("responses", {"type": "response.completed", "response": {"output": ["item"]}}),
        ("messages", {"type": "content_block_delta", "index": 3, "delta": {}}),
    ],
)
def test_a_malformed_stream_is_asked_for_again(service, wire, event):
    service.replies = [[event]]
    with pytest.raises(ProviderError, match="malformed") as caught:
        ask(endpoint_of(f"any-{wire}", service.url))
    assert caught.value.transient


def test_a_status_is_explained_where_it_has_a_meaning(service):
    service.replies = [(403, {"error": "Forbidden."})]
    with pytest.raises(ProviderError, match="403: Forbidden; it needs a subscription"):
        ask(endpoint_of("cline-pass", service.url))


@pytest.mark.parametrize(
    ("status", "body", "window"),
    [
        (400, {"error": {"code": "context_length_exceeded", "message": "Too long."}}, None),
        (400, {"error": {"message": "This model's maximum context length is 8192 tokens."}}, 8192),
        (400, {"error": {"message": "prompt is too long: 9000 tokens > 8000 maximum"}}, 8000),
        (400, {"code": "x", "error": "This model's maximum prompt length is 131072 but"}, 131_072),
        (400, {"message": "Please reduce the length of the messages. limit is 65536"}, 65_536),
        (400, {"error": {"code": 1261, "message": "Prompt exceeds max length"}}, None),
        (400, {"error": {"message": "Range of input length should be [1, 30720]"}}, 30_720),
        (500, {"errors": [{"message": "exceeded this model context window limit (7968)."}]}, 7968),
        (413, "Request Entity Too Large", None),
    ],
)
def test_an_overflow_is_known_in_each_providers_words(status, body, window):
    error = reported(body, status, {"x-should-retry": "true"})
    assert (error.is_overflow, error.transient, error.window) == (True, False, window)


def test_a_rate_limit_is_no_overflow():
    error = reported("Wait, or reduce the length of the messages.", 429, {})
    assert error.transient
    assert not error.is_overflow
