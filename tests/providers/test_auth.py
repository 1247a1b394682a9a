import json
import threading
import time
from urllib.parse import parse_qsl

import httpx
import pytest

from lumi_actors.testing.scripted_model import read

from harness import Running, Screen, until
from providers.service import CLIENT

CODEX = "openai-codex-oauth-credentials"


def stored(project):
    return json.loads((project.data / "secrets.json").read_text())


def piped(project, data, *words):
    (project.scratch / "input").write_bytes(data)
    with (project.scratch / "input").open("rb") as file:
        return project.command(*words, stdin=file)


def set_up(project, service, provider, expires_in=None):
    project.data.mkdir()
    own = f'base_url = "{service.url}"\nauth_url = "{service.root}"\nclient_id = "{CLIENT}"'
    (project.data / "settings.toml").write_text(f"[providers.{provider}]\n{own}\n")
    if expires_in is not None:
        service.refresh = "refresh-token-0"
        tokens = {"type": provider, "access_token": "access-token-0"}
        tokens |= {"refresh_token": service.refresh, "expires": (time.time() + expires_in) * 1000}
        entry = CODEX if provider == "openai-codex" else "xai-oauth-credentials"
        (project.data / "secrets.json").write_text(json.dumps({entry: json.dumps(tokens)}))


def test_a_key_is_stored_privately_beside_other_programs_entries(project):
    project.data.mkdir()
    (project.data / "secrets.json").write_text('{"theirs": {"a": 1}}')
    assert piped(project, b"\xef\xbb\xbfzai-key-0123\r\n", "auth", "set", "ZAI").code == 0
    assert stored(project) == {"theirs": {"a": 1}, "zaiApiKey": "zai-key-0123"}
    assert (project.data / "secrets.json").stat().st_mode & 0o777 == 0o600
    listed = project.command("auth", "--json")
    status = {row["provider"]: row["status"] for row in listed.events()}
    assert (status["zai"], status["xai"], status["ollama"]) == ("set", "missing", "optional")
    assert "zai-key" not in listed.out
    assert project.command("auth", "logout", "zai").code == 0
    assert stored(project) == {"theirs": {"a": 1}}


def test_a_key_goes_only_to_its_own_server(project, model):
    project.data.mkdir()
    urls = {"plan": model.url, "act": f"{model.url}/act"}
    tables = [
        f'[{mode}]\nprovider = "cerebras"\nmodel = "{mode}"\nbase_url = "{url}"\n'
        for mode, url in urls.items()
    ]
    (project.data / "settings.toml").write_text("".join(tables))
    project["notes"] = "plan-key-0123 act-key-0123"
    model.play("plan")
    model.play("act", read("notes"))
    piped(project, b"whose-key-0123", "auth", "set", "cerebras")
    piped(project, b"plan-key-0123", "auth", "set", "cerebras", "--base-url", f"{urls['plan']}/")
    assert f"auth set cerebras --base-url {urls['act']}" in project.command("run", "Go.").err
    piped(project, b"act-key-0123", "auth", "set", "cerebras", "--base-url", urls["act"])
    for mode in urls:
        assert project.command("run", "Go.", "--mode", mode).code == 0
        assert model.requests[mode][0].headers["Authorization"] == f"Bearer {mode}-key-0123"
    assert "key-0123" not in model.told("act")[0]


def test_a_typed_key_is_not_shown(project):
    screen = Screen(project, ["auth", "set", "cerebras"])
    screen.expect("Key for Cerebras")
    screen.type("typed-key-0123\n")
    assert screen.wait().code == 0
    assert "typed-key" not in screen.shown
    assert stored(project) == {"cerebrasApiKey": "typed-key-0123"}


@pytest.mark.parametrize(
    ("words", "data", "said"),
    [
        (["set", "zai", "sk-0123456789"], b"", "never an argument"),
        (["set", "zai"], b"sk-0123456789\nmore", "line break"),
        (["set", "openai-codex"], b"", "auth login openai-codex"),
        (["login", "xai-oauth"], b"", "providers.xai-oauth.client_id"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(project, words, data, said):
    ended = piped(project, data, "auth", *words)
    assert ended.code == 2
    assert said in ended.err
    assert "sk-0123" not in ended.err
    assert not project.data.exists()


def test_signing_in_through_a_browser(project, service):
    set_up(project, service, "openai-codex")
    login = Running(project, ["auth", "login", "openai-codex", "--port", "0"])
    until(lambda: "originator" in login.out)
    query = dict(parse_qsl(login.out.split()[-1].partition("?")[2]))
    assert query["client_id"] == CLIENT
    assert query["code_challenge_method"] == "S256"
    service.challenge = query["code_challenge"]
    back = query["redirect_uri"].replace("localhost", "127.0.0.1")
    with httpx.Client(trust_env=False) as browser:
        assert browser.get(f"{back}?code=old&state=of-an-earlier-try").status_code == 400
        assert browser.get(f"{back}?code=the-code&state={query['state']}").status_code == 200
    assert login.wait().code == 0
    assert json.loads(stored(project)[CODEX])["accountId"] == "account-7"
    assert project.command("run", "Work.").code == 0
    (asked,) = service.asked
    assert asked.headers["ChatGPT-Account-Id"] == "account-7"
    assert asked.headers["session_id"]
    assert "max_output_tokens" not in asked.body
    assert service.grants == ["authorization_code"]


def test_signing_in_with_a_device_code(project, service):
    set_up(project, service, "xai-oauth")
    service.polls = ["access_denied", "authorization_pending"]
    denied = project.command("auth", "login", "xai-oauth")
    assert denied.code == 1
    assert "access_denied" in denied.err
    ended = project.command("auth", "login", "xai-oauth")
    assert ended.code == 0
    assert "AB-CD" in ended.out
    assert "\x1b" not in ended.out
    assert project.command("run", "Work.").code == 0
    assert service.grants == ["device_code"] * 3


def test_tokens_go_only_to_the_sign_in_service(project, service, model):
    set_up(project, service, "xai-oauth", expires_in=-1)
    service.pages["/.well-known/openid-configuration"] = {"token_endpoint": model.url}
    ended = project.command("run", "Work.", "--json")
    assert ended.code == 1
    assert "would send tokens" in ended.result["summary"]


@pytest.mark.parametrize("expires_in", [-1, 9000], ids=["expired", "rejected"])
def test_many_lanes_refresh_once(project, service, expires_in):
    set_up(project, service, "openai-codex", expires_in)
    service.before_refusal = threading.Barrier(6, timeout=30).wait
    ended = project.command("run", "--json", *["--lane", "Look."] * 6)
    assert ended.code == 0
    assert service.grants == ["refresh_token"]
    assert json.loads(stored(project)[CODEX])["refresh_token"] == service.refresh


def test_a_token_that_is_still_rejected_is_never_shown(project, service):
    set_up(project, service, "openai-codex", expires_in=9000)
    service.replies = [lambda asked: (401, {"detail": f"No: {asked.headers['Authorization']}"})]
    ended = project.command("run", "Work.", "--json")
    assert ended.code == 1
    assert "auth login openai-codex" in ended.result["summary"]
    assert service.grants == ["refresh_token"]
    assert service.access[:15] not in ended.out


def test_a_revoked_sign_in_says_to_sign_in_again(project, service):
    set_up(project, service, "xai-oauth", expires_in=-1)
    service.refresh = "another"
    ended = project.command("run", "Work.", "--json")
    assert "invalid_grant" in ended.out
    assert "auth login xai-oauth" in ended.result["summary"]
    assert "refresh-token-0" not in ended.out
    assert not service.asked
