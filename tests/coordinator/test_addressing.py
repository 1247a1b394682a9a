"""Stopped means stopped, and a message has one addressee."""

import asyncio

import pytest

from lumi_actors.coordinator.orders import opening, stopped
from lumi_actors.messages import events
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.jobs import ROOT, Job, Lane
from lumi_actors.messages.orders import Resume, Retry
from lumi_actors.messages.task_state import JOB, TaskState
from lumi_actors.testing.scripted_model import call, write

from editors import LumiEditor, soon


def ask(question):
    return call("ask_followup_question", question=question)


def job_state(**endings):
    """Lane c, if there is one, needs lane a."""
    lanes = tuple(Lane(id=name, depends_on=("a",) * (name == "c")) for name in endings)
    state = TaskState([events.LanesPlanned(JOB, Job(lanes))])
    for name, status in endings.items():
        if status not in ("queued", "skipped"):
            state.add(events.LaneUpdated(name, "running"))
        state.add(stopped(name) if status == "stopped" else events.LaneUpdated(name, status))
    return state


def sent(order, state, is_on_branch=False):
    told = list(opening(order, state, is_on_branch))
    for event in told:
        state.add(event)
    messages = (events.UserMessage, events.Steered, events.Answer)
    return [(event.lane, event.text) for event in told if isinstance(event, messages)]


@pytest.mark.parametrize(
    ("endings", "addressee"),
    [
        ({"a": "stopped", "b": "completed", "c": "skipped"}, ROOT),
        ({"a": "stopped", "b": "failed", "c": "skipped"}, "b"),
        ({"a": "failed", "b": "completed", "c": "skipped"}, "a"),
        ({"a": "interrupted", "c": "queued"}, "a"),
    ],
)
def test_a_message_to_a_job_has_one_addressee(endings, addressee):
    assert sent(Resume("Hello."), job_state(**endings)) == [(addressee, "Hello.")]


def test_a_message_that_could_be_for_several_lanes_is_refused():
    with pytest.raises(BadUsage, match="lanes a, b all have work left"):
        sent(Resume("Hello."), job_state(a="failed", b="interrupted"))


def test_a_follow_up_on_a_branch_does_not_need_a_stopped_lane():
    state = job_state(a="stopped", b="completed")
    sent(Resume("More."), state, is_on_branch=True)
    assert [lane.lane.depends_on for lane in state.unfinished()] == [("b",)]
    assert state.unfinished()[0].lane.is_follow_up


@pytest.mark.parametrize("order", [Resume("One."), Retry("a", False, "One.", None, None)])
def test_a_message_follows_those_that_were_never_read(order):
    state = job_state(a="interrupted")
    state.add(events.Steered("a", "One."))
    state.add(events.Steered("a", "Two."))
    assert [text for _, text in sent(order, state)] == ["One.", "Two.", "One."]
    assert state["a"].inbox == []


def test_a_message_to_a_lane_that_starts_over_follows_its_task():
    state = job_state(a="failed")
    sent(Retry("a", True, "Be brief.", None, None), state)
    assert state["a"].inbox == ["Be brief."]


def test_each_answer_reaches_one_lane_and_a_waiting_lane_can_be_stopped(project, model):
    for name in "abc":
        model.play(name, ask(f"What now, {name}?"))
    model.play("d", write("d", ""))
    job = project.job(a={}, b={}, c={}, d={}, after_d={"depends_on": ["d"]})
    waiting = project.command(*project.words(*job))
    assert "To answer lane a:" in waiting.out
    assert project.command("stop", "--lane", "d").code == 0
    assert project.command("retry", "--lane", "c", "--message", "Cherry.").code == 3
    assert "To answer lane b:" in project.command("resume", "--message", "Apple.", "--yes").out
    ended = project.command("resume", "--message", "Banana.", "--json")
    assert list(ended.lanes.values()) == ["completed"] * 3 + ["failed", "skipped"]
    for name, answer in {"a": "Apple.", "b": "Banana.", "c": "Cherry."}.items():
        assert model.told(name) == [f"The user answered: {answer}"]
    assert "d" not in project


@pytest.mark.anyio
async def test_in_an_editor(project, model):
    lanes = [{"id": name, "prompt": "Work.", "model": name} for name in "abc"]
    model.play("a", write("a", ""))
    model.play("b", ask("Which berry?"))
    model.play("c", ask("Which colour?"))
    model.play("agent", call("use_subagents", lanes=lanes))
    async with LumiEditor(project).serving() as editor:
        editor.answers = [asyncio.Event().wait]
        turn = asyncio.create_task(editor.say("Begin."))
        await soon(lambda: editor.asked)
        queued = asyncio.create_task(editor.say("Written before any question."))
        await editor.ask("stop", lane="a")
        assert await turn == "waiting"
        assert await queued == "waiting"
        assert "Lane b: Which berry?" in editor.text()
        assert "Which colour?" not in editor.text()
        assert await editor.say("Blueberry.") == "waiting"
        assert editor.text().endswith("Lane c: Which colour?")
        await editor.ask("stop", lane="c")
        await editor.say("Wrap up.")
    assert model.told("b") == ["The user answered: Blueberry."]
    assert model.told("c") == []
    assert len(model.requests["a"]) == 2
    assert "a" not in project
    heard = [each["content"] for each in model.requests["agent"][-1].body["messages"]]
    assert str(heard).count("Written before any question.") == 1
    assert str(heard).index("Written before") < str(heard).index("Wrap up.")
