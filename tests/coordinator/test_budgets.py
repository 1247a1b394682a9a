import pytest

from lumi_actors.testing.scripted_model import ScriptedReply, call, chunk, read, shell, write


def counting(times):
    return [shell(f"echo {number} >> f") for number in range(times)]


def test_running_out_keeps_the_work(project, model):
    model.play("lane", *counting(4))
    ended = project.run("--yes", "--max-turns", "2", *project.job(lane={}))
    assert ended.code == 1
    assert "--max-turns" in ended.result["lanes"][0]["summary"]
    ended = project.command("resume", "--json", "--max-turns", "9", "--max-tokens", "10")
    assert ended.code == 1
    assert "--max-tokens" in ended.result["lanes"][0]["summary"]
    assert project.command("resume", "--max-tokens", "1000000").code == 0
    assert project["f"] == "0\n1\n2\n3\n"


def test_money_needs_a_price_for_every_model(project, model):
    model.play("a", *counting(4))
    model.play("b")
    job = project.job(a={}, b={"depends_on": ["a"]})
    for prices in ([], ["--price", "a=0,4000"]):
        ended = project.run("--yes", "--max-cost", "0.15", *prices, *job)
        assert ended.code == 2
        assert "price of" in ended.err
        assert not model.requests
    ended = project.run(
        "--yes", "--max-cost", "$0.15", "--price", "a=0,4000", "--price", "0,0", *job
    )
    assert ended.code == 1
    assert ended.result["usage"]["cost"] == pytest.approx(0.2)
    assert project.command("resume", "--max-cost", "1").code == 0
    assert project["f"] == "0\n1\n2\n3\n"


def test_a_provider_that_stops_giving_costs_stops_the_spending(project, model):
    model.play("agent", read("f"))
    project.env["OPENROUTER_API_KEY"] = "key"
    ended = project.run("Work.", "--provider", "openrouter", "--max-cost", "1")
    assert ended.code == 1
    assert "--price" in ended.result["summary"]
    assert len(model.requests["agent"]) == 1


@pytest.mark.parametrize(
    ("small", "large"),
    [("--max-tokens=9000", "--max-tokens=999999"), ("--max-turns=3", "--max-turns=9")],
)
def test_a_larger_budget_reaches_the_lanes_of_an_agent(project, model, small, large):
    lanes = [{"prompt": "Go.", "model": "a"}, {"prompt": "Go.", "model": "b", "depends_on": [0]}]
    model.play("agent", call("use_subagents", lanes=lanes))
    model.play("a", *counting(4))
    model.play("b", write("b", ""))
    assert project.run("Work.", "--yes", small).code == 1
    assert "f" not in project
    assert project.command("resume", large).code == 0
    assert project["f"] == "0\n1\n2\n3\n"
    assert "b" in project


def test_time_covers_all_runs_and_a_running_command(project, model):
    model.play("a", write("f", ""), shell("sleep 999"))
    ended = project.run("--yes", "--timeout", "4", *project.job(a={}))
    assert ended.code == 1
    assert "Out of time" in ended.result["summary"]
    assert not project.receipt()["sealed"]
    asked = len(model.requests["a"])
    assert project.command("resume").code == 1
    assert len(model.requests["a"]) == asked
    assert project.command("resume", "--timeout", "999").code == 0
    assert "f" in project


def test_a_reader_that_runs_out_of_time_completes_with_what_it_has(project, model):
    waiting = shell("sleep 999")
    model.play("reader", ScriptedReply([chunk(content="The cache is sound."), *waiting.chunks]))
    model.play("writer", write("f", ""), shell("sleep 999"))
    ended = project.run(
        "--yes", "--lane-timeout", "4", *project.job(reader={"mode": "read_only"}, writer={})
    )
    assert ended.lanes == {"reader": "completed", "writer": "failed"}
    assert "f" not in project
    assert "The cache is sound." in ended.result["lanes"][0]["summary"]
    assert project.receipt()["laneReceipts"][0]["executionValidity"] == "degraded_complete"
    assert "degraded_complete" in {found["name"] for found in ended.verdict["violations"]}
