"""A lane's Git does what the user's own would, in repositories as people keep them."""

import shutil

import pytest

from lumi_actors.host_bridge.checkouts.checkout_folder import checkout_folder
from lumi_actors.testing.scripted_model import finish, shell

CLEAN = 'test -z "$(git status --porcelain)"'


def test_files_are_converted_as_the_user_has_set_up(project, model):
    project["veil.sh"] = "tr a-z n-za-m\n"
    project[".gitattributes"] = "*.conf filter=veil\n"
    project["a.conf"] = "first\n"
    project["b.conf"] = "b\n"
    project["run.bat"] = "echo\r\n"
    project.at_home(".gitconfig", "[core]\nautocrlf = true\nsafecrlf = false\n")
    project.git("init", "-q")
    project[".git/info/attributes"] = "*.conf -text\n*.sh -text\n"
    for side in ("clean", "smudge"):
        project.git("config", f"filter.veil.{side}", 'sh "veil.sh"')
    project.git("remote", "add", "origin", "https://name:token@example.invalid/r")
    project.commit()
    project.git("tag", "v1")
    project["a.conf"] = "second\n"
    project.commit()
    project["b.conf"] = "uncommitted\n"
    before = {path: file for path, file in project.files().items() if path.startswith(".git/")}
    model.play(
        "lane",
        shell(f"{CLEAN} && ! grep token .git/config && git diff --name-only v1"),
        shell("git checkout v1 -- a.conf && rm b.conf run.bat && git checkout -- . && touch new"),
    )
    ended = project.run("--yes", *project.job(lane={"verify": f"{CLEAN} && git show HEAD:new"}))
    assert ended.result["changed"] == ["a.conf", "new"]
    assert model.told("lane")[0].startswith("a.conf\nb.conf\n")
    assert project["a.conf"] == "first\n"
    assert before.items() <= project.files().items()


def test_a_subfolder_has_its_history_and_its_submodules(project, model, swarm):
    project["outside"] = "1\n"
    project["apps/web/f"] = "1\n"
    project["apps/web/lib/g"] = "1\n"
    project.commit("apps/web/lib")
    project.git("init", "-q")
    project.git("submodule", "-q", "add", "./lib", "apps/web/lib")
    project.commit()
    project.git("tag", "v1")
    project["outside"] = "2\n"
    project["apps/web/f"] = "2\n"
    project.commit()
    project["outside"] = "3\n"
    project["loose"] = "3\n"
    project["apps/web/lib/g"] = "3\n"
    jumping = "git checkout -q v1 && git checkout -q - && git reset -q --hard && git clean -fdq :/"
    model.play(
        "lane",
        shell(f"{CLEAN} && {jumping} && git submodule update && {CLEAN} && git log --format=%s f"),
        shell("git checkout -q v1 -- f && git -C lib log --format=%s && git submodule status"),
        shell("echo 4 >> lib/g && git -C lib stash"),
        finish(),
        shell("git -C lib stash pop"),
    )
    assert swarm("-C", "apps/web", lane={}).result["changed"] == ["f", "lib/g"]
    history, inner, _, objection, *_ = model.told("lane")
    assert "first commit\nfirst commit\n" in history
    assert "first commit\n " in inner
    assert "the stash of a submodule" in objection
    assert (project["apps/web/f"], project["apps/web/lib/g"]) == ("1\n", "3\n4\n")
    assert (project["outside"], project["loose"]) == ("3\n", "3\n")


def test_a_filter_finds_its_script_above_the_workspace(project, model):
    project.use_sandbox("landlock")
    project["tools/veil.sh"] = "tr a-z n-za-m\n"
    project[".gitattributes"] = "*.conf filter=veil\n"
    project.git("init", "-q")
    for side in ("clean", "smudge"):
        project.git("config", f"filter.veil.{side}", "sh ./tools/veil.sh")
    for version in ("first\n", "second\n"):
        project["web/a.conf"] = version
        project.commit()
    model.play("lane", shell("git checkout HEAD~ -- a.conf"))
    assert project.run("--yes", "-C", "web", *project.job(lane={})).code == 0
    assert project["web/a.conf"] == "first\n"


def test_what_a_sparse_checkout_leaves_out_stays_out(project, model):
    project["web/a"] = "a\n"
    project["docs/b"] = "b\n"
    project.commit()
    project.git("sparse-checkout", "set", "web")
    model.play("lane", shell(f"git reset -q --hard && {CLEAN} && git show HEAD:docs/b && ls"))
    assert project.run("--yes", *project.job(lane={})).code == 0
    assert model.told("lane")[0].startswith("b\nweb\n")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")
def test_an_old_version_comes_from_the_users_lfs_store(project, model, swarm):
    project.git("init", "-q")
    project.git("lfs", "install")
    project.git("lfs", "track", "*.bin")
    for version in ("first\n", "second\n"):
        project["a.bin"] = version
        project.commit()
    model.play("lane", shell(f"{CLEAN} && git checkout HEAD~ -- a.bin"))
    assert swarm(lane={}).code == 0
    assert project["a.bin"] == "first\n"


def test_a_checkouts_files_follow_the_workspaces_depth(tmp_path):
    files = tmp_path / "home/files"
    workspace = tmp_path / "top/web"
    (checkout_folder(files, workspace) / "sub").mkdir(parents=True)
    (tmp_path / "top/.git").mkdir(parents=True)
    assert checkout_folder(files, workspace) == files / "web"
    assert (files / "web/sub").is_dir()
