import threading

from lumi_actors.demo.scripted import call, finish, read, shell, write

from harness import error


def test_a_lane_starts_from_its_dependencies_and_failure_spreads_only_down(project, model):
    model.play("a", write("a", "from a"), finish("The answer is 42."))
    model.play("b", read("a"))
    model.play("bad", error(400, "No."))
    job = project.job(
        b={"depends_on": ["a"]}, a={}, bad={}, c={"depends_on": ["bad"]}, d={"depends_on": ["c"]}
    )
    ended = project.run("--yes", *job)
    assert ended.code == 1
    assert list(ended.lanes.values()) == ["completed", "completed", "failed", "skipped", "skipped"]
    assert "42" in model.requests["b"][0].news and model.told("b") == ["from a"]


def test_a_lane_that_waits_for_a_lease_holds_no_slot(project, model):
    together = threading.Barrier(2, timeout=60)

    def meeting(name):
        together.wait()
        yield shell(f"echo {name} >> {'log' if name == 'a' else name}")

    for name in "ac":
        model.script(lambda name=name: meeting(name), name)
    model.play("b", shell("echo b >> log"))
    job = project.job(a={"write_set": ["log"]}, b={"write_set": ["log"]}, c={})
    assert project.run("--yes", "--max-lanes", "2", *job).code == 0
    assert project["log"] == "a\nb\n"


def most_at_once(ended):
    running, most = set(), 0
    for event in ended.events("lane_updated"):
        (running.add if event["status"] == "running" else running.discard)(event["lane"])
        most = max(most, len(running))
    return most


def test_slots_and_named_resources_limit_what_runs_at_once(project, model):
    for name in "abcd":
        model.play(name)
    job = project.job(**{name: {} for name in "abcd"})
    assert most_at_once(project.run("--max-lanes", "2", *job)) <= 2
    for name in "abcd":
        model.play(name)
    job = project.job(**{name: {"prompt": "Go. [exclusive_resource:db]"} for name in "abcd"})
    assert most_at_once(project.run(*job)) == 1


def test_an_agent_starts_lanes_which_cannot_start_lanes(project, model):
    def start(name):
        return call("use_subagents", lanes=[{"prompt": "Go.", "model": name}])

    model.play("a", start("b"), write("a", ""), finish("The answer is 42."))
    model.play("b", write("b", ""))
    model.play("agent", call("use_subagents", lanes=[]), start("a"), start("b"))
    assert project.run("Work.").code == 3 and "a" not in project
    ended = project.command("resume", "--yes", "--json")
    assert ended.code == 0 and ended.lanes == {"0": "completed", "0.2": "completed"}
    assert "No lane was started" in model.told()[0] and "42" in model.told()[1]
    assert "cannot start lanes" in model.told("a")[0] and "a" in project and "b" in project


def test_running_out_keeps_the_work(project, model):
    model.play("lane", *(shell(f"echo {number} >> f") for number in range(4)))
    ended = project.run("--yes", "--max-turns", "2", *project.job(lane={}))
    assert ended.code == 1 and "--max-turns" in ended.result["lanes"][0]["summary"]
    ended = project.command("resume", "--json", "--max-turns", "9", "--max-tokens", "10")
    assert ended.code == 1 and "--max-tokens" in ended.result["lanes"][0]["summary"]
    assert project.command("resume", "--max-tokens", "1000000").code == 0
    assert project["f"] == "0\n1\n2\n3\n"


def test_the_time_limit_covers_a_running_command(project, model):
    model.play("agent", shell("sleep 999"))
    ended = project.run("Work.", "--yes", "--timeout", "1")
    assert ended.code == 1 and "Out of time" in ended.result["summary"]


def test_a_message_after_a_job_goes_to_an_agent_that_knows_the_results(project, model):
    model.play("a", finish("The answer is 42."))
    model.play("agent")
    assert project.run(*project.job(a={})).code == 0
    assert project.command("resume", "--message", "Explain.").code == 0
    assert all(part in model.requests["agent"][0].news for part in ("42", "Explain."))


def test_a_job_in_plan_mode_runs_no_check(project, model):
    model.play("a", call("plan_mode_respond", response="A plan."))
    ended = project.run("--mode", "plan", *project.job(verify="false", a={"verify": "false"}))
    assert ended.code == 0 and ended.result["lanes"][0]["summary"] == "A plan."
