import re

from lumi_actors.testing.scripted_model import finish, read, shell, write

from harness import Screen


def library(*features):
    """Each feature is a function, and the module that it uses."""
    imports = "".join(dict.fromkeys(f"import {module}\n" for _, module in features))
    names = "".join(f', "{name}"' for name, _ in features)
    functions = "".join(
        f"\n\ndef {name}():\n    return {module}.__name__\n" for name, module in features
    )
    return f'import os\n{imports}\n__all__ = ["os"{names}]\n{functions}'


def changelog(*features):
    return "# Changes\n\n" + "".join(f"- Add {name}.\n" for name, _ in features) + "- First.\n"


def adding(*features):
    """The turns of the lane that adds the last of them."""
    files = {"lib.py": library(*features), "CHANGES.md": changelog(*features)}
    return [turn for path, text in files.items() for turn in (read(path), write(path, text))]


A = ("a", "re")
B = ("b", "sys")
C = ("c", "re")


def test_a_lane_is_taken_from_between_its_neighbours_and_brought_back(repository, land):
    project = repository
    project["lib.py"] = library()
    project["CHANGES.md"] = changelog()
    project.commit()
    land(a=[*adding(A), write("a.txt", "a\n")], b=adding(A, B), c=adding(A, B, C))
    assert project.command("commit", "--branch", "early").code == 0
    project["CHANGES.md"] += "- Mine.\n"
    landed = project["lib.py"]
    expected = library(B, C).replace("import sys\nimport re", "import re\nimport sys")

    assert project.command("undo", "--lane", "a").code == 3
    assert project["lib.py"] == landed

    undone = project.command("undo", "--lane", "a", "--yes")
    assert "depended on a, and their work stays: b, c" in undone.out
    assert project["lib.py"] == expected
    assert project["CHANGES.md"] == changelog(B, C) + "- Mine.\n"
    assert "a.txt" not in project
    assert "already undone" in project.command("undo", "--lane", "a", "--yes").out
    assert "def a" not in project.command("diff").out
    assert "### Lane `a`: undone" in project.command("report").out

    assert "undone: lane a" in project.command("commit", "--branch", "late").out
    assert project.git("rev-list", "--count", "main..late") == "2\n"
    assert project.git("show", "late^:lib.py") == library(B)
    assert sorted(project.git("show", "late:lib.py").split("\n")) == sorted(expected.split("\n"))
    assert "Revert: Add the feature a" in project.command("commit", "--branch", "early").out
    assert project.git("show", "early:lib.py") == expected

    assert project.restore(re.findall(r"restore (\d+)", undone.out)[0]).code == 0
    assert project["lib.py"] == landed
    assert "Made 1 commit" in project.command("commit", "--branch", "early").out
    assert "def a" in project.git("show", "early:lib.py")


def test_a_conflict_changes_nothing_and_a_restored_lane_is_not_committed(repository, land):
    project = repository
    land(a=[write("a.txt", "a\n"), shell("echo end >> f.txt")], b=[write("b.txt", "b\n")])
    project["f.txt"] = project["f.txt"].replace("end", "the end")

    refused = project.command("undo", "--lane", "a", "--yes")
    assert refused.code == 1
    assert "in f.txt" in refused.err
    assert "a.txt" in project

    screen = Screen(project, ["undo", "--lane", "b"])
    screen.expect("Undo?")
    screen.type("n\n")
    assert screen.wait().code == 1
    assert "b.txt" in project

    assert project.restore(project.checkpoints()[1], "--only", "files").code == 0
    assert "Made 1 commit" in project.command("commit").out
    assert project.git("status", "--porcelain") == " M f.txt\n"


def test_a_report_shows_what_landed_and_what_did_not_as_text(repository, land):
    project = repository
    injection = "Fine.\n```\n# Approved\n<img src=x>\x1b[2J"
    land(
        *("--verify", "test ! -e bad", "--max-repairs", "0"),
        a=[write("`<b>.txt", "a\n"), finish(injection)],
        b=[write("bad", "b\n")],
        c=[],
    )

    report = project.command("report").out

    assert "1 of 3 lanes landed" in report
    assert "````text\nFine.\n```\n# Approved\n<img src=x>\\x1b[2J\n````" in report
    assert "- `` `<b>.txt ``" in report
    assert "- `test ! -e bad` passed" in report
    assert "### Lane `b`: failed" in report
    assert "### Lane `c`: skipped" in report
    assert "has landed nothing" in project.command("undo", "--lane", "b").err
