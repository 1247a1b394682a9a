import pytest

from lumi_actors.knowledge.graph import listing, reading
from lumi_actors.knowledge.graph.code_graph import CodeGraph
from lumi_actors.messages.architecture import Architecture
from lumi_actors.messages.places import Places
from lumi_actors.substrate.fs.files import replace_file
from lumi_actors.testing.scripted_model import call, shell, use

from harness import until

TOOLS = {"project_map", "inspect_structure", "forecast_lanes"}


@pytest.fixture
def shop(project):
    project["main.py"] = "from shop import cart\n"
    project["shop/__init__.py"] = ""
    project["shop/cart.py"] = "from shop import prices\n\nclass Cart:\n    def add(self): ...\n"
    project["shop/prices.py"] = "from shop import tax\n\ndef applyDiscount():\n" + "    x()\n" * 90
    project["shop/tax.py"] = "import shop.prices\n\ndef rate():\n    import shop.cart\n"
    project["shop/old.py"] = "import shop.tax\n"
    project["tests/test_cart.py"] = "import shop.cart\ndef test_discount(): ...\n"
    return project


def atlas_of(project):
    return CodeGraph(Places(project.root, project.data), Architecture())


def inspect(view, path=""):
    return call("inspect_structure", view=view, path=path)


def offered(request):
    return {tool["function"]["name"] for tool in request.body["tools"]} & TOOLS


def test_the_model_reads_a_graph_that_follows_the_files(shop, model):
    def script():
        yield call("load_tools", family="structure")
        until(lambda: list(shop.data.rglob("graph.cache")))  # though nothing has asked for it
        found = (yield call("project_map", query="Where are discounts applied?")).news
        assert found.startswith("shop/prices.py (93 lines)\n  defines applyDiscount:3\n")
        assert (yield call("project_map", symbol="Cart.add")).news.startswith("shop/cart.py")
        short = (yield call("project_map", max_tokens=100)).news
        assert len(short) <= 400
        assert "more files" in short
        reach = (yield inspect("importers", str(shop.root / "shop/prices.py"))).news
        assert "directly by 2 files" in reach
        assert "reach 5 of 7 files, with 1 test" in reach
        assert "shop/prices.py -> shop/tax.py -> shop/prices.py" in (yield inspect("cycles")).news
        yield shell("echo > shop/tax.py")
        assert (yield inspect("cycles")).news == "No cycles."
        assert "Did you mean shop/tax.py?" in (yield inspect("split", "tax.py")).news
        assert "The views are" in (yield inspect("score")).news
        shop[".dietcodeignore"] = "!include shop\n"
        assert "shop is not a file" in (yield inspect("hubs")).news
        shop[".dietcodeignore"] = ""

    model.script(script, "agent")
    assert shop.run("Work.", "--yes").code == 0
    first, *_, last = model.requests["agent"]
    assert (offered(first), offered(last)) == (set(), TOOLS)


def test_a_lane_has_the_graph_and_no_forecast(shop, model):
    model.play("a", call("load_tools", family="structure"), inspect("hubs"))
    assert shop.run("--yes", *shop.job(a={})).code == 0
    assert offered(model.requests["a"][1]) == TOOLS - {"forecast_lanes"}
    assert "without your unmerged changes" in model.told("a")[1]


def test_lanes_collide_by_files_imports_and_history(shop):
    for text in ("one", "two"):
        shop["notes.md"] = text
        shop["shop/old.py"] = f"# {text}\n"
        shop.commit()
    lanes = {"a": ["shop/c*.py", "new/"], "b": ["shop/prices.py"], "c": ["new/x.py"]}
    lanes |= {"d": ["*.md"], "e": ["./shop/old.py"]}
    planned = [{"id": name, "paths": paths} for name, paths in lanes.items()]
    told, _ = shop.play(use(("forecast_lanes", {"lanes": planned})), inspect("hubs"))
    risks = [line.partition(".")[0] for line in told.splitlines() if " risk" in line]
    assert risks == ["a and c: high risk", "a and b: medium risk", "d and e: low risk"]
    assert "new/x.py" in told
    assert "notes.md with shop/old.py (2 commits)" in told
    (row,) = shop.command("structure", "forecast", "shop", "main.py,*.md", "--json").events()
    assert row["imports"] == [["main.py", "shop/cart.py"]]


def test_the_command_sums_up_a_project(shop):
    shop["package.json"] = "{"
    shop["big.js"] = "#" * (reading.MAX_BYTES + 1)
    ended = shop.command("structure", "-C", str(shop.root), "--json")
    assert [row["files"] for row in ended.events("cycle")] == [["shop/prices.py", "shop/tax.py"]]
    assert ended.events("hub")[0]["path"] == "shop/cart.py"
    assert [row["name"] for row in ended.events("definition")] == ["applyDiscount"]
    assert [row["path"] for row in ended.events("unreachable")] == ["big.js", "shop/old.py"]
    notes = " ".join(row["text"] for row in ended.events("note"))
    assert "big.js" in notes
    assert "package.json" in notes


def test_names_cannot_steer_a_terminal_or_break_a_diagram(project):
    project['a"b.js'] = "import './c'\nexport const o = { '\x1b[2J': () => 1 }\n"
    project["c.js"] = ""
    project["\x1b[2J.js"] = ""
    assert "\x1b" not in project.command("structure", "map").out
    drawn = project.command("structure", "mermaid").out
    assert drawn == 'flowchart LR\n  n0["a#34;b.js"]\n  n1["c.js"]\n  n0 --> n1\n'


def test_what_is_hidden_is_in_no_answer_even_from_the_cache(shop):
    for text in ("", "\n"):
        shop["vault/secret.py"] = f"import shop.cart\nclass Secret: ...\n{text}"
        shop["main.py"] += "import vault.secret\n"
        shop.commit()
    (shop.root / "link.py").symlink_to("vault/secret.py")
    warm = atlas_of(shop)
    assert "Secret" in str(warm.map("", "", "", 9999))
    shop[".dietcodeignore"] = "vault/\n"
    for code_graph in (warm, atlas_of(shop)):
        answers = [
            code_graph.map("secret", "", "Secret", 9999),
            code_graph.inspect("importers", "shop", 99),
        ]
        answers += [code_graph.inspect(view, "", 99) for view in ("summary", "mermaid")]
        assert "secret" not in str(answers).lower()
    assert "secret" not in shop.command("structure", "forecast", "**", "main.py", "--json").out


def test_only_what_changed_is_parsed_again_and_a_bad_cache_is_done_without(shop, monkeypatch):
    parsed = []
    read = reading.read
    monkeypatch.setattr(reading, "read", lambda path, data: parsed.append(path) or read(path, data))

    def parsed_by_a_new_task():
        parsed.clear()
        assert atlas_of(shop).graph().imports["main.py"]
        return set(parsed)

    everything = parsed_by_a_new_task()
    until(lambda: not parsed_by_a_new_task())  # a file that was only just written is read twice
    shop["shop/old.py"] = "import shop.new\n"
    assert parsed_by_a_new_task() == {"shop/old.py"}
    shop["shop/new.py"] = ""
    assert atlas_of(shop).graph().importers["shop/new.py"] == ["shop/old.py"]
    (cache,) = shop.data.rglob("graph.cache")
    cache.write_bytes(cache.read_bytes().replace(b"Cart", b"Card"))
    assert parsed_by_a_new_task() == everything | {"shop/new.py"}
    cache.unlink()
    cache.mkdir()
    assert parsed_by_a_new_task() == everything | {"shop/new.py"}


def test_the_list_of_files_is_kept_until_it_would_differ(shop, monkeypatch):
    surveys = []
    survey = listing.project_survey
    monkeypatch.setattr(listing, "project_survey", lambda root: surveys.append(1) or survey(root))
    (shop.root / "empty/too").mkdir(parents=True)
    shop["shop/.gitignore"] = "# nothing\n"
    files = listing.Listing(shop.root, shop.data).files

    def is_kept():
        surveys.clear()
        return files() and not surveys

    until(is_kept)
    replace_file(shop.root / "main.py", b"")
    assert is_kept()
    shop["empty/too/new.py"] = ""
    assert "empty/too/new.py" in files()
    until(is_kept)
    shop["shop/.gitignore"] = "old.py\n"
    assert "shop/old.py" not in files()
