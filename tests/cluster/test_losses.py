"""Workers and schedulers that die."""

from distributed import Client

from lumi_actors.testing.scripted_model import edit, finish, shell, write

from harness import until


def busy_worker(cluster):
    return until(lambda: next((each for each in cluster.workers if each.processes("sleep")), None))


def test_a_lanes_command_runs_at_most_once_and_a_check_again(project, model, own_cluster, tmp_path):
    own_cluster.add_workers(3)
    project["a.txt"] = "base\n"
    runs = tmp_path / "runs"
    begun = tmp_path / "begun"
    beginning = f"echo command >> {runs}; echo partly; touch lost.txt; sleep 0.5"
    model.play(
        "a",
        edit("a.txt", "base", "stashed"),
        shell("git stash; echo kept > kept.txt"),
        shell(f"{beginning}; touch {begun}; exec sleep 999"),
        shell("git stash pop; ls"),
    )
    verify = f"echo check >> {runs}; test $(grep -c check {runs}) = 2 || sleep 999"
    job = project.job(a={"verify": verify})
    running = project.start("--yes", "--sandbox", "off", "--cluster", own_cluster.address, *job)
    until(begun.exists)
    worker = busy_worker(own_cluster)
    worker.process.kill()
    until(lambda: not worker.processes())
    assert not worker.runs
    busy_worker(own_cluster).kill()
    assert running.wait().code == 0
    told = model.told("a")
    assert told[2].startswith("partly\n")
    assert "outcome is unknown" in told[2]
    assert "another machine" in told[3]
    assert runs.read_text() == "command\ncheck\ncheck\n"
    assert project["a.txt"] == "stashed\n"
    assert project["kept.txt"] == "kept\n"
    assert "lost.txt" not in project


def pause_for_memory(cluster, name):
    """Returns when Dask has."""
    lower_limit = "import os, distributed as d\n" + (
        f"if os.environ['WORKER'] == {name!r}:\n"
        "    for w in d.Worker._instances: w.memory_manager.memory_pause_fraction = 1e-5"
    )
    with Client(cluster.address, set_as_default=False) as client:
        client.run(exec, lower_limit, {})
    until(lambda: "Pausing worker" in (cluster.folder / f"{name}.log").read_text())


def test_a_lane_leaves_a_worker_that_is_paused_for_memory(project, model, own_cluster):
    own_cluster.add_workers(2)
    moved = shell("echo $WORKER >> workers")
    pause = model.paused("a", shell("echo $WORKER | tee workers"), then=[moved, finish()])
    running = project.start("--yes", "--cluster", own_cluster.address, *project.job(a={}))
    pause.reached()
    pause_for_memory(own_cluster, model.told("a")[0].split()[0])
    pause.release()
    until(lambda: "workers" in project)
    assert running.wait().code == 0
    assert sorted(project["workers"].split()) == ["worker-0", "worker-1"]
    assert "another machine" in model.told("a")[1]


def test_a_lost_scheduler_suspends_the_task_and_it_goes_on_without(project, model, own_cluster):
    own_cluster.add_workers()
    project["a.txt"] = "base\n"
    project.commit()
    model.play(
        "a",
        write("b.txt", "stashed\n"),
        shell("git stash -u; echo $WORKER > first.txt"),
        shell("sleep 999"),
        shell("git stash pop; echo [$WORKER] > second.txt"),
        finish(),
    )
    running = project.start("--yes", "--cluster", own_cluster.address, *project.job(a={}))
    worker = busy_worker(own_cluster)
    own_cluster.kill_scheduler()
    suspended = running.wait()
    assert suspended.code == 3
    assert "--cluster off" in suspended.out
    until(lambda: not worker.runs and not worker.processes("sleep"))

    insisting = project.command("resume", "--cluster", own_cluster.address)
    unconfined = project.command("resume", "--sandbox", "off")
    assert insisting.code == 2
    assert unconfined.code == 2
    resumed = project.command("resume", "--json")
    assert resumed.code == 0
    assert "goes on without its cluster" in resumed.notices
    assert "outcome is unknown" in model.told("a")[2]
    assert project["first.txt"] == "worker-0\n"
    assert project["second.txt"] == "[]\n"
    assert project["b.txt"] == "stashed\n"
