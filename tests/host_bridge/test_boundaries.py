import os

import pytest

from lumi_actors.messages.errors import BadUsage
from lumi_actors.substrate.fs.ignore import IgnoreRules
from lumi_actors.testing.scripted_model import call, read, shell, write


@pytest.fixture(params=["root", "lane"])
def play(request, project, model):
    def play(*turns):
        model.play("agent", *turns)
        prompt = ["Work."] if request.param == "root" else ["--lane", "Work."]
        assert project.run("--yes", *prompt).code == 0
        return model.told()

    return play


def test_file_tools_stay_in_the_workspace(project, play):
    (project.scratch / "outside").write_text("private")
    project["inside"] = "public"
    (project.root / "up").symlink_to("..")
    (project.root / "loop").symlink_to("loop")
    (project.root / "absolute").symlink_to(project.root / "inside")
    project.commit()
    *refused, allowed = play(
        *map(read, ["../outside", "up/outside", str(project.scratch / "outside"), "~/x", "loop"]),
        *(write(path, "x") for path in ["up/made", ".git/config", "sub/.GIT/hooks/x"]),
        call("search_files", path="up", regex="private"),
        call("list_files", path=".."),
        call("move_files", oldPath="inside", newPath="../made"),
        read("absolute"),
    )
    assert all(said.startswith("Error") for said in refused)
    assert allowed == "public"
    assert not (project.scratch / "made").exists()


def test_outside_is_its_own_approval(project):
    path = project.scratch / "elsewhere/note"
    project.play(write(str(path), "a"), options=("--yes", "--approve", "outside"))
    assert path.read_text() == "a"


def test_the_ignore_file(project, play):
    project[".dietcodeignore"] = "\ufeffprivate/\r\n\r\n!include more\r\n*.pem\r\n!open.pem\r\n"
    project["more"] = "clé\n"
    for name in ("private/a", "clé", "x.pem"):
        project[name] = "needle hidden\n"
    project["open.pem"] = "needle shown\n"
    (project.root / "link").symlink_to("private/a")
    (project.root / "link.pem").symlink_to("open.pem")
    listing, found, *refused = play(
        call("list_files", path=".", recursive=True),
        call("search_files", path=".", regex="needle", file_pattern="*"),
        *map(read, ["private/a", "clé", "link", "link.pem", ".dietcodeignore"]),
        *(write(path, "") for path in ["private/new", ".dietcodeignore", "more"]),
        *map(shell, ["cat private/a", "echo $(head -1 *.pem)", "wc < 'clé'", "grep -r x private"]),
    )
    assert listing == "link\nopen.pem"
    assert found == "open.pem\n1:needle shown"
    assert all("protected by .dietcodeignore" in said for said in refused)


def test_the_ignore_file_is_read_again_when_it_changes(project, model):
    project["f"] = "text"

    @model.script
    def agent():
        assert (yield read("f")).news == "text"
        project[".dietcodeignore"] = "f\n"
        assert "protected" in (yield read("f")).news

    assert project.run("Work.").code == 0


def test_an_ignore_rule_that_could_match_nothing_is_an_error(tmp_path):
    (tmp_path / ".dietcodeignore").write_text("# keys [old\nkey[0-9.pem\n")
    with pytest.raises(BadUsage, match="line 2"):
        IgnoreRules(tmp_path)


def test_ignore_rules_hold_however_they_were_typed(tmp_path):
    (tmp_path / ".dietcodeignore").write_text("cafe\u0301\n!include\t./more\n")
    (tmp_path / "more").write_text("th\u00e9\n")
    assert all(map(IgnoreRules(tmp_path).hide, ["caf\u00e9", "the\u0301", "more"]))


def test_an_ignore_file_that_would_never_end_is_an_error(tmp_path):
    os.mkfifo(tmp_path / ".dietcodeignore")
    with pytest.raises(BadUsage, match="not a file"):
        IgnoreRules(tmp_path)
