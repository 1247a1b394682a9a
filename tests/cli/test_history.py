from lumi_actors.testing.scripted_model import finish, shell, write


def test_tasks_are_listed_favoured_exported_and_deleted(project, model):
    assert project.command("tasks").out == "No tasks.\n"
    project.play(write("f", "text\n"), shell("seq 1000"), finish("```\n# Not a heading\x1b"))
    model.play("lane", write("g", ""))
    assert project.run(*project.job(lane={})).code == 3
    waiting, done = project.command("tasks", "--json").events()
    assert (waiting["status"], done["status"], done["title"]) == ("waiting", "completed", "Work.")
    assert "## Lane `lane`: waiting" in project.command("show").out

    target = project.scratch / "task.md"
    assert project.command("export", done["id"], "-o", str(target)).code == 0
    assert "\n500\n" in target.read_text()
    assert "+text" in target.read_text()
    assert "````\n```\n# Not a heading\\x1b\n````" in target.read_text()
    assert project.command("export", "-o", str(target)).code == 2

    assert project.command("favourite", done["id"]).code == 0
    assert len(project.command("tasks", "--favourites", "--json").events()) == 1
    assert "favourite" in project.command("delete", done["id"]).err
    assert "unmerged" in project.command("delete", waiting["id"]).err
    assert project.command("favourite", done["id"], "--remove").code == 0
    assert project.command("delete", done["id"]).code == 0
    assert project.command("delete", waiting["id"], "--force").code == 0
    assert not project.command("tasks", "--json").out
    assert project["f"] == "text\n"
