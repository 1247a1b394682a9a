import queue
import signal
import threading
import time

import psutil
import pytest

from lumi_actors.coordinator.lane_runner import MAX_CRASHES
from lumi_actors.testing.scripted_model import call, shell, write

from harness import until
from run_processes import ACTORS, processes_of


def supervisor_of(run):
    (session_supervisor,) = psutil.Process(run.process.pid).children()
    (supervisor,) = session_supervisor.children()
    return supervisor


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_an_interrupt_keeps_the_work_and_repeats_no_command(project, model, sandbox):
    model.play("lane", write("a", ""), shell("echo once >> log; sleep 999"))
    run = project.start("--yes", "--sandbox", sandbox, *project.job(lane={}))
    until(lambda: project.sleepers())
    run.process.send_signal(signal.SIGINT)
    ended = run.wait()
    assert (ended.code, ended.lanes) == (130, {"lane": "interrupted"})
    assert not project.processes()
    assert "+once" in project.command("diff", "--lane", "lane").out
    assert project.command("resume").code == 0
    assert project["log"] == "once\n"
    assert "outcome is unknown" in model.told("lane")[-1]


def test_what_a_lanes_command_did_before_a_crash_is_kept(project, model):
    model.play("lane", shell("echo once >> log; sleep 999"))
    run = project.start("--yes", *project.job(lane={}))
    until(lambda: project.sleepers())
    project.kill_all()
    task = run.wait().events("run_started")[0]["task"]
    model.play("other", shell("touch other"))  # it must not be lent the same checkout
    assert project.run("--yes", *project.job(other={})).code == 0
    assert project.command("resume", task).code == 0
    assert project["log"] == "once\n"


@pytest.mark.parametrize("victim", ["command", "session", "run"])
def test_nothing_outlives_a_kill(project, model, victim):
    model.play("agent", shell("setsid -f sleep 999; sleep 999"))
    run = project.start("Work.", "--yes")
    until(lambda: len(project.sleepers()) == 2)
    supervisor = supervisor_of(run)
    victims = {"command": run.process, "session": supervisor.parent(), "run": supervisor}
    victims[victim].kill()
    assert run.wait().code == (-9 if victim == "command" else 1)
    until(lambda: not project.processes())
    assert project.command("resume").code == 0


@pytest.mark.parametrize("victim", [*ACTORS, "lane"])
def test_the_task_goes_on_when_any_actor_dies(project, model, victim):
    midway = threading.Event()
    killed = threading.Event()

    @model.script
    def lane():
        yield shell("echo first >> log")
        midway.set()
        assert killed.wait(60)
        yield shell("echo second >> log")

    run = project.start("--yes", "--sandbox", "off", *project.job(lane={"write_set": ["log"]}))
    assert midway.wait(60)
    actors, (lanes_process,) = processes_of(supervisor_of(run))
    (actors | {"lane": lanes_process})[victim].kill()
    killed.set()
    assert run.wait().code == 0
    assert project["log"] in ("first\nsecond\n", "first\n")
    assert ("second" in project["log"]) or "outcome is unknown" in model.told("lane")[-1]


def test_a_task_runs_in_one_place_at_a_time(project, model):
    model.play("agent", shell("sleep 999"))
    run = project.start("Work.", "--yes")
    until(lambda: project.sleepers())
    assert "still running" in project.command("resume").err
    run.process.terminate()
    assert run.wait().code == 130


def test_a_lane_may_have_any_name(project, model):
    names = ["governance", "coordinator", "host", "frontend", "knowledge", "job", "../a", "../A"]
    pause = model.paused("last", write("last", ""))
    for number, _ in enumerate(names):
        model.play(f"model {number}", write(f"file {number}", ""))
    lanes = {f"model {number}": {"id": name} for number, name in enumerate(names)}
    run = project.start("--yes", *project.job(last={}, **lanes))
    until(lambda: run.out.count('"status": "completed", "summary"') >= len(names))
    pause.release()
    assert run.wait().code == 0
    assert len(project.files()) == len(names) + 1


def lane_processes(run):
    """The living ones, once every actor has started."""
    supervisor = supervisor_of(run)
    until(lambda: len(processes_of(supervisor).actors) == len(ACTORS))
    return processes_of(supervisor).lanes


def test_a_stopped_lane_leaves_nothing_in_the_process_that_it_shared(project, model):
    names = ("staying", "stopped", "next")
    pauses = {name: model.paused(name, call("lease_resource", resource=name)) for name in names}
    run = project.start("--yes", "--max-lanes", "2", *project.job(staying={}, stopped={}, next={}))
    pauses["staying"].reached()
    pauses["stopped"].reached()
    (shared,) = lane_processes(run)
    with_two_lanes = shared.num_fds()
    assert project.command("stop", "--lane", "stopped").code == 0
    pauses["next"].reached()
    until(lambda: shared.num_fds() <= with_two_lanes)
    for pause in pauses.values():
        pause.release()
    assert run.wait().lanes == {"staying": "completed", "stopped": "failed", "next": "completed"}


def test_no_lane_is_given_to_a_process_that_has_stalled(project, model):
    pauses = {name: model.paused(name) for name in ("staying", "stopped")}
    model.play("next", write("f", "f"))
    run = project.start("--yes", "--max-lanes", "2", *project.job(staying={}, stopped={}, next={}))
    for pause in pauses.values():
        pause.reached()
    (shared,) = lane_processes(run)
    shared.suspend()
    try:
        assert project.command("stop", "--lane", "stopped").code == 0
        until(lambda: "f" in project)
    finally:
        shared.resume()
        for pause in pauses.values():
            pause.release()
    assert run.wait().lanes == {"staying": "completed", "stopped": "failed", "next": "completed"}


IMPATIENT = """
import sys
if "lumi-swarm" in " ".join(sys.orig_argv):
    from lumi_actors.runtime import stalls
    stalls.PULSE_SECONDS = 0.05
    stalls.STALL_SECONDS = 1
"""


def test_lanes_start_again_if_their_process_stalls_and_not_if_all_do(project, model):
    project.env["PYTHONPATH"] = str(project.at_home("shim/sitecustomize.py", IMPATIENT).parent)
    pauses = [model.paused(name, write(name, "")) for name in ("a", "b")]
    run = project.start("--yes", *project.job(a={}, b={}))
    for pause in pauses:
        pause.reached()
    (shared,) = lane_processes(run)
    everything = project.processes()
    for process in everything:
        process.suspend()
    time.sleep(1.5)  # as a laptop does
    for process in everything:
        process.resume()
    time.sleep(0.3)  # in which a false alarm would come
    assert lane_processes(run) == [shared]
    shared.suspend()
    for pause in pauses:
        pause.release()
    until(lambda: "a" in project and "b" in project)
    assert run.wait().lanes == {"a": "completed", "b": "completed"}


def test_a_process_ends_with_its_last_lane(project, model):
    pause = model.paused("agent", call("use_subagents", lanes=[{"prompt": "Look.", "model": "a"}]))
    lane = model.paused("a")
    run = project.start("Work.", "--yes")
    lane.reached()
    root, _ = lane_processes(run)
    lane.release()
    pause.reached()
    until(lambda: lane_processes(run) == [root])
    pause.release()
    assert run.wait().code == 0


def test_a_lane_that_keeps_crashing_takes_its_neighbour_down_only_once(project, model):
    released = threading.Event()
    ports = queue.Queue()

    class Handler(model.RequestHandlerClass):
        def do_POST(self):
            ports.put(self.client_address[1])
            assert released.wait(60)
            super().do_POST()

    def next_to_ask():
        port = ports.get(timeout=60)
        (asking,) = [
            process
            for process in lane_processes(run)
            if any(each.laddr.port == port for each in process.net_connections("tcp"))
        ]
        return asking

    model.RequestHandlerClass = Handler
    model.play("a")
    model.play("b")
    run = project.start("--yes", *project.job(a={}, b={}))
    shared = next_to_ask()
    assert next_to_ask() == shared
    shared.kill()
    poisoned = next_to_ask()
    assert next_to_ask() != poisoned
    for _ in range(MAX_CRASHES):
        poisoned.kill()
        poisoned = next_to_ask()
    poisoned.kill()
    until(lambda: "kept crashing" in run.out)
    released.set()
    assert sorted(run.wait().lanes.values()) == ["completed", "failed"]
