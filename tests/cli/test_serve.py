"""`serve`, with an editor that knows only the protocol itself."""

import asyncio
import base64

import acp
import pytest

from lumi_actors.testing.scripted_model import (
    ScriptedReply,
    call,
    chunk,
    edit,
    read,
    say,
    shell,
    use,
    write,
)

from editors import FullEditor, PlainEditor, soon
from harness import KEY, PNG, until

pytestmark = pytest.mark.anyio


async def test_a_plain_client_completes_a_task_and_loads_it_again(project, model):
    project["f"] = "one\r\n"
    editor = PlainEditor(project)

    def slowly():
        yield from (chunk(reasoning_content="Hm."), chunk(content="I will "))
        until(lambda: "I will" in editor.text())
        yield chunk(content="look.")
        yield from call("read_file", path="f", task_progress="- [x] Look\n- [ ] Edit").chunks

    steps = edit("f", "one", "two"), edit("f", "one", "three"), shell("echo ran"), shell("echo too")
    end = call("attempt_completion", result="All done.", task_progress="- [x] Look\n- [x] Edit")
    model.play("agent", ScriptedReply(slowly()), *steps, end)
    editor.answers = ["no", "yes", "always"]
    async with editor.serving():
        link = {"type": "resource_link", "name": "f", "uri": (project.root / "f").as_uri()}
        image = {"type": "image", "data": base64.b64encode(PNG).decode(), "mimeType": "image/png"}
        assert await editor.say("Mend", link, image) == "completed"
        assert model.requests["agent"][0].news.count("Mend f") == 1
        assert project["f"] == "three\r\n"
        assert editor.text().split() == ["I", "will", "look.", "All", "done."]
        assert editor.text("agent_thought") == "Hm."
        assert [asked["kind"] for asked in editor.asked] == ["edit", "edit", "execute"]
        (diff,) = editor.asked[0]["content"]
        assert diff == {
            "type": "diff",
            "path": str(project.root / "f"),
            "oldText": "one\n",
            "newText": "two\n",
        }
        statuses = [update["status"] for update in editor.of("tool_call_update")]
        assert statuses == ["completed", "failed", "completed", "completed", "completed"]
        assert [entry["status"] for entry in editor.of("plan")[0]["entries"]] == [
            "completed",
            "in_progress",
        ]
        assert editor.of("usage_update")[-1]["size"] == 128_000
        assert editor.of("available_commands_update")
    live = editor.text()
    model.play("agent", shell("echo again"), say("Yes."))
    async with editor.serving():
        (listed,) = (await editor.agent.list_sessions(str(project.root))).sessions
        assert listed.session_id == editor.session
        assert listed.title == "Mend f"
        assert await editor.load() == "completed"
        assert editor.text() == live
        assert editor.text("user_message").startswith("Mend f")
        assert await editor.say("Sure?") == "completed"
        assert len(editor.asked) == 3
        assert editor.text().count("Yes.") == 1
        await editor.agent.delete_session(editor.session)
    assert not project.command("tasks", "--json").events()


async def test_cancelling_keeps_the_conversation_and_a_question_ends_the_turn(project, model):
    editor = FullEditor(project)
    asking = call("ask_followup_question", question="Which?", options=["Red", "Blue"])
    model.play("agent", shell("sleep 999"), write("f", ""), asking)

    async def cancel():
        await editor.agent.cancel(editor.session)

    editor.answers = ["yes", cancel]
    async with editor.serving():
        turn = asyncio.create_task(editor.say("Work."))
        await soon(lambda: editor.terminals)
        await cancel()
        assert await turn == "interrupted"
        assert not editor.terminals
        assert await editor.say("Go on.") == "interrupted"
        assert "f" not in project
        assert await editor.say("Ask me.") == "waiting"
        assert "- Blue" in editor.text()
        assert await editor.say("Blue") == "completed"
    assert model.told()[-1] == "The user answered: Blue"
    assert "f" not in project


async def test_approving_a_plan_goes_on_in_act_mode(project, model):
    editor = PlainEditor(project)
    plan = "Write f."
    plans = [call("plan_mode_respond", response=plan) for _ in range(2)]
    model.play("agent", write("f", "early"), *plans, write("f", "planned"))
    editor.answers = ["no"]
    async with editor.serving("--yes"):
        await editor.agent.set_session_mode(editor.session, "plan")
        assert await editor.say("Plan.") == "completed"
        assert "f" not in project
        assert await editor.say("Again.") == "completed"
        assert project["f"] == "planned"
    assert [asked["kind"] for asked in editor.asked] == ["switch_mode"] * 2
    assert editor.of("current_mode_update")[0]["currentModeId"] == "act"


async def test_files_and_commands_go_through_an_editor_that_offers_them(project, model):
    project["f"] = "a\nb\n"
    project["g"] = "a\nb\n"
    project["legacy"] = b"caf\xe9\nb\n"
    editor = FullEditor(project)
    editor.unsaved = {"f": "a\nb\nunsaved\n", "g": "typing\n"}
    steps = write("f", "over"), read("f"), edit("f", "a", "A"), call("delete_file", path="g")
    commands = shell("echo $LUMI_API_KEY-$PAGER; exit 3"), shell("sleep 999", timeout=0.2)
    job = shell("echo up; sleep 999", background=True)
    model.play("agent", *steps, edit("legacy", "b", "B"), write("new", "x"), *commands, job)
    async with editor.serving("--yes"):
        assert await editor.say("Work.") == "completed"
        assert len(editor.terminals) == 1  # the job's
        await editor.agent.close_session(editor.session)
        assert not editor.terminals
    told = model.told()
    assert "has changed" in told[0]
    assert told[1] == "a\nb\nunsaved\n"
    assert "unsaved changes" in told[3]
    assert project["f"] == "A\nb\nunsaved\n"
    assert "g" in project
    assert editor.written == ["f", "new"]
    assert (project.root / "legacy").read_bytes() == b"caf\xe9\nB\n"
    assert told[6] == "-cat\n[Exit code 3.]"
    assert "Timed out" in told[7]
    assert "up\n" in told[8]
    assert len(editor.ran) == 3
    assert KEY not in str(editor.updates)
    assert project.restore(project.checkpoints()[0]).code == 0
    assert project["f"] == "a\nb\nunsaved\n"


async def test_a_merge_waits_for_unsaved_text(project, model):
    project["f"] = "a\n\n\n\nb\n"
    editor = FullEditor(project)
    editor.unsaved = {"f": "a\n\n\n\nB\n"}
    model.play("agent", call("use_subagents", lanes=[{"prompt": "Go.", "model": "lane"}]))
    model.play("lane", edit("f", "a", "A"))
    async with editor.serving():
        assert await editor.say("Work.") == "waiting"
        assert "Save or revert f" in editor.text()
        assert project["f"] == "a\n\n\n\nb\n"
        assert editor.asked[0]["title"] == "Merge lane 0: edit f"
        project["f"] = editor.unsaved.pop("f")
        assert await editor.say("/resume") == "completed"
        assert project["f"] == "A\n\n\n\nB\n"


async def test_errors_say_what_to_do(project, model):
    async with PlainEditor(project).serving(has_model=False) as editor:
        for text, code, said in [
            ("Hi.", -32000, "auth set"),
            (" ", -32602, "empty"),
            ("/retry a", -32602, "begun"),
        ]:
            with pytest.raises(acp.RequestError, match=said) as caught:
                await editor.say(text)
            assert caught.value.code == code
        with pytest.raises(acp.RequestError, match="no task"):
            await editor.load()
    assert project.command("serve").code == 2


async def test_nothing_outlives_a_killed_server_and_the_task_goes_on(project, model):
    editor = PlainEditor(project)
    model.play("agent", shell("touch started; sleep 999"), write("f", ""))
    async with editor.serving("--yes"):
        turn = asyncio.create_task(editor.say("Work."))
        await soon(lambda: "started" in project)
        editor.process.kill()
        with pytest.raises(ConnectionError):
            await turn
        await soon(lambda: not project.processes())
    async with editor.serving("--yes"):
        assert await editor.load() == "interrupted"
        assert await editor.say("/resume") == "completed"
        assert "f" in project


async def test_a_new_prompt_after_a_cancel_drops_what_was_under_way(project, model):
    editor = PlainEditor(project)
    lanes = {"lanes": [{"prompt": "Go.", "model": "lane"}]}
    late = ("write_to_file", {"path": "late", "content": ""})
    model.play("agent", use(("use_subagents", lanes), late), say("Stopped."), say("Yes."))
    pause = model.paused("lane", write("kept", ""))
    async with editor.serving("--yes"):
        turn = asyncio.create_task(editor.say("Work."))
        await asyncio.to_thread(pause.reached)
        await editor.agent.cancel(editor.session)
        assert await turn == "interrupted"
        pause.release()
        for prompt in ("Stop that.", "Sure?"):
            await editor.say(prompt)
        assert not project.files()
        assert "Not every lane completed" not in editor.text()
        assert await editor.say("/apply 0") == "completed"
        assert list(project.files()) == ["kept"]


class SlowEditor(FullEditor):
    """It is late in seeing what is on disk, and in saying that a terminal has started."""

    async def create_terminal(self, session_id, command, args, env, cwd, **_):
        made = await super().create_terminal(session_id, command, args, env, cwd)
        if "sleep" in args[-1]:
            await self.agent.cancel(session_id)
            await soon(self.has_ended)
        return made

    def has_ended(self):
        return self.project.command("show", "--json").result["type"] == "result"


async def test_a_slow_editor_loses_no_text_and_leaks_no_command(project, model):
    project["f"] = "a\n"
    editor = SlowEditor(project)
    editor.unsaved = {"f": "a\n"}
    model.play(
        "agent", shell("echo made >> f"), edit("f", "a\nmade", "A\nmade"), shell("sleep 999")
    )
    async with editor.serving("--yes"):
        assert await editor.say("Work.") == "interrupted"
        assert project["f"] == "A\nmade\n"
        assert len(editor.ran) == 2
        assert not editor.terminals
