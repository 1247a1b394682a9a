"""Folders that hold more than a snapshot does, or less."""

import os

import pytest

from lumi_actors.testing.scripted_model import call, finish, shell, write

from harness import LINES


@pytest.fixture
def app(project):
    project[".gitignore"] = "/app/secrets.yml\n/app/certs/*.pem\n"
    project["app/main.py"] = "main\n"
    project.commit()
    project["app/secrets.yml"] = "KEY=1\n"
    project["app/certs/key.pem"] = "key\n"


def test_a_renamed_folder_takes_all_along_and_a_restore_brings_it_back(project, model, app):
    project["app/vendor/lib.py"] = "lib\n"
    project.commit("app/vendor")
    project["app/__pycache__/main.pyc"] = b"\0"
    before = project.files()
    model.play("a", shell("mv app service; ln -s service app; sed -i s/app/service/ .gitignore"))
    ended = project.run("--yes", *project.job(a={}))
    assert ended.code == 0
    assert "Not merged" not in ended.notices
    assert os.readlink(project.root / "app") == "service"
    assert project["service/secrets.yml"] == "KEY=1\n"
    assert project["service/certs/key.pem"] == "key\n"
    assert project.git("log", "--format=%s", cwd="service/vendor") == "first commit\n"
    assert "service/vendor/.git" in project
    assert project.restore("1").code == 0
    assert project.files() == before
    assert "service" not in project


def test_an_ignored_file_stays_where_it_is_still_ignored(project, model, app):
    model.play("a", shell("mv app service"))
    ended = project.run("--yes", *project.job(a={}))
    assert "app/secrets.yml (not to service/secrets.yml)" in ended.notices
    assert project["app/secrets.yml"] == "KEY=1\n"
    assert project.git("status", "-s", "-uall") == " D app/main.py\n?? service/main.py\n"


def test_only_caches_give_way_to_a_file(project, model):
    project["tool/main.py"] = "main\n"
    project["tool/__pycache__/main.pyc"] = b"\0"
    project["was-a-file"] = "old\n"
    swap = "rm -r tool was-a-file; echo x > tool; mkdir was-a-file; echo y > was-a-file/y.py"
    model.play("a", shell(swap))
    assert project.run("--yes", *project.job(a={})).code == 0
    assert project["tool"] == "x\n"
    project["was-a-file/__pycache__/y.pyc"] = b"\0"
    project["was-a-file/node_modules/mine.js"] = ""
    assert project.restore("1").code == 1
    (project.root / "was-a-file/node_modules/mine.js").unlink()
    assert project.restore("1").code == 0
    assert project["was-a-file"] == "old\n"


def test_a_file_outside_a_sparse_checkout_is_not_replaced(project, model):
    project["web/a.txt"] = "a\n"
    project["docs/CHANGES.md"] = LINES
    project.commit()
    project.git("sparse-checkout", "set", "web")
    replace = write("docs/CHANGES.md", "new\n")
    by_command = shell("mkdir docs; echo new | tee docs/CHANGES.md docs/new.md")
    abandon = call("attempt_completion", result="Done.", abandon=["docs/CHANGES.md"])
    model.play("a", replace, by_command, finish(), abandon)
    lanes = call("use_subagents", lanes=[{"prompt": "Go.", "model": "a"}])
    told = project.play(write("docs/CHANGES.md", "new\n"), lanes)
    assert "sparse checkout" in told[0]
    assert "sparse checkout" in model.told("a")[0]
    assert "sparse checkout" in model.told("a")[2]
    assert project.git("status", "-s") == "?? docs/new.md\n"


def test_a_new_file_follows_its_own_of_several_like_folders(project, model):
    for app in ("shop", "blog"):
        project[f"{app}/__init__.py"] = ""
        project[f"{app}/models.py"] = f"name = {app!r}\n"
    pause = model.paused("adder", write("blog/views.py", "new\n"))
    run = project.start("--yes", *project.job(adder={}))
    pause.reached()
    (project.root / "shop").rename(project.root / "store")
    (project.root / "blog").rename(project.root / "news")
    pause.release()
    assert run.wait().code == 0
    assert project["news/views.py"] == "new\n"
    assert "blog" not in project
