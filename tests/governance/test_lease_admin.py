"""Leases as separate processes and an operator meet them."""

import contextlib
import time

import psutil
import pytest

from lumi_actors.testing.scripted_model import read, write

from harness import Running, until


def holding(project, model, *words):
    """A lane that has leased the file f and changed it, and is about to complete."""
    pause = model.paused("first", write("f", "from the first"))
    run = project.start("--yes", *project.job(first={"write_set": ["f"]}), *words)
    pause.reached()
    return run, pause


def leases(project, *words):
    return project.command("leases", "--json", *words)


def signal_all(processes, action):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            action(process)


def test_a_frozen_owner_is_replaced_and_its_write_is_refused(project, model):
    run, pause = holding(project, model, "--lease-seconds", "2")
    frozen = project.processes()
    database = project.database()
    database.execute("BEGIN IMMEDIATE")  # so that it is not frozen in the midst of a renewal
    signal_all(frozen, psutil.Process.suspend)
    until(lambda: not project.processes(lambda process: process.status() != "stopped"))
    database.execute("COMMIT")
    try:
        (old,) = leases(project).events()
        until(lambda: time.time() > old["expires"])
        assert leases(project).result["state"] == "expired"
        model.play("second", write("g", "from the second"))
        assert project.run("--yes", *project.job(second={"write_set": ["f", "g"]})).code == 0
        assert int(project.receipt()["claimHistory"][0]["fencingToken"]) > int(old["token"])
        pause.release()
    finally:
        signal_all(frozen, psutil.Process.resume)
    ended = run.wait()
    assert ended.code == 1
    assert "FENCING_TOKEN_REJECTED" in ended.result["lanes"][0]["summary"]
    assert "f" not in project
    assert "stale_lease" in ended.violations
    assert project.command("resume", ended.result["task"]).code == 0
    assert project["f"] == "from the first"


def test_an_override_needs_a_reason_is_logged_and_fences_the_write(project, model):
    run, pause = holding(project, model, "--lease-seconds", "9999")  # no renewal will notice
    (entry,) = leases(project).events()
    assert (entry["resource"], entry["state"], entry["token"]) == ("pattern:/f", "live", "1")
    assert leases(project, "reconcile").result["action"] == "kept"
    assert leases(project, "override", "f").code == 2
    assert leases(project, "override", "other", "--reason", "Why not.").code == 2
    assert leases(project, "override", "f", "--reason", "It hangs.").code == 0
    pause.release()
    ended = run.wait()
    assert ended.code == 1
    assert "FENCING_TOKEN_REJECTED" in ended.out
    assert "f" not in project
    assert project.receipt()["laneReceipts"][0]["status"] == "collision_rejected"
    assert project.command("delete", ended.result["task"], "--force").code == 0
    assert "It hangs." in leases(project, "log").result["reason"]


def test_a_lane_that_loses_a_named_resource_is_stopped(project, model):
    pause = model.paused("a")
    job = project.job(a={"prompt": "Go. [exclusive_resource:db]", "mode": "read_only"})
    run = project.start("--lease-seconds", "1", *job)
    pause.reached()
    assert leases(project, "override", "db", "--reason", "Needed.").code == 0
    assert "FENCING_TOKEN_REJECTED" in run.wait().result["lanes"][0]["summary"]
    pause.release()


def test_reconcile_removes_what_the_dead_have_left(project, model):
    run, pause = holding(project, model)
    project.kill_all()
    run.wait()
    pause.release()
    assert leases(project).result["state"] == "dead"
    assert leases(project, "reconcile").result["action"] == "removed"
    assert not leases(project).events()
    assert not list(project.data.rglob("governed/*/*"))
    assert project.command("resume").code == 0
    assert project.receipt()["sealed"]


@pytest.mark.parametrize("damage", ["copy", "counter"])
def test_corruption_fails_closed_until_an_operator_clears_it(project, model, damage):
    run, pause = holding(project, model)
    (copy,) = project.data.rglob("governed/locks/*.lock")
    pause.release()
    assert run.wait().code == 0
    if damage == "copy":
        copy.write_text("{")
    else:
        project.database().execute("UPDATE swarm_lock_generations SET fencingToken = '1e3'")
    model.play("second", read("f"), write("f", "again"))
    ended = project.run("--yes", *project.job(second={"write_set": ["f"]}))
    assert ended.code == 1
    assert "COORDINATION_STATE_CORRUPT" in ended.out
    assert leases(project, "reconcile").code == 1
    assert project.command("doctor").code == 1
    for entry in leases(project).events():
        assert leases(project, "override", entry["resource"], "--reason", "Seen.").code == 0
    assert project.command("resume").code == 0
    assert project["f"] == "again"
    assert int(project.receipt()["laneReceipts"][0]["fencingToken"]) > 1


def test_with_no_database_nothing_is_written(project, model):
    pause = model.paused("agent", then=[write("f", "")])
    run = project.start("Work.", "--yes")
    pause.reached()
    project.database().execute("ALTER TABLE swarm_locks RENAME TO away")
    pause.release()
    ended = run.wait()
    assert ended.code == 1
    assert "DATABASE_AUTHORITY_UNAVAILABLE" in ended.result["summary"]
    assert "f" not in project
    project.database().execute("ALTER TABLE away RENAME TO swarm_locks")
    assert Running(project, ["resume"]).wait().code == 0
    assert "f" in project
