import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.execution.capture import Capture
from lumi_actors.testing.scripted_model import call, read, shell

from harness import KEY, until


def test_nothing_waits_for_a_person(project):
    project["f"] = "f\n"
    project.commit()
    project.env |= {"PAGER": "sleep 999", "EDITOR": "sleep 999", "GIT_EDITOR": "sleep 999"}
    told = project.play(
        shell("read answer"),
        shell("cat /dev/tty"),
        shell("echo paged | $PAGER"),
        shell("git -c user.name=a -c user.email=a@example.com commit --allow-empty"),
    )
    assert "Exit code 1" in told[0]
    assert "Exit code 1" in told[1]
    assert "paged" in told[2]
    assert "empty commit message" in told[3]


def test_the_environment_is_the_users_less_provider_keys(project):
    project.env |= {"MINE": "kept", "ANTHROPIC_API_KEY": "another-secret", "COPY": KEY}
    (told,) = project.play(shell("env"))
    assert "MINE=kept" in told
    assert "API_KEY" not in told
    assert "COPY" not in told


def test_the_whole_tree_ends(project, model):
    @model.script
    def agent():
        assert "ok" in (yield shell("sleep 999 & echo ok")).news
        until(lambda: not project.sleepers())
        escaping = "echo begun; (setsid sleep 999 &); trap '' TERM; sleep 999 | sleep 999"
        told = (yield shell(escaping, timeout=1)).news
        assert "begun" in told
        assert "Timed out" in told
        until(lambda: not project.sleepers())
        yield shell("setsid -f sleep 999")  # a daemon lasts as long as the task

    assert project.run("Work.", "--yes").code == 0


def test_a_background_job_is_read_and_stopped(project, model):
    @model.script
    def agent():
        server = "echo up; until test -e go; do sleep 0.02; done; echo later; exec sleep 999"
        seen = (yield shell(server, background=True)).news
        assert "job 1" in seen
        project["go"] = ""
        while "later" not in seen:
            seen += (yield call("check_job", job=1, wait=0.1)).news
        assert seen.count("up") == 1
        assert "Stopped" in (yield call("check_job", job=1, stop=True)).news
        assert not project.sleepers()
        assert "no job 2" in (yield call("check_job", job=2)).news

    assert project.run("Work.", "--yes").code == 0


def test_a_flood_is_bounded_and_its_start_can_be_read(project, model):
    @model.script
    def agent():
        told = (yield shell(r"seq 5000000; printf 'bad \377 byte'")).news
        assert len(told) <= 50_000
        assert told.startswith("1\n2\n")
        assert "bad \ufffd byte" in told
        log = re.search(r" in (/\S+\.log)", told)[1]
        page = yield call("read_file", path=log, start_line=100_000, end_line=100_000)
        assert page.news.endswith("\n100000\n")
        assert "own data" in (yield read(str(project.data / "secrets.json"))).news

    assert project.run("Work.", "--approve", "command,outside").code == 0
    (log,) = project.data.rglob("output/*.log")
    assert log.stat().st_size == 10_000_000


@given(st.lists(st.integers(0, 60), max_size=6))
def test_a_key_is_caught_wherever_the_output_is_split(tmp_path_factory, cuts):
    data = f"before {KEY} and {KEY}".encode()
    edges = [0, *sorted(cuts), None]
    capture = Capture(tmp_path_factory.getbasetemp() / "unused", [KEY], 50_000)
    for start, end in pairwise(edges):
        capture.add(data[start:end])
    assert capture.take("utf-8") == "before [redacted provider key] and [redacted provider key]"
