import pytest

from lumi_actors.config import settings
from lumi_actors.knowledge.graph import reading
from lumi_actors.knowledge.graph.code_graph import CodeGraph
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.messages.structure import FileDraft, ReviewEdit
from lumi_actors.testing.scripted_model import call, edit, finish, shell, write

RULES = """
[architecture.layers]
domain = ["domain/"]
ui = ["ui/"]
[architecture.forbid]
domain = ["ui"]
[architecture.forbid_modules]
domain = ["requests"]
"""
BLOCK = '[architecture]\nmode = "block"\n'
BAD = "from ui import page\n"
SAID = "domain/order.py:1 imports ui/page.py, but domain must not import ui"


@pytest.fixture
def layered(project):
    project[".dietcode/settings.toml"] = RULES
    project["ui/page.py"] = ""
    project["domain/legacy.py"] = f"{BAD}x = 1\n"
    return project


def set_own(project, text):
    project.data.mkdir(exist_ok=True)
    (project.data / "settings.toml").write_text(text)


def loaded(project):
    return settings.load(Places(project.root, project.data))


def reviewed(project, files):
    """What an edit to these contents would be told."""
    code_graph = CodeGraph(Places(project.root, project.data), loaded(project).architecture)
    drafts = tuple(
        FileDraft(path, project[path].encode() if path in project else None, text and text.encode())
        for path, text in files.items()
    )
    return [str(each) for each in code_graph.review_edit(ReviewEdit("", drafts, ()))]


def test_a_module_can_be_forbidden_though_it_is_the_workspaces_own(layered):
    layered["requests/__init__.py"] = ""
    (said,) = reviewed(layered, {"domain/order.py": "from requests import get"})
    assert said.endswith("imports requests, but domain must not use it")


def test_a_warning_reaches_the_model_and_the_user_and_only_for_what_is_new(layered, model):
    move = call("move_files", oldPath="domain/legacy.py", newPath="domain/older.py")
    model.play(
        "agent", edit("domain/legacy.py", "x = 1", "x = 2"), move, write("domain/order.py", BAD)
    )
    ended = layered.run("Work.", "--yes")
    old, moved, new = model.told()
    assert "Warning" not in old + moved
    assert "domain/older.py" in layered
    assert SAID in new
    assert SAID in ended.notices
    assert layered["domain/order.py"] == BAD
    listed = layered.command("structure", "violations", "domain", "--json")
    assert (listed.code, len(listed.events("violation"))) == (1, 2)


def test_a_block_refuses_the_edit_and_fails_closed(layered):
    set_own(layered, BLOCK)
    huge = "#" * (reading.MAX_BYTES + 1)
    layered["domain/huge.py"] = f"x = 1\n{huge}"
    refused, outside, unchecked, _ = layered.play(
        write("domain/order.py", BAD),
        write("domain/order.py", "from requests.auth import x\n"),
        edit("domain/huge.py", "x = 1", BAD),
        write("ui/form.py", "import domain.legacy, requests\n"),
    )
    assert refused.startswith("Error: Nothing was written")
    assert SAID in refused
    assert "imports requests" in outside
    assert "could not be checked" in unchecked
    assert "domain/order.py" not in layered
    assert "ui/form.py" in layered
    assert layered["domain/huge.py"].startswith("x = 1")


def test_a_warning_that_cannot_be_checked_stops_nothing(layered, model):
    layered["domain/huge.py"] = "x = 1\n" + "#" * reading.MAX_BYTES
    model.play("a", edit("domain/huge.py", "x = 1", "x = 2"))
    ended = layered.run("--yes", *layered.job(a={}))
    assert ended.code == 0
    assert ended.notices.count("could not be checked") == 2
    assert layered["domain/huge.py"].startswith("x = 2")


def test_a_merge_warns_a_lane_once_of_what_its_commands_wrote(layered, model):
    model.play("a", shell(f"echo '{BAD}' > domain/order.py"), finish())
    model.play("b", write("ui/new.py", "x = 1\n"), write("domain/b.py", "import ui.new\n"))
    ended = layered.run("--yes", "--max-repairs", "0", *layered.job(a={}, b={}))
    assert ended.code == 0
    assert "domain/order.py" in layered
    assert "domain/b.py" in layered
    assert len(model.told("a")) == 2
    assert SAID in model.told("a")[1]
    assert len(model.told("b")) == 2
    assert "imports ui/new.py" in model.told("b")[1]
    assert f"Merged against the architecture rules: {SAID}" in ended.notices


def test_a_blocked_merge_is_repaired_or_kept_for_the_user(layered, model):
    set_own(layered, BLOCK)
    many = "mkdir a; for n in $(seq 210); do echo > a/$n.txt; done"
    model.play("a", shell(f"{many}; echo '{BAD}' > domain/order.py"))
    model.play("b", shell(f"echo '{BAD}' > domain/b.py"), finish(), shell("echo > domain/b.py"))
    ended = layered.run("--yes", "--max-repairs", "1", *layered.job(a={}, b={}))
    assert ended.lanes == {"a": "failed", "b": "completed"}
    assert "architecture" in ended.violations
    assert SAID in model.told("a")[1]
    assert "domain/order.py" not in layered
    assert ended.verdict["continuation"] == "targeted_repair"
    assert layered.command("apply", "--lane", "a").code == 0
    assert "domain/order.py" in layered


def test_with_no_rules_an_edit_asks_nothing_of_the_knowledge_actor(project, model):
    def script():
        yield write("domain/order.py", BAD)
        (sockets,) = project.data.glob("workspaces/*/tasks/*/sockets")
        assert (sockets / "knowledge.door").exists()
        assert not (sockets / "knowledge").exists()

    set_own(project, f"knowledge = false\n{BLOCK}")
    model.script(script, "agent")
    assert project.run("Work.", "--yes").code == 0


def test_an_untouched_file_can_come_to_break_a_rule(layered):
    layered["domain/a.py"] = "import ui.soon\n"
    layered["domain/b.ts"] = "import '@/x'\n"
    layered["ui/x.ts"] = ""
    assert "domain/a.py:1 imports ui/soon.py" in reviewed(layered, {"ui/soon.py": "\n"})[0]
    config = '{"compilerOptions": {"paths": {"@/*": ["ui/*"]}}}'
    assert "domain/b.ts:1 imports ui/x.ts" in reviewed(layered, {"tsconfig.json": config})[0]


def test_a_go_package_that_grows_is_no_new_breach(layered):
    layered["go.mod"] = "module m\n"
    layered["ui/a.go"] = "package ui\n"
    layered["domain/a.go"] = 'package domain\nimport "m/ui"\n'
    assert not reviewed(layered, {"ui/b.go": "package ui\n"})
    assert len(reviewed(layered, {"domain/b.go": layered["domain/a.go"]})) == 1


def test_joy_zoning_goes_by_headers_and_folders(project):
    project["stability.config.json"] = '\ufeff{"global": {"architectureMode": "Joy-Zoning"}}'
    project["src/ui/page.ts"] = ""
    project["db.ts"] = "/**\n * [LAYER: INFRASTRUCTURE]\n */\n"
    changes = {
        "src/domain/a.ts": "import '../../db'\nimport fs from 'node:fs/promises'\nimport 'fsm'",
        "src/domain/a.test.ts": "import 'fs'",
        "src/domain/tagged.ts": "// [LAYER: UI]\nimport '../ui/page'",
        "src/infrastructure/a/b/c.ts": "import '../../../../db'",
        "src/utils/b.ts": "import '../ui/page'",
    }
    assert reviewed(project, changes) == [
        "src/domain/a.ts:1 imports db.ts, but domain must not import infrastructure",
        "src/domain/a.ts:2 imports fs, but domain must not use it",
        "src/infrastructure/a/b/c.ts:1 imports db.ts, but no import may climb over 3 folders",
        "src/utils/b.ts:1 imports src/ui/page.ts, but plumbing must not import ui",
    ]
    project["stability.config.json"] = '{"global": {"architectureMode": "workspace-native"}}'
    assert not loaded(project).architecture.has_rules


def test_a_workspace_cannot_weaken_a_block(layered):
    set_own(layered, f"{BLOCK}joy_zoning = true\n{RULES}")
    layered[".dietcode/settings.toml"] = """
        [architecture]
        mode = "warn"
        joy_zoning = false
        layers = { domain = ["!domain/order.py"], ui = [], free = ["**"] }
        forbid = { domain = [] }
        forbid_modules = { domain = ["httpx"] }
    """
    rules = loaded(layered).architecture
    assert rules.blocks
    assert rules.joy_zoning
    assert rules.forbid_modules == {"domain": ("requests", "httpx")}
    assert reviewed(layered, {"domain/order.py": BAD}) == [SAID]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (RULES.replace('["ui"]', '["iu"]'), "name a layer 'iu'"),
        (RULES.replace('"ui/"', '"../ui"'), "architecture.layers.ui"),
        (RULES.replace('"ui/"', r"'src\ui'"), "put / between"),
        ("[roadmap]\nfail_closed_completion_gates = false", "only your own settings"),
    ],
)
def test_a_faulty_setting_is_named(project, text, said):
    project[".dietcode/settings.toml"] = text
    with pytest.raises(BadUsage, match=said):
        loaded(project)


def test_a_workspace_can_switch_its_roadmap_off(project):
    project[".dietcode/settings.toml"] = "[roadmap]\nenabled = false\nauto-bootstrap = false"
    roadmap = loaded(project).roadmap
    assert not roadmap.enabled
    assert not roadmap.auto_bootstrap
