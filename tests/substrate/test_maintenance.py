import os
import shutil
import threading

from lumi_actors.substrate.db.database import connect
from lumi_actors.testing.scripted_model import edit, shell, write

from strict_model import error

NOISE = "head -c 3000000 /dev/urandom > noise"


def tasks(project):
    return [row["id"] for row in project.command("tasks", "--json").events()]


def storage(project, *words):
    return project.command("storage", "--json", *words).result


def test_everything_still_works_after_a_full_clean_up(project, model):
    project["f"] = "old\n"
    before = project.files()
    project.play(edit("f", "old", "new"))
    first = project.checkpoints()[0]
    model.play("lane", shell("echo kept > g"), error(400, "No."), shell("cat f g"))
    assert project.run("--yes", *project.job(lane={})).code == 1
    database = connect(next(project.data.rglob("dietcode.db")))
    counters = list(database.execute("SELECT * FROM swarm_lock_generations"))
    assert storage(project, "--full")["freed"] > 0
    assert not list(project.data.rglob("objects/??/*"))
    assert list(database.execute("SELECT * FROM swarm_lock_generations")) == counters
    assert "+kept" in project.command("diff", "--lane", "lane").out
    assert project.command("resume").code == 0
    assert model.told("lane")[-1].startswith("new\nkept\n")
    assert project.restore(first, "--all-files").code == 0
    assert project.files() == before


def test_the_task_count_is_kept_by_itself_and_spares_what_matters(project, model):
    project.env["LUMI_MAX_TASKS"] = "2"
    project.play()
    project.command("favourite")
    model.play("lane", write("kept", ""), error(400, "No."))
    assert project.run(*project.job(lane={})).code == 1
    spared = tasks(project)
    for _ in range(3):
        project.play()
    assert tasks(project)[1:] == spared
    assert len(list(project.data.rglob("tasks/*"))) == 3


def test_the_quota_takes_checkouts_first_and_then_the_oldest_tasks(project, model):
    project.env["LUMI_AUTO_MAINTENANCE"] = "off"
    for _ in range(3):
        model.play("agent", shell(NOISE))
        assert project.run("--yes", "--lane", "Work.").code == 0
    assert storage(project)["checkouts"] > 3e6
    project.env["LUMI_MAX_STORAGE_MB"] = "12"
    assert storage(project, "--quick")["checkouts"] < 1e6
    assert len(tasks(project)) == 3
    project.env |= {"LUMI_MAX_STORAGE_MB": "5", "LUMI_AUTO_MAINTENANCE": "on"}
    project.play()
    assert storage(project)["total"] <= 5e6
    assert len(tasks(project)) == 1
    project.env["LUMI_MAX_TASKS"] = "many"
    assert "LUMI_MAX_TASKS" in project.run("Work.").err


def test_a_running_task_is_never_touched(project, model):
    midway = threading.Event()
    swept = threading.Event()

    @model.script
    def lane():
        yield shell("echo first > f")
        midway.set()
        assert swept.wait(60)
        yield shell("echo second >> f")

    run = project.start("--yes", *project.job(lane={}))
    assert midway.wait(60)
    project.env |= {"LUMI_MAX_STORAGE_MB": "1", "LUMI_MAX_TASKS": "1"}
    assert "A task is running" in project.command("storage", "--full").out
    swept.set()
    assert run.wait().code == 0
    assert project["f"] == "first\nsecond\n"


def test_strays_and_the_data_of_a_workspace_that_is_gone(project, model):
    other = project.scratch / "other"
    other.mkdir()
    model.play("agent")
    assert project.run("Work.", "-C", str(other)).code == 0
    shutil.rmtree(other)
    (database,) = project.data.rglob("dietcode.db")
    assert str(other) not in project.command("storage", "--full").out
    connect(database).execute("UPDATE journal SET at = 0")
    project.play()
    stray = next(project.data.rglob(tasks(project)[0] + "/lock")).parents[1] / "stray"
    stray.mkdir()
    os.utime(stray, (0, 0))
    assert str(other) in project.command("storage", "--full").out
    assert not stray.exists()
    assert len(list(project.data.glob("workspaces/*"))) == 1


def test_history_is_not_spent_on_a_quota_that_cannot_be_met(project):
    project["noise"] = os.urandom(3_000_000)
    project.env["LUMI_MAX_STORAGE_MB"] = "2"
    for _ in range(2):
        project.play()
    assert len(tasks(project)) == 2


def test_a_restore_can_be_undone_whatever_the_quota(project):
    project.play(write("f", ""))
    first = project.checkpoints()[0]
    project["mine"] = "only here"
    assert project.restore(first, "--all-files", "--only", "files").code == 0
    undo = project.checkpoints()[-1]
    project.env["LUMI_MAX_TASKS"] = "1"
    project.play()
    assert project.restore(undo).code == 0
    assert project["mine"] == "only here"


def test_a_lost_or_damaged_shadow_repository_heals(project):
    project["f"] = "old\n"
    project.play()
    shutil.rmtree(next(project.data.rglob("shadow.git")))
    project.play()
    (blob,) = project.data.rglob("objects/33/67afdbbf91e638efe983616377c60477cc6612")
    blob.write_bytes(blob.read_bytes()[:5])
    project.play(edit("f", "old", "new"))
    assert project.restore(project.checkpoints()[0]).code == 0
    assert project["f"] == "old\n"
