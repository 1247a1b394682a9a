import base64
import re
import shutil
import struct
import threading

import psutil
import pytest
from host_bridge.test_web_site import Site, pdf

from lumi_actors.testing.scripted_model import call, read

from harness import KEY, until
from strict_model import error

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

FORM = """<style>body { margin: 0; height: 3000px } body>* { display: block; height: 50px }</style>
<input onchange="console.log('typed', this.value)" placeholder="Name">
<button onclick="console.log('agreed', confirm('Sure?')); missing()">Save</button>
<a href="/next" target="_blank">Next</a>
<p style="margin-top: 800px">Far below</p>
<script>console.log('cookie:' + document.cookie); document.cookie = 'a=1'</script>"""


@pytest.fixture
def site():
    with Site() as server:
        yield server


def act(action, **more):
    return call("browser_action", action=action, **more)


def news_until(wanted, turn, again="scroll_up"):
    """A busy machine may show the effect of an action only with a later one."""
    news = (yield turn).news
    while wanted not in news:
        assert len(news) < 50_000, news
        news += (yield act(again)).news
    return news


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def chromiums(project):
    """The main processes. Chromium writes its title over the environment that marks the rest."""
    drivers = project.processes(lambda process: "run-driver" in process.cmdline())
    return [child for driver in drivers for child in driver.children()]


@needs_chromium
def test_a_page_is_seen_and_driven_and_a_dead_browser_starts_again(project, model, site):
    url = site.put("/", FORM)
    started = []
    site.put("/next", "<script>for (let n = 0; n < 500; n++) console.log(n)</script>")

    @model.script
    def agent():
        assert "launch first" in (yield act("scroll_down")).news
        assert "not a web address" in (yield act("launch", url=f"file://{project.root}")).news
        request = yield act("launch", url=url)
        assert f"URL: {url}" in request.news
        assert "[log] cookie:\n" in request.news
        png = base64.b64decode(re.search(r"image/png;base64,([^\"]+)", request.raw)[1])
        assert struct.unpack(">II", png[16:24]) == (900, 600)
        started.extend(chromiums(project))
        assert KEY not in str(started[0].parent().environ())

        assert "900x600" in (yield act("click", coordinate="900,5")).news
        yield act("click", coordinate="20, 25")
        assert "typed Zoë" in (yield act("type", text="Zoë\n")).news
        news = (yield act("click", coordinate="20,75")).news
        assert "[confirm dismissed] Sure?" in news
        assert "agreed false" in news
        assert "[uncaught] missing is not defined" in news
        assert "typed" not in news
        news = yield from news_until("[log] 499", act("click", coordinate="20,125"))
        assert f"URL: {url}next" in news
        assert "earlier lines left out" in news

        started[0].kill()
        until(lambda: not chromiums(project))
        assert "launch" in (yield act("scroll_up")).news.lower()
        yield act("launch", url=url)
        started.extend(chromiums(project))
        yield error(400, "Text only.")
        yield from news_until("Far below", act("scroll_down"), again="scroll_down")
        news = yield from news_until("Save", act("scroll_up"))
        assert re.search(r"\[button at \d+,\d+\]\nSave", news)
        yield act("close")
        assert "launch first" in (yield act("scroll_down")).news

    assert project.run("Look.", "--yes", "--allow-private", site.address).code == 0
    assert len(started) == 2
    assert not any(process.is_running() for process in started)


@needs_chromium
def test_a_page_reaches_no_private_address_unasked(project, model, site):
    with Site() as other, Site() as listed:
        page = f"""<img src="{other.url}/image"><iframe src="/away"></iframe>
        <script src="{listed.put("/code", "console.log('listed')", "text/javascript")}"></script>
        <script>new WebSocket('ws://{other.address}'); fetch('{other.url}/data')</script>"""
        url = site.put("/", page)
        away = site.redirect("/away", other.url)
        model.play(
            "agent",
            act("launch", url=url),
            act("click", coordinate="1,1"),
            act("launch", url=away),
            act("launch", url=other.url),
        )
        options = ["--mode", "plan", "--yes", "--allow-private", listed.address]
        screen = project.screen("Look.", *options)
        for address in (site.address, site.address, other.address):
            screen.expect(address)
            screen.expect("[y]es")
            screen.type("\x04" if address == other.address else "y\n")
        assert screen.wait().code == 3
        assert not other.connections
    first, click, redirected = model.told()
    assert "[log] listed" in first
    assert "Plan mode" in click
    assert f"Blocked, as private: {other.address}." in first
    assert f"Blocked, as private: {other.address}." in redirected


@needs_chromium
def test_lanes_share_no_cookie_and_a_click_is_not_repeated_after_a_crash(project, model, site):
    hold = "request = new XMLHttpRequest(); request.open('POST', '/next', false); request.send()"
    url = site.put("/", f"{FORM}<script>onclick = () => {{ {hold} }}</script>")
    crashed = threading.Event()
    site.put("/next", lambda: "late" * crashed.wait(60))
    model.play("a", act("launch", url=url), act("launch", url=url))
    model.play("b", act("launch", url=url), act("click", coordinate="500,500"))
    job = project.job(a={}, b={"depends_on": ["a"]})
    running = project.start("--yes", "--allow-private", site.address, *job)
    until(lambda: site.count("/next"))
    (chromium,) = chromiums(project)
    project.kill_all()
    crashed.set()
    running.process.wait()
    until(lambda: has_ended(chromium))
    assert project.command("resume").code == 0
    assert "cookie:a=1" in model.told("a")[1]
    assert "cookie:\n" in model.told("b")[0]
    assert "outcome is unknown" in model.told("b")[1]
    assert site.count("/next") == 1


def test_what_is_not_set_up_says_what_to_set(project, site):
    project.data.mkdir()
    (project.data / "settings.toml").write_text('[web]\nbrowser = "no-such-browser"\n')
    turns = act("launch", url=site.url), call("web_search", query="anything")
    options = ("--yes", "--allow-private", site.address)
    told = project.play(*turns, options=options)
    assert "no-such-browser" in told[0]
    assert "config set web.browser" in told[0]
    assert "config set web.search" in told[1]


def test_a_missing_extra_says_what_to_install(project, site):
    hide = "import sys; sys.modules.update(playwright=None, pypdf=None)"
    project.env["PYTHONPATH"] = str(project.at_home("hide/sitecustomize.py", hide).parent)
    project["a.pdf"] = pdf("One")
    turns = act("launch", url=site.url), read("a.pdf")
    browser, document = project.play(*turns, options=("--yes", "--allow-private", site.address))
    assert "-m pip install 'lumi-actors[browser]'" in browser
    assert "-m pip install 'lumi-actors[documents]'" in document
