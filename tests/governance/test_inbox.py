"""Questions wait side by side, reviews follow the workspace, and no typing is lost."""

import asyncio

import pytest
from acp import schema

from lumi_actors.acp.file_changes import title_of_edit
from lumi_actors.engine.history.file_versions import carried_amendment
from lumi_actors.messages.events import Question, Sides
from lumi_actors.messages.jobs import ROOT
from lumi_actors.testing.scripted_model import call, edit, finish, shell, write

from editors import LumiEditor, soon
from harness import LINES

pytestmark = pytest.mark.anyio


class Inbox(LumiEditor):
    def __init__(self, project):
        super().__init__(project)
        self.waiting = {}
        self.questions = {}

    async def ext_method(self, method, params):
        if method != "lumi/question":
            return await super().ext_method(method, params)
        self.questions[params["lane"]] = asyncio.Future()
        return {"answer": await self.questions[params["lane"]]}

    async def request_permission(self, session_id, tool_call, options, **_):
        lane = tool_call.field_meta["lumi"].get("lane")
        self.waiting[lane] = (tool_call, asyncio.Future())
        choice, added = await self.waiting[lane][1]
        outcome = {"outcome": "selected", "optionId": choice}
        fields = {"outcome": outcome, "_meta": {"lumi": added}}
        return schema.RequestPermissionResponse.model_validate(fields)

    async def shown(self, lane=None, containing=""):
        """The proposed text of the lane's review."""

        def text():
            return self.waiting[lane][0].content[0].new_text

        await soon(lambda: lane in self.waiting and containing in text())
        return text()

    def answer(self, lane, choice="yes", amended=None):
        added = {"amended": {str(self.project.root / "f"): amended}} if amended else {}
        self.waiting.pop(lane)[1].set_result((choice, added))


def start_lanes(model, **turns):
    lanes = [{"id": name, "prompt": "Go.", "model": name} for name in turns]
    model.play("agent", call("use_subagents", lanes=lanes))
    for name, turn in turns.items():
        model.play(name, turn)


@pytest.fixture
def editor(project):
    project["f"] = LINES
    return Inbox(project)


async def test_a_rivals_review_follows_the_lane_that_landed(project, model, editor):
    start_lanes(model, a=edit("f", "line 1.", "by a"), b=edit("f", "line 30.", "by b"))
    async with editor.serving():
        turn = editor.start("Work.")
        await editor.shown("a")
        await editor.shown("b")
        editor.answer("b")
        await editor.shown("a", containing="by b")
        editor.answer("a")
        assert await turn == "completed"
    assert project["f"] == LINES.replace("line 1.", "by a").replace("line 30.", "by b")
    assert [each["reason"] for each in editor.of("lumi/withdrawn")] == [
        "f changed after this review was made."
    ]


async def test_always_clears_the_commands_that_it_covers(project, model, editor):
    start_lanes(model, a=shell("echo a"), b=shell("echo b"), c=shell("pwd"))
    async with editor.serving("--approve", "unconfined"):
        turn = editor.start("Work.")
        await soon(lambda: len(editor.waiting) == 3)
        editor.answer("a", "always")
        await soon(lambda: len(model.requests["b"]) == 2)
        editor.answer("c", "no")
        assert await turn == "completed"
    assert "Exit code 0" in model.told("b")[0]
    assert "declined" in model.told("c")[0]


async def test_an_amendment_is_merged_with_what_landed_as_it_was_sent(project, model, editor):
    start_lanes(model, a=edit("f", "line 1.", "by a"))
    async with editor.serving():
        turn = editor.start("Work.")
        amended = (await editor.shown("a")).replace("line 10.", "amended")
        project["f"] = LINES.replace("line 30.", "saved")
        editor.answer("a", amended=amended)
        both = await editor.shown("a", containing="saved")
        editor.answer("a")
        assert await turn == "completed"
    assert both == amended.replace("line 30.", "saved")
    assert project["f"] == both


async def test_an_amendment_that_collides_goes_to_the_lane_to_repair(project, model, editor):
    start_lanes(model, a=edit("f", "line 1.", "by a"))
    async with editor.serving("--max-repairs", "1"):
        turn = editor.start("Work.")
        amended = (await editor.shown("a")).replace("line 10.", "amended")
        project["f"] = LINES.replace("line 10.", "saved")
        editor.answer("a", amended=amended)
        await turn
    assert "+amended" in model.told("a")[1]
    assert "keep what they wrote" in model.told("a")[1]


@pytest.mark.parametrize("line", ["line 30.", "line 10."])
async def test_typing_in_a_file_and_in_its_proposal_loses_neither(project, model, editor, line):
    model.play("agent", edit("f", "line 1.", "by the agent"))
    async with editor.serving():
        turn = editor.start("Work.")
        amended = (await editor.shown()).replace("line 10.", "amended")
        editor.unsaved["f"] = LINES.replace(line, "typed")
        editor.answer(None, amended=amended)
        await turn
    assert "-typed" not in model.told()[0]
    assert "+amended" in model.told()[0]
    expected = LINES if line == "line 10." else amended.replace(line, "typed")
    assert project["f"] == expected


async def test_lanes_questions_are_answered_at_once_or_put_off(model, editor):
    asking = call("ask_followup_question", question="Which?")
    start_lanes(model, now=asking, later=asking, stopped=asking)
    async with editor.serving():
        turn = editor.start("Work.")
        await soon(lambda: len(editor.questions) == 3)
        editor.questions["now"].set_result("Red")
        await soon(lambda: model.told("now"))
        await editor.ask("stop", lane="stopped")
        editor.questions["later"].set_result(None)
        assert await turn == "waiting"
        await editor.say("Blue")
    assert model.told("now") == ["The user answered: Red"]
    assert model.told("later") == ["The user answered: Blue"]
    reasons = [each["reason"] for each in editor.of("lumi/withdrawn")]
    assert reasons == ["The lane is no longer running."]


async def test_a_review_names_its_parts_and_a_move(project, model, editor):
    start_lanes(model, a=call("move_files", oldPath="f", newPath="g"))
    async with editor.serving("--verify", "true"):
        turn = editor.start("Work.")
        await editor.shown("a")
        asked = editor.waiting["a"][0]
        editor.answer("a")
        await turn
    marks = asked.field_meta["lumi"]
    assert asked.title == "Merge lane a: move f to g"
    assert marks["files"] == [
        {"path": str(project.root / "g"), "verb": "move", "source": str(project.root / "f")}
    ]
    assert marks["review"]["task"] == "Go."
    assert marks["review"]["checks"] == [{"text": "true passed", "passed": True}]


def test_a_title_says_what_happens_to_each_file():
    files = (Sides("kept", "1", "2"), Sides("new", None, "3"), Sides("old", "4", None))
    question = Question(ROOT, "key", "edit", "", files=files)
    assert title_of_edit(question) == "Delete old; edit kept; create new"


def test_conflict_markers_say_whose_lines_they_hold():
    text, has_conflicts = carried_amendment("a\n", "mine\n", "theirs\n")
    assert has_conflicts
    assert text.startswith("<<<<<<< what you typed\nmine\n")
    assert text.endswith("theirs\n>>>>>>> the new proposal\n")


async def test_auto_approve_does_not_cover_a_disarmed_check(project, model, editor):
    project["check.sh"] = "test ! -e bad\n"
    model.play("agent", call("use_subagents", lanes=[{"id": "a", "prompt": "Go.", "model": "a"}]))
    model.play("a", write("bad", ""), finish(), edit("check.sh", "test ! -e bad", "true"))
    async with editor.serving("--verify", "sh check.sh"):
        await editor.ask("configure", settings={"approve": ["edit"]})
        turn = editor.start("Work.")
        await soon(lambda: editor.waiting or turn.done())
        assert "bad" not in project
        assert editor.waiting["a"][0].field_meta["lumi"]["review"]["needsAPerson"]
        editor.answer("a")
        await turn


async def test_an_amendment_that_cannot_be_stored_goes_back_to_the_person(project, model, editor):
    project["f"] = LINES.encode() + b"caf\xe9\n"
    model.play("agent", edit("f", "line 1.", "by the agent"))
    async with editor.serving():
        turn = editor.start("Work.")
        editor.answer(None, amended="naïve " + await editor.shown())
        editor.answer(None, amended="naive " + await editor.shown())
        await turn
    reasons = [each["reason"] for each in editor.of("lumi/withdrawn")]
    assert reasons == ["What you typed into f does not fit that file's encoding."]
    assert project["f"].startswith("naive line 0.\nby the agent\n")


async def test_a_move_with_changes_is_a_move_and_stopping_withdraws_it(model, editor):
    model.play("agent", call("use_subagents", lanes=[{"id": "a", "prompt": "Go.", "model": "a"}]))
    model.play("a", call("move_files", oldPath="f", newPath="é"), edit("é", "line 1.", "by a"))
    async with editor.serving():
        turn = editor.start("Work.")
        await soon(lambda: editor.waiting)
        await editor.ask("stop", lane="a")
        await turn
    asked = editor.waiting["a"][0]
    endings = {each["toolCallId"]: each for each in editor.of("tool_call_update")}
    assert asked.title == "Merge lane a: move f to é"
    assert endings[asked.tool_call_id]["_meta"]["lumi"]["outcome"] == "withdrawn"


async def test_a_lane_says_that_one_under_review_has_its_slot(model, editor):
    start_lanes(model, a=write("a", ""), b=finish())
    async with editor.serving("--max-lanes", "1"):
        turn = editor.start("Work.")
        await soon(lambda: editor.lanes.get("a", {}).get("group") == "needs_you")
        headline = editor.lanes["b"]["headline"]
        await editor.shown("a")
        editor.answer("a")
        await turn
    assert headline == "Waiting for a slot; lanes that need you keep theirs"
