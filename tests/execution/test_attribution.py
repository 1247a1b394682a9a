"""Undo takes back what the task's commands did, and nothing that the person did meanwhile."""

import sqlite3

import pytest

from lumi_actors.execution.linux import interception
from lumi_actors.execution.watching import can_watch, was_hindered
from lumi_actors.testing.scripted_model import call, read, shell

from editors import FullEditor, LumiEditor, soon
from harness import LINES, PYTHON, until

needs_watch = pytest.mark.skipif(not interception.is_available(), reason="it needs Linux 5.19")

WAIT = "touch ../waiting; until test -e ../go; do sleep 0.02; done"


def undo(project):
    first = project.command("checkpoints", "--json").events()[0]["id"]
    ended = project.command("restore", str(first), "--only", "files", "--yes")
    assert ended.code == 0
    return ended


@needs_watch
@pytest.mark.parametrize("ending", ["finishes", "is killed"])
def test_what_any_program_saves_during_a_command_stays(project, model, ending):
    project[".gitignore"] = ".env\n"
    for path in ("mine", "both", "theirs", "gone", "old/inner", ".env", "loose", "box/mine"):
        project[path] = "before\n"
    first = "echo task > theirs; mv old new; mv loose box; touch made"
    model.play("agent", shell(f"{first}; {WAIT}; echo task >> both; rm -f fresh; touch ../done"))
    run = project.start("--yes", "Work.")
    until((project.scratch / "waiting").exists)
    typed = ("mine", "both", "fresh", ".env", "box/mine")
    for path in typed:
        project[path] = "typed\n"
    (project.root / "gone").unlink()
    if ending == "is killed":
        project.kill_all()
    (project.scratch / "go").touch()
    run.wait()
    undo(project)
    assert [project[path] for path in typed] == ["typed\n"] * 5
    assert [project[path] for path in ("theirs", "old/inner", "loose")] == ["before\n"] * 3
    assert not {"gone", "made", "new"} & {path.name for path in project.root.iterdir()}


@needs_watch
def test_what_is_saved_after_the_command_has_written_the_same_file_stays(project, model):
    for path in ("formatted", "twice", "held", "old/inner"):
        project[path] = LINES
    first = "exec 3>> held; echo task | tee -a formatted twice old/inner made"
    model.play("agent", shell(f"{first}; {WAIT}; echo more >> twice; echo task >&3; mv old new"))
    run = project.start("--yes", "Work.")
    until((project.scratch / "waiting").exists)
    (log,) = project.data.rglob("writes/log")
    until(lambda: log.read_text().count('"left"') == 4)
    for path in ("formatted", "twice"):
        project[path] = f"typed\n{project[path]}"
    (project.scratch / "go").touch()
    run.wait()
    undo(project)
    assert project["formatted"] == f"typed\n{LINES}"
    assert project["twice"] == f"typed\n{LINES}"
    assert project["held"] == LINES
    assert project["old/inner"] == LINES
    assert "made" not in project


@needs_watch
def test_what_a_background_job_writes_later_is_undone_too(project, model):
    project["f"] = "before\n"

    @model.script
    def agent():
        yield shell(f"{WAIT}; echo job >> f; touch made ../done; sleep 600", background=True)
        project["f"] = "typed\n"
        project["mine"] = "typed\n"
        (project.scratch / "go").touch()
        until((project.scratch / "done").exists)
        yield read("f")

    assert project.run("--yes", "Work.").code == 0
    undo(project)
    assert project["f"] == project["mine"] == "typed\n"
    assert "made" not in project


@needs_watch
@pytest.mark.parametrize("kind", ["job", "daemon"])
def test_an_ignored_file_comes_back_that_a_server_changed_for_a_command(project, kind):
    project[".gitignore"] = "dev.db\n"
    project["dev.db"] = "rows\n"
    serve = "trap 'echo wiped > dev.db; exit' USR1; echo $$ > ../pid; while sleep 0.02; do :; done"
    (project.scratch / "serve").write_text(serve)
    start = {
        "job": shell("sh ../serve", background=True),
        "daemon": shell("setsid sh ../serve >/dev/null 2>&1 & until test -s ../pid; do :; done"),
    }
    ask = "until test -s ../pid; do :; done; kill -USR1 $(cat ../pid)"
    project.play(start[kind], shell(f"{ask}; until grep wiped dev.db; do sleep 0.02; done"))
    undo(project)
    assert project["dev.db"] == "rows\n"


@needs_watch
def test_a_job_that_calls_docker_is_not_blamed_for_what_is_saved_afterwards(project, model):
    connect = "import socket; socket.socket(socket.AF_UNIX).connect_ex('../docker.sock')"

    @model.script
    def agent():
        yield shell(f'{WAIT}; {PYTHON} -c "{connect}"; touch ../done', background=True)
        project["mine"] = "typed\n"
        (project.scratch / "go").touch()
        until((project.scratch / "done").exists)
        project["mine"] = "typed again\n"
        yield read("mine")

    assert project.run("--yes", "Work.").code == 0
    undo(project)
    assert project["mine"] == "typed again\n"


@needs_watch
@pytest.mark.anyio
async def test_a_command_in_the_editors_terminal_is_watched(project, model):
    daemon = f"setsid sh -c '{WAIT}; touch late ../done' >/dev/null 2>&1 &"
    until_done = "until test -e ../done; do sleep 0.02; done"
    model.play("agent", shell(f"{daemon} touch made; exit 7"), shell(until_done))
    editor = FullEditor(project)
    async with editor.serving("--yes"):
        turn = editor.start("Work.")
        await soon(lambda: len(editor.ran) == 2)
        project["mine"] = "typed\n"
        (project.scratch / "go").touch()
        assert await turn == "completed"
    assert "Exit code 7" in model.told()[0]
    assert "late" in project
    undo(project)
    assert "mine" in project
    assert "made" not in project


@pytest.mark.anyio
async def test_saves_in_the_editor_stay_on_any_system(project, model):
    project["mine"] = project["both"] = LINES
    model.play("agent", shell(f"echo task >> both; touch made; {WAIT}"))
    editor = LumiEditor(project)

    async def save(path, text):
        await editor.ask("save", path=str(project.root / path), isDone=False)
        project[path] = text
        await editor.ask("save", path=str(project.root / path), isDone=True)

    async with editor.serving("--yes", "--sandbox", "off"):
        turn = editor.start("Work.")
        await soon((project.scratch / "waiting").exists)
        for path in ("mine", "both"):
            await save(path, f"typed\n{project[path]}")
        await save("fresh", "typed\n")
        (project.scratch / "go").touch()
        assert await turn == "completed"
    undo(project)
    assert project["mine"] == project["both"] == f"typed\n{LINES}"
    assert project["fresh"] == "typed\n"
    assert "made" not in project


def test_small_ignored_files_come_back_and_show_in_no_diff(project):
    project[".gitignore"] = ".env\n*.db*\nlocal/\ndist/\n"
    project[".env"] = "KEY=hush\n"
    project["local/deep/notes"] = "n\n"
    project["dist/a.js"] = "a\n"
    project["used.db"] = b"\0old"
    (project.root / ".env").chmod(0o600)
    sqlite3.connect(project.root / "open.db").execute("PRAGMA journal_mode=wal").connection.close()
    project.commit()
    project.play(shell("git clean -fdxq; echo new | tee used.db open.db"))
    project["used.db"] = b"\0used since"
    project["open.db-wal"] = b""
    assert "hush" not in project.command("diff").out
    ended = undo(project)
    assert project[".env"] == "KEY=hush\n"
    assert (project.root / ".env").stat().st_mode & 0o777 == 0o600
    assert project["local/deep/notes"] == "n\n"
    assert project["used.db"] == "\0used since"
    assert project["open.db"] == "new\n"
    assert "dist, used.db, open.db" in ended.out + ended.err
    assert project.data.stat().st_mode & 0o077 == 0


def test_an_ignored_file_comes_back_though_a_later_command_made_another(project):
    project[".gitignore"] = "*.env\n"
    for path in ("a.env", "b.env", "tracked"):
        project[path] = "mine\n"
    deletions = [call("delete_file", path=path) for path in ("b.env", "tracked")]
    project.play(shell("rm a.env"), *deletions, shell("echo new | tee a.env b.env tracked"))
    undo(project)
    assert [project[path] for path in ("a.env", "b.env", "tracked")] == ["mine\n"] * 3


def test_an_ignored_file_goes_back_with_its_folder(project):
    project[".gitignore"] = ".env\n"
    project["web/index"] = "i\n"
    project["web/.env"] = "A=1\n"
    project.play(shell("mv web site"))
    undo(project)
    assert project["web/.env"] == "A=1\n"
    assert "site" not in project


@needs_watch
def test_a_command_that_needs_privileges_is_not_watched(tmp_path, monkeypatch):
    (tmp_path / "elevate").touch()
    (tmp_path / "elevate").chmod(0o4755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    assert can_watch("make && pytest")
    assert not can_watch("make && elevate make install")
    assert was_hindered('sudo: The "no new privileges" flag is set')
