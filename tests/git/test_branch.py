from lumi_actors.testing.scripted_model import shell, write

from harness import LINES


def test_a_task_on_a_branch_is_shown_reported_and_undone_there(repository, land):
    project = repository
    project.git("config", "core.autocrlf", "true")
    project["f.txt"] = "uncommitted\n"
    land(
        *("--branch", "work"),
        a=[shell(r"printf 'a\r\n' >> f.txt"), write("a.txt", "a\n")],
        b=[shell(r"printf 'b\r\n' >> f.txt")],
    )
    first = project.git("rev-parse", "--short=12", "work^").strip()

    assert "+a\r\n+b\r\n" in project.command("diff").out
    assert "on work already" in project.command("commit").err
    report = project.command("report").out
    assert "2 of 2 lanes landed on the branch `work`" in report
    assert f"- `{first}`" in report

    assert project.command("undo", "--lane", "a", "--yes").code == 0
    assert project.git("show", "work:f.txt") == f"{LINES}b\n"
    assert project.git("diff", "--name-only", "main", "work") == "f.txt\n"
    assert project["f.txt"] == "uncommitted\n"
    assert "already undone" in project.command("undo", "--lane", "a", "--yes").out
    assert "a.txt" not in project.command("diff").out

    project.git("checkout", "--quiet", "--force", "work")
    assert "checked out" in project.command("undo", "--lane", "b", "--yes").err
    project.git("revert", "--no-edit", "HEAD")
    assert "2 of 2 lanes landed" in project.command("report").out
