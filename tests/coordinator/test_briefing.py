"""What a lane knows at its start, and what is known of it at its end."""

from lumi_actors.testing.scripted_model import call, finish, shell, write


def blocked(why):
    return call("attempt_completion", result=why, outcome="blocked")


def test_the_first_request_names_the_check_and_a_bounded_number_of_neighbours(project, model):
    lanes = {f"n{number}": {"prompt": f"Paint shed {number}. " * 100} for number in range(16)}
    for name in lanes:
        model.play(name)
    assert project.run("--yes", "--max-lanes", "2", *project.job("ls -d .", **lanes)).code == 0
    _, told = model.first("n0")
    assert "ls -d ." in told
    assert "- n12: Paint shed 12." in told
    assert "- and 3 more lanes" in told
    assert len(told) < 5000


def test_a_blocked_lane_fails_keeps_its_work_and_can_go_on(project, model):
    model.play("a", write("f", ""), blocked("The key is missing."))
    ended = project.run("--yes", *project.job(a={}))
    [lane] = ended.result["lanes"]
    assert (ended.code, lane["cause"], lane["summary"]) == (1, "blocked", "The key is missing.")
    assert "f" not in project
    assert project.command("retry", "--lane", "a", "--message", "Here it is.").code == 0
    assert "Here it is." in model.told("a")[-1]
    assert "f" in project


def test_a_blocked_agent_has_failed_and_its_result_names_what_it_changed(project, model):
    model.play("agent", write("edited", ""), shell("touch made"), blocked("No database."))
    ended = project.run("Work.", "--yes")
    assert (ended.code, ended.result["cause"]) == (1, "blocked")
    assert ended.result["changed"] == ["edited", "made"]


def test_a_failed_lanes_last_words_are_in_the_result(project, model):
    model.play("a", finish("I cannot see why it fails."))
    ended = project.run("--yes", "--max-repairs", "0", *project.job(a={"verify": "false"}))
    assert "I cannot see why it fails." in ended.result["lanes"][0]["summary"]
