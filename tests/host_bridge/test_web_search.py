import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from host_bridge.test_web_site import Site

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.options import WebSettings
from lumi_actors.messages.web import SearchWeb
from lumi_actors.testing.scripted_model import call, shell
from lumi_actors.web.searching import search

KEY = "search-key-0123456789"
HOSTS = ("docs.good.test", "ads.good.test", "notgood.test")
WANTED = SearchWeb("café", ("good.test",), ("ads.good.test",))
SHOWN = "Title\nhttps://docs.good.test/\nA & B"


@pytest.fixture
def site():
    with Site() as server:
        yield server


def hits(**fields):
    return {"results": [{"title": "Title", "url": f"https://{host}/", **fields} for host in HOSTS]}


def query_of(visit):
    return dict(parse_qsl(urlsplit(visit.path).query))


def test_brave_with_a_key_that_reaches_nothing_else(project, model, site):
    answer = {"web": hits(description="<strong>A</strong> &amp; B")}
    url = site.put("/res", json.dumps(answer), "application/json")
    project.data.mkdir()
    (project.data / "settings.toml").write_text(f'[web]\nsearch = "brave"\nsearch_url = "{url}"\n')
    domains = {"allowed_domains": ["https://Good.test/"], "blocked_domains": '["ads.good.test"]'}
    ask = call("web_search", query="café", **domains)
    load = call("load_tools", family="web")
    assert "set BRAVE_API_KEY" in project.play(load, ask)[1]
    assert "web_search" not in str(model.requests.pop("agent")[1].body["tools"])

    project.env["BRAVE_API_KEY"] = KEY
    project["note"] = KEY
    told = project.play(load, ask, shell("env; cat note"))
    assert "web_search" in str(model.requests["agent"][1].body["tools"])
    assert told[1] == SHOWN
    assert "BRAVE" not in told[2]
    assert KEY not in told[2]
    (visit,) = site.visits
    assert visit.headers["x-subscription-token"] == KEY
    assert query_of(visit) == {"q": "café site:good.test"}
    journals = [*project.data.rglob("dietcode.db*"), *project.data.rglob("*.log")]
    assert not any(KEY.encode() in path.read_bytes() for path in journals)


@pytest.mark.anyio
async def test_searxng_and_tavily(site):
    url = site.put("/search", json.dumps(hits(content="A & B")), "application/json")
    assert await search(WANTED, WebSettings(search="searxng", search_url=site.url), "") == SHOWN
    assert await search(WANTED, WebSettings(search="tavily", search_url=url), KEY) == SHOWN
    searxng, tavily = site.visits
    assert query_of(searxng) == {"q": "café site:good.test", "format": "json"}
    assert tavily.headers["authorization"] == f"Bearer {KEY}"
    assert json.loads(tavily.body) == {
        "query": "café",
        "max_results": 10,
        "include_domains": ["good.test"],
        "exclude_domains": ["ads.good.test"],
    }


@pytest.mark.anyio
async def test_failures_say_what_to_do(site):
    for service, status, body, advice in [
        ("searxng", 403, "", "search.formats"),
        ("searxng", 200, "<html>", "not a list of results"),
        ("tavily", 401, f"Bad key {KEY}", r"TAVILY_API_KEY\. Bad key \[redacted"),
        ("brave", 302, "", "answered 302"),  # a key follows no redirect
    ]:
        url = site.put("/search", body, status=status, Location="/elsewhere")
        with pytest.raises(Refused, match=advice):
            await search(WANTED, WebSettings(search=service, search_url=url), KEY)
    assert not site.count("/elsewhere")
