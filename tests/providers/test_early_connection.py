"""The first request's connection is opened while the run starts."""

import asyncio
import socket

import httpx
import pytest

from lumi_actors.runtime.early_connection import EarlyConnection
from lumi_actors.testing.scripted_model import say, write

from distant_model import distant
from harness import until

pytestmark = pytest.mark.anyio


@pytest.fixture
def relay(project, model):
    authority = project.scratch / "authority.pem"
    project.env["SSL_CERT_FILE"] = str(authority)
    with distant(model, authority) as relay:
        yield relay


def start_held_back(project):
    """No request can be made until the file `go` exists."""
    project.hook("TaskStart", "until [ -e go ]; do sleep 0.02; done")
    project.model.play("agent", say("Done."))
    return project.start("Work.", "--yes", "--trust")


def test_the_first_request_uses_a_connection_that_was_opened_before_it(project, relay):
    running = start_held_back(project)
    until(lambda: relay.callers)
    project["go"] = ""
    assert running.wait().code == 0
    assert len(relay.callers) == 1
    assert project.command("resume").code == 0  # nothing is left to do
    assert project.run("Work.", "--role", "missing").code == 2
    assert len(relay.callers) == 1


def test_a_connection_that_is_lost_before_the_first_request_goes_unnoticed(project, relay):
    running = start_held_back(project)
    until(lambda: relay.callers)[0].shutdown(socket.SHUT_RDWR)
    project["go"] = ""
    ended = running.wait()
    assert ended.code == 0
    assert not ended.notices
    assert len(relay.callers) == 2


def test_none_is_opened_for_an_outside_agent_or_to_apply(project, relay):
    project.model.play("lane", write("f", "new"))
    assert project.run("--yes", *project.job(lane={"verify": "false"})).code == 1
    relay.callers.clear()
    assert project.command("apply", "--lane", "lane", "--yes").code == 0
    assert "f" in project
    project.program("quitter", "exit 1")
    ended = project.command("run", "Work.", "--agent", "quitter", "--base-url", project.model.url)
    assert "quitter" in ended.out + ended.err
    assert not relay.callers


async def post(early, url):
    async with httpx.AsyncClient(transport=early.transport_for(url)) as client:
        return await client.post(url, json={"model": "m", "messages": []})


async def test_nothing_is_sent_before_the_request():
    received = asyncio.Future()

    async def listen(reader, writer):
        writer.write_eof()  # the client sees it only once it is ready to send
        received.set_result(await reader.read())
        writer.close()

    async with await asyncio.start_server(listen, "127.0.0.1") as server:
        url = httpx.URL(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1")
        early = EarlyConnection(url, 30)
        assert await received == b""
        await early.aclose()


async def test_a_request_that_fails_on_it_is_not_sent_twice():
    requests = []

    async def hang_up(reader, writer):
        requests.append(await reader.readuntil(b"}"))
        writer.close()

    async with await asyncio.start_server(hang_up, "127.0.0.1") as server:
        url = httpx.URL(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1")
        with pytest.raises(httpx.RemoteProtocolError):
            await post(EarlyConnection(url, 30), url)
    assert len(requests) == 1


async def test_only_one_lane_gets_it_and_only_for_its_url(model):
    url = httpx.URL(model.url)
    early = EarlyConnection(url, 30)
    assert early.transport_for(url.copy_with(port=1)) is not early
    assert early.transport_for(url) is early
    assert early.transport_for(url) is not early
    await early.aclose()
