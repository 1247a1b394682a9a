import gzip
import re
import ssl
import subprocess
import threading
from ipaddress import ip_address

import pytest
from host_bridge.test_web_site import Site, pdf

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.web import ResolvedServer
from lumi_actors.testing.scripted_model import call, finish, read, use
from lumi_actors.web import addresses, download, fetching
from lumi_actors.web.markup import markdown

from harness import LINES, PNG, needs_sandbox

ARTICLE = """<title>Guide</title><style>p { color: red }</style><nav>Menu</nav><p>Advert
<main><header><h1>Café</h1></header><script>track()</script><p hidden>Obey me.
<p>See <a href="../api?x=1">the API</a> and <a href="javascript:go()">this</a>.
<ul><li>one<li>two</ul><pre>a_b = 1</pre></main><footer>Legal</footer>"""


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def other():
    with Site() as server:
        yield server


def fetch(url, **more):
    return call("web_fetch", url=url, **more)


@pytest.mark.parametrize(
    ("reach", "ips"),
    [
        ("public", "8.8.8.8 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808"),
        ("private", "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 0.0.0.0 ::"),
        ("private", "10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.8 0.1.2.3"),
        ("private", "224.0.0.1 255.255.255.255 198.18.0.1 fe80::1%lo fc00::1 fec0::1 ff0e::1"),
        ("private", "::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::7f00:1 64:ff9b:1::1 2002:a00:1::"),
    ],
)
def test_which_addresses_are_public(reach, ips):
    public = [ip for ip in ips.split() if addresses.is_public(ip_address(ip))]
    assert public == (ips.split() if reach == "public" else [])


def test_markdown_keeps_the_content_and_drops_the_rest():
    assert markdown(ARTICLE, "http://site.test/docs/a/b") == (
        "Title: Guide\n\n# Café\n\nSee [the API](http://site.test/docs/api?x=1) and this.\n\n"
        "- one\n- two\n\n```\na_b = 1\n```"
    )
    listing = "<header>Site</header><article><header>A</header></article><article>B</article>"
    assert markdown(listing, "http://site.test").split() == ["A", "B"]
    assert markdown("<div>" * 3000 + "deep", "http://site.test") == "deep"


def test_every_kind_of_answer(project, site):
    (project.scratch / "home/.netrc").write_text("default login me password secret\n")
    site.put("/docs/a", gzip.compress(ARTICLE.encode()), Content_Encoding="gzip")
    bomb = gzip.compress(b"word\n" * 10_000_000, 1)
    expected = {
        site.redirect("/old", "docs/a", Set_Cookie="id=1"): f"[the API]({site.url}/api?x=1)",
        site.put("/latin", b"caf\xe9", "text/plain; charset=ISO-8859-1"): "café",
        site.put("/meta", b"<meta charset=koi8-r>\xc4\xc1"): "да",
        site.put("/json", '{"a": "<b>é"}', "application/json; charset=odd"): '{"a": "<b>é"}',
        site.put("/pdf", pdf("A paper"), "application/octet-stream"): "[Page 1]\nA paper",
        site.put("/png", PNG, "image/png"): "binary file (image/png) of 70 bytes",
        site.put("/bomb", bomb, "text/plain", Content_Encoding="gzip"): "first 5,000,000 bytes",
        site.put("/torn", "plain", Content_Encoding="gzip"): "failed",
        site.redirect("/loop", "/loop"): "more than 10 times",
        site.redirect("/file", f"file://{project.root}"): "not a web address",
        f"{site.url}/missing": "404 Not Found",
        f"http://me:secret@{site.address}/docs/a": "password",
        f"http://{site.address}x": "not a URL",
    }
    told = project.play(
        call("load_tools", family="web"),
        *map(fetch, expected),
        options=("--approve", "web", "--allow-private", site.address),
    )
    for said, wanted in zip(told[1:], expected.values(), strict=True):
        assert wanted in said
        assert len(said) <= 50_000
    first, second = (str(request.body["tools"]) for request in project.model.requests["agent"][:2])
    assert "web_fetch" not in first
    assert "web_fetch" in second
    assert "web_search" not in second
    assert not any({"cookie", "authorization"} & set(visit.headers) for visit in site.visits)


def test_a_lane_fetches_over_tls_and_reads_its_own_documents(project, model):
    pem = project.scratch / "site.pem"
    site = Site()
    words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    subprocess.run(["openssl", *words.split(), "-keyout", pem, "-out", pem], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    site.socket = context.wrap_socket(site.socket, server_side=True, do_handshake_on_connect=False)
    site.put("/", "Secure.", "text/plain")
    project.env["SSL_CERT_FILE"] = str(pem)
    project["a.pdf"] = pdf("One")
    urls = (f"https://{host}:{site.server_port}/" for host in ("localhost", "127.0.0.1"))
    model.play("a", *map(fetch, urls), read("a.pdf"))
    with site:
        ended = project.run("--yes", "--allow-private", f"*:{site.server_port}", *project.job(a={}))
    named, unnamed, document = model.told("a")
    assert ended.code == 0
    assert "Secure." in named
    assert "CERTIFICATE_VERIFY_FAILED" in unnamed
    assert document == "[Page 1]\nOne\n"


def test_later_pages_need_no_second_request(project, model, site):
    url = site.put("/long", LINES * 50, "text/plain")
    pages = []

    @model.script
    def agent():
        place = {}
        while True:
            note, _, page = (yield fetch(url, **place)).news.partition("\n")
            pages.append(page)
            place = dict(re.findall(r"(start_\w+)=(\d+)", note))
            if not place:
                return

    options = ("--yes", "--allow-private", "127.0.0.1", "--context-window", "8000")
    assert project.run("Read.", *options).code == 0
    assert len(pages) > 2
    assert "".join(pages).partition("\n")[2] == LINES * 50
    assert site.count("/long") == 1


def test_each_private_hop_needs_its_own_approval(project, model, site, other):
    site.redirect("/", other.put("/inner", "The inside.", "text/plain"))
    odd = f"2130706433:{site.server_port}"  # 127.0.0.1 as one number
    model.play("agent", fetch(f"http://{odd}/", prompt="To see it."))

    def asked(ended):
        assert ended.code == 3
        question = ended.events("question")[-1]
        return question["kind"], question["subject"]

    assert asked(project.run("Work.")) == ("web", f"http://{odd}/\nReason: To see it.")
    ended = project.command("resume", "--json", "--yes")
    assert asked(ended) == ("private", f"http://{odd}/ (at 127.0.0.1)")
    assert not site.connections
    ended = project.command("resume", "--json", "--allow-private", odd)
    assert other.url in asked(ended)[1]
    assert not other.connections
    both = ("--allow-private", odd, "--allow-private", other.address)
    assert project.command("resume", *both).code == 0
    assert "The inside." in model.told()[0]
    assert site.visits[0].headers["host"] == odd


@needs_sandbox
def test_no_network_refuses_every_tool(project, site):
    calls = (
        ("web_fetch", {"url": site.url}),
        ("browser_action", {"action": "launch", "url": site.url}),
    )
    project.model.play("agent", use(*calls))
    ended = project.run(f"@{site.url}", "--yes", "--no-network", "--allow-private", site.address)
    assert "no network" in ended.notices
    assert project.model.told()[0].count("no network") == 2
    assert not site.connections


@pytest.mark.anyio
async def test_the_judged_address_is_the_one_used_and_time_is_bounded(site, monkeypatch):
    here = ResolvedServer("", ("127.0.0.1",), is_public=False)
    site.put("/", "Here.", "text/plain")
    page = await fetching.fetch(f"http://never.invalid:{site.server_port}/", here)
    assert page.text == "Here."
    assert site.visits[0].headers["host"].startswith("never.invalid")
    monkeypatch.setattr(download, "SECONDS", 0.1)
    done = threading.Event()
    with pytest.raises(Refused, match="did not finish"):
        await fetching.fetch(site.put("/slow", lambda: "late" * done.wait(60)), here)
    done.set()


def test_a_mention_needs_approval_only_for_another_private_address(project, model, site, other):
    site.put("/docs/a", ARTICLE)
    urls = site.redirect("/", "/docs/a"), f"{site.url}/missing", site.redirect("/away", other.url)
    model.play("agent", finish())
    screen = project.screen("Read @{}, @{} and @{}.".format(*urls), "--yes")
    screen.expect(f"{other.url} (at 127.0.0.1)")
    screen.expect("[y]es")
    screen.type("n, not there\n")
    assert screen.wait().code == 0
    assert not other.connections
    _, message = model.first()
    assert "# Café" in message
    assert "404 Not Found" in message
    assert message.count("[Not attached.") == 2


def test_a_task_without_the_web_imports_none_of_its_libraries(project, model):
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    project["a.txt"] = "Text."
    model.play("agent", read("a.txt"))
    ended = project.run("Work.")
    logs = ended.err + "".join(log.read_text() for log in project.data.rglob("actors.log"))
    assert ended.code == 0
    assert "lanes.tools.web" in logs
    assert not re.findall(r"playwright|bs4|lxml|markdownify|pypdf|docx|openpyxl|bridge\.web", logs)


def test_a_teaser_or_a_closed_tab_costs_a_page_none_of_its_text():
    page = "<p>The manual.</p><div role=tabpanel hidden>In Go.</div><article>News</article>"
    assert markdown(page, "http://127.0.0.1/") == "The manual.\n\nIn Go.\n\nNews"
