"""Through a real proxy, to servers that only it can find and a private authority vouches for."""

import asyncio
import contextlib
import os
import socket
import ssl
import sys
import threading

import httpx
import pproxy
import pytest
import trustme

from lumi_actors.mcp.http_client import http_client
from lumi_actors.messages.errors import BadUsage
from lumi_actors.providers.errors import ProviderError
from lumi_actors.providers.keys import secrets
from lumi_actors.runtime.early_connection import EarlyConnection
from lumi_actors.runtime.http_clients import certificates
from lumi_actors.runtime.proxies import proxy_for
from lumi_actors.testing.scripted_model import say
from lumi_actors.web import addresses, fetching
from lumi_actors.web.proxy import Proxy

from distant_model import relaying
from harness import until
from providers.asking import ask, endpoint_of
from providers.service import CLIENT, Service

NAME = "service.example.com"
PROXY = "http://proxy.example:8080"


@pytest.fixture(autouse=True)
def no_network_settings(monkeypatch):
    """No name is looked up, as on a network where only the proxy can."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *more, **keywords):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise socket.gaierror("Name or service not known")
        return look_up(host, *more, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    certificates.cache_clear()
    yield
    certificates.cache_clear()


@contextlib.contextmanager
def proxy_to(port):
    """An HTTP and SOCKS proxy, with a password, for which every name leads to that port."""
    loop = asyncio.new_event_loop()
    listener = pproxy.Server("http+socks5://127.0.0.1:0#me:p@ss")
    onward = pproxy.Connection(f"tunnel://127.0.0.1:{port}")
    server = loop.run_until_complete(listener.start_server({"rserver": [onward], "authtime": -1}))
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()


@pytest.fixture
def authority(tmp_path):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "authority.pem")
    return made


@pytest.fixture
def relay(authority):
    """In front of the service."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(NAME).configure_cert(context)
    with Service() as service, relaying(service.server_port) as relay:
        # On the accepting thread, a handshake that is never finished would block the shutdown.
        service.socket = context.wrap_socket(
            service.socket, server_side=True, do_handshake_on_connect=False
        )
        service.pages["/page"] = {"said": "Here."}
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        yield relay
        service.shutdown()


@pytest.fixture
def proxy(relay):
    with proxy_to(relay.port) as address:
        yield address


@pytest.fixture(params=["HTTPS_PROXY=http", "all_proxy=socks5"])
def company_network(request, proxy, tmp_path, monkeypatch):
    variable, scheme = request.param.split("=")
    monkeypatch.setenv(variable, f"{scheme}://me:p%40ss@{proxy}")
    monkeypatch.setenv("NO_PROXY", "localhost,fd00:1234::/64")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))


def ask_the_service():
    return ask(endpoint_of("any-chat", f"https://{NAME}/v1"))


def test_the_command_reaches_its_model(project, proxy, tmp_path):
    project.env["HTTPS_PROXY"] = f"me:p%40ss@{proxy}"
    project.env["SSL_CERT_FILE"] = str(tmp_path / "authority.pem")
    ended = project.command("run", "Work.", "--base-url", f"https://{NAME}/v1", "--model", "m")
    assert ended.code == 0


@pytest.mark.anyio
@pytest.mark.usefixtures("company_network")
async def test_an_early_connection_is_made_through_the_proxy(relay):
    url = httpx.URL(f"https://{NAME}/oauth2/device/code")
    early = EarlyConnection(url, 30)
    await asyncio.to_thread(until, lambda: relay.callers)
    async with httpx.AsyncClient(transport=early) as client:
        response = await client.post(url, data={"client_id": CLIENT, "scope": "offline_access"})
    assert response.is_success
    assert len(relay.callers) == 1


def test_a_file_of_certificates_that_is_missing_is_named(project):
    project.env["SSL_CERT_FILE"] = "gone.pem"
    ended = project.command("run", "Work.", "--base-url", "https://127.0.0.1/v1", "--model", "m")
    assert "SSL_CERT_FILE is gone.pem" in ended.out + ended.err


@pytest.mark.usefixtures("company_network")
def test_a_model_is_reached():
    assert ask_the_service().message.text == "Done."


@pytest.mark.usefixtures("company_network")
def test_a_model_on_this_machine_is_reached_directly(model):
    model.play("m", say("Local."))
    assert ask(endpoint_of("any-chat", model.url)).message.text == "Local."


@pytest.mark.anyio
@pytest.mark.usefixtures("company_network")
async def test_a_page_is_fetched():
    url = f"https://{NAME}/page"
    target = await addresses.target_of(url)
    assert target.is_public
    assert "Here." in (await fetching.fetch(url, target)).text


@pytest.mark.anyio
@pytest.mark.usefixtures("company_network")
async def test_an_mcp_server_is_reached():
    async with http_client() as client:
        assert "Here." in (await client.get(f"https://{NAME}/page")).text


@pytest.mark.anyio
@pytest.mark.usefixtures("company_network")
async def test_the_browsers_way_out_leads_through_it():
    way_out = Proxy(allowed=())
    async with httpx.AsyncClient(proxy=await way_out.start(), verify=certificates("https")) as page:
        assert "Here." in (await page.get(f"https://{NAME}/page")).text
    way_out.close()


@pytest.mark.anyio
async def test_the_browsers_plain_request_needs_no_tunnel(monkeypatch):
    heads = []

    async def answer(reader, writer):
        heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 200 OK\r\n\r\nHere.")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1") as company:
        port = company.sockets[0].getsockname()[1]
        monkeypatch.setenv("HTTP_PROXY", f"http://me:p%40ss@127.0.0.1:{port}")
        way_out = Proxy(allowed=())
        async with httpx.AsyncClient(proxy=await way_out.start()) as page:
            assert (await page.get(f"http://{NAME}/page?q=1")).text == "Here."
        way_out.close()
    assert heads[0].startswith(f"GET http://{NAME}/page?q=1 HTTP/1.1")
    assert "Proxy-Authorization: Basic bWU6cEBzcw==" in heads[0]
    assert "keep-alive" not in heads[0]


def test_a_proxys_password_is_a_secret(monkeypatch, tmp_path):
    monkeypatch.setenv("https_proxy", "http://me:word%401234@proxy.example:8080")
    assert {"word%401234", "word@1234"} <= set(secrets(tmp_path))


@pytest.mark.anyio
@pytest.mark.usefixtures("company_network")
@pytest.mark.parametrize("host", ["wiki", "wiki.corp", "db.internal."])
async def test_a_name_that_sounds_private_still_needs_its_approval(host):
    assert not (await addresses.target_of(f"https://{host}/")).is_public


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system does the checking")
def test_the_systems_authorities_are_trusted(proxy, tmp_path, monkeypatch):
    """The system's store is where OpenSSL looks, which a test can only stand in for."""

    def load_the_systems(context):
        context.load_verify_locations(tmp_path / "authority.pem")

    monkeypatch.setattr(ssl.SSLContext, "set_default_verify_paths", load_the_systems)
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:p%40ss@{proxy}")
    assert ask_the_service().message.text == "Done."


@pytest.mark.parametrize(
    ("password", "said"), [("p%40ss", "SSL_CERT_FILE"), ("wrong-word", "407.*through the proxy")]
)
def test_a_fault_of_set_up_is_named_and_not_tried_again(proxy, monkeypatch, password, said):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:{password}@{proxy}")
    with pytest.raises(ProviderError, match=said) as caught:
        ask_the_service()
    assert not caught.value.transient
    assert password not in str(caught.value)


def test_a_socks_proxy_that_hangs_up_is_no_defect(proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://me:wrong@{proxy}")
    with pytest.raises(ProviderError, match="through the proxy"):
        ask_the_service()


@pytest.mark.parametrize(
    ("exempt", "host", "is_direct"),
    [
        ("", "localhost", True),
        ("", "app.localhost", True),
        ("", "::1", True),
        ("", "0.0.0.0", True),
        ("", "192.168.1.9", False),
        ("a.test, 192.168.0.0/16", "192.168.1.9", True),
        ("fd00:1234::/64", "fd00:1234::9", True),
        ("[fd00::9]:443", "fd00::9", True),
        ("fd00:1234::/64", "a.test", False),
        ("*.A.test", "b.a.test", True),
        ("a.test", "data.test", False),
        ("a.test:8080", "a.test", False),
        ("b.test,*", "a.test", True),
    ],
)
def test_what_is_reached_directly(monkeypatch, exempt, host, is_direct):
    monkeypatch.setenv("HTTPS_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", exempt)
    assert proxy_for("https", host, None) == (None if is_direct else PROXY)


@pytest.mark.parametrize("value", ["socks4://me:word@h:1", "http://me:word@h:port", "http://"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch, value):
    monkeypatch.setenv("ALL_PROXY", value)
    with pytest.raises(BadUsage, match="ALL_PROXY must look like") as caught:
        proxy_for("https", NAME, None)
    assert "me:word" not in str(caught.value)
