"""The roadmap as one agent and the user meet it."""

import pytest

from lumi_actors.testing.scripted_model import call, edit, finish, say, shell, write

from editors import LumiEditor
from roadmaps import NAME, days_ago, roadmap


def test_the_command_reports_and_drafts_from_evidence(project):
    project["README.md"] = "# Shop\n\n[![CI](x)](y)\n\nSells \x1b[2Jtea\nto cafés.\n\nMore."
    project["package.json"] = "{}"
    project.env["GIT_COMMITTER_DATE"] = f"{days_ago(2)}T12:00:00"
    project.commit()
    drafted = project.command("roadmap", "template").out
    assert "Sells \\x1b[2Jtea to cafés. (from README.md)" in drafted
    assert "first commit" in drafted

    project["roadmap.md"] = roadmap(2)
    clean = project.command("roadmap", "-C", str(project.root), "--json")
    assert (clean.code, clean.result["problems"], len(clean.result["items"])) == (0, [], 4)

    project["roadmap.md"] = roadmap(3).replace("Coherent", "Fine")
    ended = project.command("roadmap", "explain-stale")
    assert ended.code == 1
    assert "error, line 13" in ended.out
    assert "package.json changed" in ended.out


def test_a_stale_roadmap_holds_up_only_a_task_that_changes_files(project, model):
    project[NAME] = roadmap(20)
    assert len(project.play(shell("true"), say("It sells tea."))) == 1
    assert "A marketplace" in model.first()[1]
    assert "[SHOP-1]" in model.first()[1]

    model.requests.clear()
    renew = edit(NAME, f"**Date:** {days_ago(20)}", f"**Date:** {days_ago(0)}")
    told = project.play(shell("touch made"), finish(), call("roadmap_checkpoint"), renew)
    assert "20 days old" in told[1]
    assert f"**Date:** {days_ago(0)}" in told[1]
    assert len(told) == 4
    assert "Latest commits" in told[2]
    assert model.requests["agent"][-1].raw.count("<roadmap>") == 1


@pytest.mark.parametrize("is_ignored", [False, True])
def test_an_own_or_ignored_roadmap_never_blocks_or_changes(project, model, is_ignored):
    project[NAME] = text = roadmap(99) if is_ignored else "## Now\n- Shop\n" + "- more\n" * 9000
    project[".dietcodeignore"] = NAME * is_ignored
    told = project.play(write("f", ""), call("roadmap", action="apply_bootstrap_fill", context="x"))
    assert len(told) == 2
    assert told[1].startswith("Error")
    assert project[NAME] == text
    assert ("Shop" in model.first()[1]) != is_ignored
    assert len(model.first()[1]) < 2500


def test_a_missing_date_is_stamped_as_an_ordinary_edit(project, model):
    project[NAME] = before = "\ufeff" + roadmap(None).replace("\n", "\r\n")
    model.play("agent", shell("touch f"))
    waiting = project.run("Work.", "--approve", "command")
    assert waiting.code == 3
    assert project[NAME] == before
    ended = project.command("resume", "--yes", "--json")
    assert ended.code == 0
    assert project[NAME] == before.replace("YYYY-MM-DD", str(days_ago(0)))
    assert [event["paths"] for event in ended.events("files_changed")] == [[NAME]]
    assert project.restore(project.checkpoints()[0]).code == 0
    assert project[NAME] == before


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_gate_that_cannot_decide_follows_the_setting(project, model, is_closed):
    project[NAME] = roadmap()
    project.data.mkdir()
    setting = f"roadmap.fail_closed_completion_gates = {str(is_closed).lower()}"
    (project.data / "settings.toml").write_text(setting)

    @model.script
    def agent():
        yield shell(r"touch f; printf '\377' > .dietcodeignore")
        yield call("roadmap")
        yield call("roadmap", action="fill")
        yield finish()
        (project.root / ".dietcodeignore").unlink()

    assert project.run("Work.", "--yes").code == 0
    told = model.told()
    assert all(each.startswith("Error: .dietcodeignore") for each in told[1:3])
    assert ("roadmap gate could not decide" in "".join(told)) == is_closed


def test_a_headless_run_is_offered_nothing_and_can_ask_for_a_draft(project, model):
    model.play("agent", call("roadmap", action="cockpit"), call("roadmap", action="fill"))
    assert project.run("/roadmap validate", "--yes").code == 0
    assert "There is no ROADMAP.md" in model.first()[1]
    assert "There is no" in model.told()[0]
    assert model.told()[1:] == ["Created ROADMAP.md."]
    assert "## 12. Archive" in project[NAME]


@pytest.mark.anyio
async def test_a_draft_is_offered_once_and_never_where_it_would_land_unasked(project, model):
    model.play("agent", *(say("Well.") for _ in range(3)))
    async with LumiEditor(project).serving() as editor:
        await editor.ask("configure", settings={"approve": ["edit"]})
        await editor.say("/roadmap")
        await editor.ask("configure", settings={"approve": []})
        assert not editor.asked
        editor.answers = ["no"]
        assert [await editor.say("/roadmap") for _ in range(2)] == ["completed"] * 2
    assert [asked["title"] for asked in editor.asked] == [f"Create {NAME}"]
    assert NAME not in project


@pytest.mark.anyio
async def test_the_user_can_switch_the_gate_off_or_decline_its_edit(project, model):
    project[NAME] = roadmap(None)
    model.play("agent", write("f", ""), call("roadmap"), finish(), write("g", ""))
    async with LumiEditor(project).serving() as editor:
        await editor.ask("configure", settings={"roadmap": {"enabled": False}})
        assert await editor.say("Work.") == "completed"
        assert "Shop" not in model.first()[1]
        assert "roadmap.enabled" in model.told()[1]

        await editor.ask("configure", settings={})
        editor.answers = ["yes", ("no", {"feedback": "I date it myself."})]
        assert await editor.say("More.") == "completed"
    assert "I date it myself." in model.told()[-1]
    assert project[NAME] == roadmap(None)
