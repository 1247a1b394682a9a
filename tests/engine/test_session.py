"""What lasts from one message to the next, and that nothing lasts beyond the session."""

import asyncio
import contextlib
import sys

import psutil
import pytest
from host_bridge.test_browser import act, needs_chromium
from host_bridge.test_web_site import Site

import lumi_actors as lumi
from lumi_actors.testing.scripted_model import call, finish, shell, write

from editors import FullEditor, PlainEditor, soon
from harness import until
from mcp_servers.declaring import declare, notes, odd, tool
from run_processes import processes_of

pytestmark = pytest.mark.anyio


def said_by_the_user(request):
    return [each["content"] for each in request.body["messages"] if each["role"] == "user"]


def session_supervisor():
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):  # what an earlier test left may end meanwhile
            if "lumi_actors.engine.wiring" in child.cmdline():
                found.append(child)
    (supervisor,) = found
    return supervisor


def run_actors():
    """The latest child of the session's supervisor is that of the run."""
    supervisor = max(session_supervisor().children(), key=lambda each: each.pid)
    return processes_of(supervisor).actors


async def test_a_server_lasts_on_its_port_and_ends_with_the_session(project, model, options):
    serve = shell(
        f"exec {sys.executable} -u -m http.server -b 127.0.0.1 $LUMI_PORT", background=True
    )
    visit = shell("until echo > /dev/tcp/127.0.0.1/$LUMI_PORT; do sleep 0.05; done", timeout=30)
    model.play("agent", serve, finish(), visit, call("check_job", job=1))
    async with lumi.Session(yes=True, **options) as session:
        await session.send("Serve.")
        assert [job.number for job in await session.jobs()] == [1]
        await session.send("Visit.")
    assert "It goes on after you complete" in model.told()[0]
    assert "Exit code 0" in model.told()[2]
    assert "Running in the background" in model.told()[3]
    assert not project.processes()


async def test_an_idle_session_blocks_no_restore_which_undoes_what_its_job_wrote(
    project, model, session
):
    project["go"] = ""
    job = shell(
        "while [ -e go ]; do sleep 0.02; done; echo late > made; sleep 999", background=True
    )
    model.play("agent", write("f", "x"), job)
    await session.send("Work.")
    (project.root / "go").unlink()
    until(lambda: "made" in project)
    assert not list(project.database().execute("SELECT * FROM swarm_locks"))
    assert project.restore(project.checkpoints()[0]).code == 0
    assert project.files() == {}
    assert (await session.send("Again.")).status == "completed"
    assert len(await session.jobs()) == 1


def test_the_end_of_a_single_runs_job_is_announced(project, model):
    model.play("agent", shell("sleep 999", background=True))
    ended = project.run("Work.", "--yes")
    assert "It ends when you complete" in model.told()[0]
    assert "job 1 ends with this run" in ended.notices
    assert not project.processes()


async def test_an_mcp_server_lasts_until_its_declaration_changes(project, model, session):
    declare(project, odd=odd(project, "stubborn"))
    model.play("agent", tool("echo"), finish(), tool("echo"), finish(), tool("echo"))
    await session.send("One.")
    await session.send("Two.")
    assert notes(project) == ["start", "echo", "echo"]
    declare(project, odd=odd(project, "stubborn", timeout=50))
    await session.send("Three.")
    assert notes(project)[3:] == ["start", "echo"]


@needs_chromium
async def test_the_browsers_page_is_open_at_the_next_message(model, options):
    with Site() as site:
        url = site.put("/", "<p>Hello</p>")
        model.play("agent", act("launch", url=url), finish(), act("scroll_down"))
        async with lumi.Session(yes=True, allow_private="127.0.0.1", **options) as session:
            await session.send("Open it.")
            await session.send("Scroll.")
    assert f"URL: {url}" in model.told()[2]


async def test_always_and_jobs_survive_an_actors_crash_and_the_run(project, model, options):
    asked = []
    job = shell("sleep 999", background=True)
    later = [write("b", ""), finish(), write("c", "")]
    model.play("agent", job)

    def decide(question):
        asked.append(question.kind)
        return "always"

    async with lumi.Session(on_question=decide, **options) as session:
        await session.send("Start it.")
        pause = model.paused("agent", write("a", ""), then=later)
        turn = session.send("Write.")
        await asyncio.to_thread(pause.reached)
        run_actors()["governance"].kill()
        pause.release()
        assert (await turn).status == "completed"
        assert (await session.send("More.")).changed == ("a", "b", "c")
        assert len(await session.jobs()) == 1
    assert asked == ["command", "edit"]


async def test_a_session_goes_on_after_its_supervisor_was_killed(project, model, session):
    model.play("agent", shell("setsid -f sleep 999; sleep 999", background=True))
    await session.send("Start it.")
    supervisor = session_supervisor()
    supervisor.kill()
    until(lambda: not project.processes())
    assert await session.jobs() == []
    assert (await session.send("Again.")).status == "completed"


async def test_messages_wait_in_order_and_an_interrupt_withdraws_them(model, session):
    pause = model.paused("agent")
    turns = [session.send(text) for text in ("One.", "Two.", "Three.")]
    await asyncio.to_thread(pause.reached)
    await session.steer("Carefully.")
    pause.release()
    assert [(await turn).status for turn in turns] == ["completed"] * 3
    pause = model.paused("agent")
    turns = [session.send(text) for text in ("Four.", "Five.")]
    await asyncio.to_thread(pause.reached)
    session.interrupt()
    assert [(await turn).status for turn in turns] == ["interrupted"] * 2
    pause.release()
    await session.send("Six.")
    said = "\n".join(said_by_the_user(model.requests["agent"][-1]))
    assert said.split() == ["One.", "Carefully.", "Two.", "Three.", "Four.", "Six."]


@pytest.mark.parametrize("message", [[], ["--message", "Four."]])
async def test_queued_messages_survive_a_crash_in_their_order(project, model, message):
    pause = model.paused("agent")
    editor = PlainEditor(project)
    queued = "SELECT count(*) FROM journal WHERE event ->> 'type' = 'message_queued'"
    async with editor.serving("--yes"):
        turns = [editor.start(text) for text in ("One.", "Two.", "Three.")]
        await asyncio.to_thread(pause.reached)
        await soon(lambda: project.database().execute(queued).get == 2)
        project.kill_all()
        await asyncio.gather(*turns, return_exceptions=True)
    pause.release()
    assert project.command("resume", *message).code == 0
    assert project.command("resume", "--message", "Last.").code == 0
    said = "\n".join(said_by_the_user(model.requests["agent"][-1]))
    assert said.split() == ["One.", "Two.", "Three.", *message[1:], "Last."]


async def test_a_message_that_is_cancelled_as_it_waits_is_never_sent(model, session):
    pause = model.paused("agent")
    first = session.send("One.")
    await session.steer("At once.")
    await asyncio.to_thread(pause.reached)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(session.send("Two."), 0.001)
    pause.release()
    await first
    await session.send("Three.")
    assert said_by_the_user(model.requests["agent"][-1])[-1] == "Three."
    assert "At once." in model.requests["agent"][-1].raw


async def test_a_deleted_task_is_not_silently_begun_again(project, model, session):
    model.play("agent")
    await session.send("One.")
    assert project.command("delete", session.task, "--force").code == 0
    with pytest.raises(lumi.BadUsage, match="has been deleted"):
        await session.send("Two.")


async def test_leaving_at_once_interrupts_the_turn_and_for_good(model, options):
    model.play("agent", shell("sleep 999"))
    async with lumi.Session(yes=True, **options) as session:
        turn = session.send("One.")
    assert (await turn).status == "interrupted"
    with pytest.raises(lumi.BadUsage, match="opens once"):
        await session.__aenter__()


async def test_a_queued_message_runs_after_the_supervisor_was_told_to_stop(project, model, session):
    model.play("agent", shell("sleep 999"))
    session.send("One.")
    second = session.send("Two.")
    await soon(project.sleepers)
    session_supervisor().terminate()
    assert (await second).status == "completed"


async def test_after_a_restore_always_holds_and_the_model_hears_of_its_jobs(project, model):
    editor = PlainEditor(project)
    editor.answers = ["always"]
    model.play("agent", shell("sleep 999", background=True))
    async with editor.serving():
        await editor.say("One.")
        assert project.restore(project.checkpoints()[0]).code == 0
        model.play("agent", shell("sleep 999", timeout=0.01), finish())
        await editor.say("Two.")
    assert len(editor.asked) == 1
    assert "job 1: sleep 999" in model.requests["agent"][2].news
    assert project.command("resume", "--message", "Three.").code == 0
    assert "None of your background jobs is running" in model.told()[-1]


async def test_a_server_that_is_told_to_stop_ends_its_jobs_in_the_editor(project, model):
    model.play("agent", shell("sleep 999", background=True))
    async with FullEditor(project).serving("--yes") as editor:
        await editor.say("Start it.")
        editor.process.terminate()
        await editor.process.wait()
        assert not editor.terminals


async def test_two_sessions_of_one_task_deliver_a_waiting_message_once(project, model, options):
    pause = model.paused("agent")
    async with lumi.Session(**options) as first:
        turns = [first.send("One."), first.send("Two.")]
        await asyncio.to_thread(pause.reached)
        async with lumi.Session(task=first.task, **options) as second:
            turns.append(second.send("Three."))
            pause.release()
            await asyncio.gather(*turns, return_exceptions=True)
    assert model.requests["agent"][-1].raw.count("Two.") == 1


async def test_a_message_behind_a_refused_job_on_a_branch_leaves_the_checkout(project, options):
    project["a"] = ""
    project.commit_as_someone()
    async with lumi.Session(yes=True, branch="work", **options) as session:
        refused = session.send(lanes=[lumi.Lane("Work.", provider="anthropic", model="claude")])
        follow_up = session.send("More.")
        errors = await asyncio.gather(refused, follow_up, return_exceptions=True)
    assert "first one was refused" in str(errors[1])
