"""A check that passes has tested the work, and one that fails blames only the work."""

import os
import time

import pytest

from lumi_actors.testing.scripted_model import edit, finish, shell, write

from harness import PYTEST, PYTHON, until

TESTS = (
    "import lib\n\ndef test_old():\n    assert False\n\ndef test_one():\n    assert lib.N == 1\n"
)


def failing_runs(project, *numbers):
    """A check that fails on these runs of it, counted from 1."""
    log = project.scratch / "runs"
    return f"echo >> {log}; case $(wc -l < {log}) in {'|'.join(map(str, numbers))}) exit 1;; esac"


def test_an_old_failure_opens_no_gate_even_if_the_check_stops_at_it(project, model):
    project["lib.py"] = "N = 1\n"
    project["test_lib.py"] = TESTS
    model.play("good", write("notes.txt", ""))
    model.play("bad", edit("lib.py", "N = 1", "N = 2"), finish(), edit("lib.py", "N = 2", "N = 1"))
    ended = project.run("--yes", *project.job(f"{PYTEST} -x", good={}, bad={}))
    assert "Yours to fix: test_lib.py::test_one." in model.told("bad")[1]
    assert ended.result["lanes"][0]["checks"][0]["outcome"] == "no_worse"
    assert ended.result["changed"] == ["notes.txt"]
    assert "Only what failed at the start still fails" in ended.result["summary"]


def test_a_junit_report_serves_for_any_runner_and_an_old_one_is_never_read(project, model):
    case = '<testcase classname="t" name="{}"><failure message="no"/></testcase>'
    project[".gitignore"] = "out/\n"
    project["out/old.xml"] = f"<testsuite>{case.format('new')}</testsuite>"
    project["results"] = f"<testsuite>{case.format('old')}</testsuite>"
    model.play("good", write("f", ""))
    model.play("bad", edit("results", "</testsuite>", f"{case.format('new')}</testsuite>"))
    job = project.job("mkdir -p out; cp results out/run.xml; false", good={}, bad={})
    ended = project.run("--yes", "--max-repairs", "0", "--test-report", "out", *job)
    assert ended.lanes == {"good": "completed", "bad": "failed"}


def test_a_check_that_cannot_be_read_gates_once_it_has_passed(project, model):
    for name, command in {"a": "touch a", "fix": "touch fixed", "bad": "rm fixed"}.items():
        model.play(name, shell(command))
    job = project.job("ls fixed", a={}, fix={"depends_on": ["a"]}, bad={"depends_on": ["fix"]})
    ended = project.run("--yes", "--max-repairs", "0", *job)
    assert ended.lanes == {"a": "completed", "fix": "completed", "bad": "failed"}
    assert ended.result["lanes"][0]["checks"][0]["outcome"] == "not_compared"


def test_a_check_that_times_out_from_the_start_opens_no_gate(project, model):
    model.play("good", write("f", ""))
    model.play("bad", write("broken", ""))
    check = "test ! -e broken && { test -e quick || sleep 999; }"
    job = project.job(check, good={}, bad={})
    ended = project.run("--yes", "--max-repairs", "0", "--check-timeout", "0.3", *job)
    assert ended.code == 3
    assert ended.result["changed"] == []
    assert all("a larger --check-timeout" in lane["summary"] for lane in ended.result["lanes"])
    project["quick"] = ""
    resumed = project.command("resume", "--json", "--check-timeout", "60")
    assert resumed.lanes == {"good": "completed", "bad": "failed"}


def test_an_old_failure_does_not_excuse_a_new_hang(project, model):
    model.play("lane", write("hang", ""))
    job = project.job("test -e hang && sleep 999", lane={})
    ended = project.run("--yes", "--max-repairs", "0", "--check-timeout", "5", *job)
    assert ended.lanes == {"lane": "failed"}
    assert "The check timed out" in ended.result["lanes"][0]["summary"]


def test_a_lane_waits_and_keeps_its_repairs_if_the_person_breaks_the_check(project, model):
    project["needed"] = ""

    @model.script
    def lane():
        yield write("f", "")
        until(lambda: '"baseline"' in running.out)
        (project.root / "needed").unlink()

    running = project.start("--yes", *project.job("ls needed", lane={}))
    ended = running.wait()
    assert ended.code == 3
    assert "fails without this lane's changes too" in ended.result["lanes"][0]["summary"]
    project["needed"] = ""
    assert project.command("resume").code == 0
    assert len(model.requests["lane"]) == 2


@pytest.mark.parametrize("failing", [[2], [2, 3, 4]], ids=["once", "also without the change"])
def test_a_flaky_check_is_reported_and_costs_no_repair(project, model, failing):
    model.play("lane", write("f", ""))
    job = project.job(failing_runs(project, *failing), lane={})
    ended = project.run("--yes", "--sandbox", "off", "--max-repairs", "0", *job)
    assert ended.code == 0
    assert "is flaky" in ended.notices
    assert ended.result["checks"][0]["outcome"] == "flaky"


def test_a_check_is_not_rolled_until_it_passes(project, model):
    model.play("lane", write("f", ""))
    job = project.job(failing_runs(project, 2, 3, 6, 7), lane={})
    ended = project.run("--yes", "--sandbox", "off", "--max-repairs", "1", *job)
    assert "f" not in project
    assert "is flaky" in ended.notices


def test_a_deleted_test_is_named_in_the_result_and_the_report(project, model):
    project["test_lib.py"] = TESTS
    model.play("lane", edit("test_lib.py", "def test_old():\n    assert False\n", ""))
    ended = project.run("--yes", *project.job(lane={}))
    assert ended.code == 0
    assert "test_old" in ended.result["lanes"][0]["weakened"][0]["what"]
    assert "test_old" in project.command("report").out


@pytest.mark.parametrize("failure", [finish, lambda: shell("sh check.sh")], ids=["gate", "own run"])
def test_a_lane_that_disarms_a_check_that_failed_needs_a_person(project, model, failure):
    project["check.sh"] = "test ! -e bad\n"
    model.play("lane", write("bad", ""), failure(), shell("echo true > check.sh"))
    ended = project.run("--yes", *project.job("sh check.sh", lane={}))
    assert ended.code == 3
    assert "bad" not in project
    assert ended.events("question")[0]["review"]["weakened"][0]["path"] == "check.sh"
    assert project.command("resume", "--yes").code == 3
    assert project.command("apply", "--lane", "lane").code == 0


@pytest.mark.parametrize("age", [0, -86_400], ids=["fresh", "from the future"])
def test_ignored_output_of_any_name_and_time_is_built_again(project, model, swarm, age):
    project[".gitignore"] = "made/\n.env\n"
    project["main.txt"] = "exit 0\n"
    project["Makefile"] = "test: made/run\n\tsh $<\n\tcat .env\nmade/run: main.txt\n\tcp $< $@\n"
    project["made/run"] = "exit 0\n"
    project[".env"] = ""
    os.utime(project.root / "made/run", (time.time() - age,) * 2)
    built = (project.root / "made/run").stat().st_mtime_ns
    model.play("good", write("f", ""))
    model.play("bad", shell("echo 'exit 1' > main.txt"))
    ended = swarm("--verify", "make test", "--max-repairs", "0", good={}, bad={})
    assert ended.lanes == {"good": "completed", "bad": "failed"}
    assert (project.root / "made/run").stat().st_mtime_ns == built


def test_output_that_the_check_does_not_build_is_withheld_and_data_is_not(project, model, swarm):
    project[".gitignore"] = "dist/\ndata/\n"
    project["src/app.py"] = "open('data/app.csv')\n"
    project["dist/app.py"] = "open('data/app.csv')\n"
    project["data/app.csv"] = ""
    for number in range(600):  # so that it is mounted, and not copied
        project[f"dist/{number}.txt"] = ""
    os.system(f"find '{project.root}' -exec touch -d yesterday {{}} +")
    model.play("docs", write("README", ""))
    model.play("code", shell("echo 'raise SystemExit(1)' > src/app.py"))
    ended = swarm("--verify", f"{PYTHON} dist/app.py", "--max-repairs", "1", docs={}, code={})
    assert ended.lanes == {"docs": "completed", "code": "failed"}
    assert "ran without dist/app.py" in model.told("code")[1]
    assert "dist/app.py" in project


def test_a_test_that_was_flaky_once_still_catches_a_lane_that_breaks_it(project, model):
    log = project.scratch / "runs"
    project["lib.py"] = "N = 1\n"
    project["test_lib.py"] = f"""import lib
def test_n():
    open({str(log)!r}, "a").write("x")
    assert len(open({str(log)!r}).read()) != 2
    assert lib.N == 1
def test_other(): pass
"""
    model.play("good", write("f", ""))
    model.play("bad", edit("lib.py", "N = 1", "N = 2"))
    job = project.job(PYTEST, good={}, bad={"depends_on": ["good"]})
    ended = project.run("--yes", "--sandbox", "off", "--max-repairs", "0", *job)
    assert ended.lanes == {"good": "completed", "bad": "failed"}


def test_output_stays_withheld_after_its_source_has_landed(project, model):
    project[".gitignore"] = "dist/\n"
    project["src/names.sh"] = "old=1\n"
    project["dist/names.sh"] = "old=1\n"
    project["use.sh"] = ""
    model.play("a", shell("echo new=1 > src/names.sh"))
    model.play("b", shell("echo 'test $old' > use.sh"))
    check = "test -f dist/names.sh || cp src/names.sh dist; . dist/names.sh; . ./use.sh"
    job = project.job(check, a={}, b={"depends_on": ["a"]})
    ended = project.run("--yes", "--max-repairs", "0", *job)
    assert ended.lanes == {"a": "completed", "b": "failed"}


def test_a_skip_that_only_the_results_show_needs_a_person_after_a_failure(project, model):
    project["lib.py"] = "N = 1\nON = True\n"
    project["test_lib.py"] = """import lib, pytest
@pytest.mark.skipif(not lib.ON, reason="")
def test_n(): assert lib.N == 1
def test_other(): pass
"""
    piped = shell(f"{PYTEST} | tail")
    model.play("a", edit("lib.py", "N = 1", "N = 2"), piped, edit("lib.py", "True", "False"))
    ended = project.run("--yes", *project.job(a={"verify": PYTEST}))
    assert ended.code == 3
    assert "skips the test test_n" in ended.result["lanes"][0]["summary"]


def test_a_root_agent_that_weakens_its_check_is_named(project, model):
    project["check.sh"] = "false\n"
    model.play("agent", finish(), shell("echo true > check.sh"))
    assert "check.sh" in project.run("Work.", "--yes", "--verify", "sh check.sh").notices
