"""Lanes whose changes meet, and are joined or repaired."""

import threading

import pytest

from lumi_actors.testing.scripted_model import call, edit, finish, shell, write

from harness import LINES, PYTHON, until

GREET = 'def greet(name):\n    text = "hi " + name\n    return text\n'


def with_parameter(name):
    return edit("lib.py", "def greet(name):", f"def greet(name, {name}=False):")


def giving_up(*names):
    return call("attempt_completion", result="Theirs will do.", abandon=names)


def test_additions_are_joined_and_named_in_the_event_the_result_and_the_receipt(project, model):
    project["CHANGELOG.md"] = "# Changes\r\n\r\n- First.\r\n"
    lanes = {name: [edit("CHANGELOG.md", "- First.", f"- First.\n- {name}.")] for name in "abc"}
    ended = project.run("--yes", *project.job(**model.together(**lanes)))
    order = [event["lane"] for event in ended.events("files_changed")]
    entries = "".join(f"- {name}.\r\n" for name in order)
    assert project["CHANGELOG.md"] == f"# Changes\r\n\r\n- First.\r\n{entries}"
    assert not ended.events("completion_refused")
    assert [len(event["joins"]) for event in ended.events("files_changed")] == [0, 1, 1]
    assert sum(len(lane["joins"]) for lane in ended.result["lanes"]) == 2
    assert sum(len(lane["joins"]) for lane in project.receipt()["laneReceipts"]) == 2


@pytest.mark.parametrize(("check", "landed"), [(f"{PYTHON} lib.py", 2), (None, 1)])
def test_a_checked_join_needs_a_check(project, model, check, landed):
    project["lib.py"] = GREET
    lanes = model.together(a=[with_parameter("loud")], b=[with_parameter("bang")])
    project.run("--yes", "--max-repairs", "0", *project.job(check, **lanes))
    assert project["lib.py"].count("=False") == landed


def test_with_no_check_a_person_can_approve_a_checked_join(project, model):
    project["lib.py"] = GREET

    @model.script
    def lane():
        yield with_parameter("loud")
        project["lib.py"] = GREET.replace("(name)", "(name, bang=False)")
        yield finish("It can shout.")

    screen = project.screen(*project.job(lane={"prompt": "Let it shout."}))
    for part in ("Task: Let it shout.", "Summary: It can shout.", "No check", "checked join", "[y"):
        screen.expect(part)
    screen.type("y\n")
    assert screen.wait().code == 0
    assert "(name, bang=False, loud=False)" in project["lib.py"]


def test_a_join_that_fails_the_other_lanes_own_check_is_repaired(project, model):
    project["lib.py"] = GREET
    edited = threading.Event()

    @model.script
    def a():
        yield with_parameter("loud")
        assert edited.wait(60)

    @model.script
    def b():
        yield with_parameter("bang")
        edited.set()
        until(lambda: "loud" in project["lib.py"])
        told = (yield finish()).news
        assert "grep" in told
        assert "+def greet(name, bang=False):" in told
        yield edit("lib.py", "loud=False", "bang=False, loud=False")

    job = project.job(a={"verify": "grep 'loud=False)' lib.py"}, b={})
    assert project.run("--yes", "--max-repairs", "0", *job).code == 0
    assert "(name, bang=False, loud=False)" in project["lib.py"]


def test_each_collision_must_be_redone_or_given_up_and_clean_hunks_stay(project, model):
    project["f"] = LINES
    theirs = LINES.replace("line 1.", "their 1").replace("line 20.", "their 20")

    @model.script
    def lane():
        yield shell(r"sed -i 's/line 1\./my 1/; s/line 20\./my 20/; s/line 30\./my 30/' f")
        project["f"] = theirs
        told = (yield finish()).news
        assert "f#1, at line 2\nYour change was:\n-line 1.\n+my 1\n" in told
        assert "my 30" not in told
        yield edit("f", "their 1", "their 1\nmy 1")
        told = (yield finish()).news
        assert "f#2" in told
        assert "f#1" not in told
        yield giving_up("f#2")

    ended = project.run("--yes", *project.job(lane={}))
    assert project["f"] == theirs.replace("their 1", "their 1\nmy 1").replace("line 30.", "my 30")
    assert "Gave up its changes to f#2" in ended.notices


def test_a_forgotten_collision_is_kept_and_cannot_be_applied(project, model):
    project["f"] = LINES

    @model.script
    def lane():
        yield shell(r"sed -i 's/line 1\./my 1/; s/line 30\./my 30/' f")
        project["f"] = LINES.replace("line 1.", "theirs")
        yield finish()
        yield edit("f", "line 35.", "my 35")

    assert project.run("--yes", *project.job(lane={})).code == 1
    patch = project.command("diff", "--lane", "lane").out
    assert [line for line in patch.split("\n") if line[:3] == "+my"] == [
        "+my 1",
        "+my 30",
        "+my 35",
    ]
    assert project.command("apply", "--lane", "lane").code == 1
    assert "my" not in project["f"]


def test_conflict_markers_never_land_but_a_sample_of_them_can_be_moved(project, model):
    project["sample"] = "<" * 7 + " HEAD\na\n" + "=" * 7 + "\nb\n" + ">" * 7 + " other\n"
    model.play("lane", shell("tail -n +2 sample > f"))
    model.play("mover", shell("mv sample moved"))
    ended = project.run("--yes", "--max-repairs", "0", *project.job(lane={}, mover={}))
    assert "moved" in project
    assert "conflict_markers" in ended.violations
    assert project.command("apply", "--lane", "lane").code == 1
    assert "f" not in project


def test_a_lane_keeps_its_turn_and_holds_up_no_lane_on_other_files(project, model):
    project["hot"] = "0\n"
    sent_back = threading.Event()
    rival_is_done = threading.Event()

    @model.script
    def slow():
        yield write("new", "")
        yield shell("echo slow > hot")
        project["hot"] = "user\n"
        yield finish()
        sent_back.set()
        assert rival_is_done.wait(60)
        until(lambda: "elsewhere" in project)
        yield shell("echo slow >> hot")

    @model.script
    def rival():
        yield shell("echo rival > hot")
        assert sent_back.wait(60)
        rival_is_done.set()
        assert "+slow" in (yield finish()).news
        yield shell("echo rival >> hot")

    @model.script
    def other():
        assert rival_is_done.wait(60)
        yield write("elsewhere", "")

    ended = project.run("--yes", *project.job(slow={}, rival={}, other={}))
    assert project["hot"] == "user\nslow\nrival\n"
    assert [event["lane"] for event in ended.events("completion_refused")] == ["slow", "rival"]


def test_a_running_lane_hears_once_that_its_file_has_moved(project, model):
    project["f"] = LINES
    project["g"] = LINES

    @model.script
    def lane():
        yield edit("f", "line 1.", "mine")
        project["f"] = project["g"] = LINES.replace("line 30.", "theirs")
        told = (yield shell("true")).news
        assert "changed f, which" in told
        assert "+theirs" in told
        assert "theirs" not in (yield shell("true")).news

    assert project.run("--yes", *project.job(lane={})).code == 0


@pytest.mark.parametrize("renamer", ["lane", "user"])
def test_a_new_file_follows_its_renamed_folder(project, model, renamer):
    project["old/one.py"] = "A = 1\n"
    project["old/two.py"] = "B = 2\n"

    @model.script
    def lane():
        if renamer == "lane":
            yield shell("mv old new; echo 'A = 0' > new/one.py")
            project["old/deep/three.py"] = "C = 3\n"
        else:
            yield shell(
                "mkdir old/deep; echo 'C = 3' > old/deep/three.py; echo 'A = 0' > old/one.py"
            )
            (project.root / "old").rename(project.root / "new")

    ended = project.run("--yes", *project.job(lane={}))
    assert sorted(project.files()) == ["new/deep/three.py", "new/one.py", "new/two.py"]
    assert project["new/one.py"] == "A = 0\n"
    assert "with its folder" in ended.result["lanes"][0]["joins"][0]["what"]


def test_a_lock_file_is_made_again_and_never_joined(project, model):
    project["package-lock.json"] = '{\n  "a": 1\n}\n'

    @model.script
    def lane():
        yield edit("package-lock.json", '"a": 1', '"a": 1,\n  "b": 2')
        project["package-lock.json"] = '{\n  "a": 1,\n  "c": 3\n}\n'
        assert "run the tool that makes it" in (yield finish()).news

    assert project.run("--yes", *project.job("true", lane={})).code == 1
    assert '"b"' not in project["package-lock.json"]


def test_a_file_that_is_moved_and_edited_takes_the_other_change_along(project, model):
    project["old.txt"] = LINES

    @model.script
    def lane():
        yield shell("mv old.txt new.txt; sed -i 's/line 30./mine/' new.txt")
        project["old.txt"] = LINES.replace("line 1.", "theirs")

    assert project.run("--yes", *project.job(lane={})).code == 0
    assert project["new.txt"] == LINES.replace("line 1.", "theirs").replace("line 30.", "mine")
    assert "old.txt" not in project


def test_a_protected_file_does_not_follow_its_folder(project, model):
    project[".dietcodeignore"] = "old/key\n"
    project["old/a"] = "a\n"

    @model.script
    def lane():
        yield shell("mv old new")
        project["old/key"] = "secret\n"

    assert project.run("--yes", *project.job(lane={})).code == 0
    assert sorted(project.files()) == [".dietcodeignore", "new/a", "old/key"]


def test_a_checked_join_is_not_slipped_in_by_a_repair_of_something_else(project, model):
    project["lib.py"] = GREET
    project["f"] = "0\n"

    @model.script
    def lane():
        yield with_parameter("loud")
        yield edit("f", "0", "mine")
        project["lib.py"] = GREET.replace("(name)", "(name, bang=False)")
        project["f"] = "theirs\n"
        assert "lib.py#1" in (yield finish()).news

    project.run("--yes", "--max-repairs", "1", *project.job("no-such-tool", lane={}))
    assert "loud" not in project["lib.py"]
