"""An editor sees a task's work as one diff, puts it on a branch, and undoes one lane."""

import acp
import pytest

from lumi_actors.testing.scripted_model import call, write

from editors import LumiEditor

pytestmark = pytest.mark.anyio


async def test_a_job_is_compared_committed_and_partly_undone(project, model):
    project["f"] = "f\n"
    project.commit_as_someone()
    lanes = [{"id": name, "prompt": f"Write {name}.", "model": name} for name in "ab"]
    model.play("agent", call("use_subagents", lanes=lanes))
    for name in "ab":
        model.play(name, write(name, f"{name}\n"))
    editor = LumiEditor(project)
    async with editor.serving("--approve", "edit"):
        await editor.say("Work.")
        changes = await editor.ask("job_changes")
        assert [file["newText"] for file in changes["files"]] == ["a\n", "b\n"]

        planned = await editor.ask("commit", branch="work", preview=True)
        assert sorted(planned["commits"]) == ["Write a (lane a)", "Write b (lane b)"]
        assert not project.git("branch", "--list", "work")
        await editor.ask("commit", branch="work")
        assert project.git("show", "work:b").strip() == "b"

        editor.unsaved["a"] = "typed"
        with pytest.raises(acp.RequestError, match="save or revert a first"):
            await editor.ask("undo_lane", lane="a")
        editor.unsaved.clear()
        preview = await editor.ask("undo_lane", lane="a", preview=True)
        assert [file["newText"] for file in preview["files"]] == [None]
        assert "a" in project
        undone = await editor.ask("undo_lane", lane="a")
        assert "a" not in project
        assert "b" in project
        with pytest.raises(acp.RequestError, match="already undone"):
            await editor.ask("undo_lane", lane="a")
        await editor.ask("restore", checkpoint=undone["undo"], only="files")
        assert "a" in project
