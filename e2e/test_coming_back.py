import contextlib

import psutil
from playwright.sync_api import expect

from lumi_actors.testing.scripted_model import finish, shell, write

from harness import until


def running(project, last_word):
    found = []
    for process in project.processes():
        with contextlib.suppress(psutil.Error):
            found += [process] * (process.cmdline()[-1:] == [last_word])
    return found


def start_a_long_command(code, project, model):
    model.play("agent", shell("sleep 601 & sleep 602"), finish("Back again."))
    code.send("Wait a while.")
    code.button("Approve").click()
    until(lambda: running(project, "601") and running(project, "602"))


def resume_after_it_has_ended(code, project):
    code.wait_for("interrupted")
    until(lambda: not running(project, "601") and not running(project, "602"))
    expect(code.log).to_contain_text("Wait a while.")
    expect(code.log.locator(".outcome")).to_have_text("cut off")
    code.button("Resume").click()
    code.finishes("Back again.")


def test_escape_leaves_the_box_and_three_keys_interrupt(code, project, model):
    start_a_long_command(code, project, model)
    code.message.press("Escape")
    expect(code.message).not_to_be_focused()
    code.page.keyboard.press("Escape")
    code.send("Still there?")
    expect(code.chat.get_by_title("Queued")).to_have_text("Still there?")
    code.wait_for("running")
    code.message.press("Control+Shift+Backspace")
    resume_after_it_has_ended(code, project)


def test_the_task_comes_back_when_the_backend_dies(code, project, model):
    start_a_long_command(code, project, model)
    min(running(project, "serve"), key=lambda process: len(process.parents())).kill()
    resume_after_it_has_ended(code, project)


def test_the_task_comes_back_after_a_reload(code, project, model):
    model.play("agent", write("later.txt", "kept\n"))
    code.send("Write it later.")
    expect(code.proposal).to_contain_text("kept")
    code.append(code.proposal, "amended")
    code.message.fill("Half a thought")
    with code.page.expect_navigation():
        code.command("Developer: Reload Window")
    expect(code.log).to_contain_text("Write it later.")
    expect(code.message).to_have_value("Half a thought")
    code.button("Resume").click()
    expect(code.approval).to_be_visible()
    expect(code.page.locator(".tab", has_text="later.txt")).to_have_count(1)
    code.button("Approve").click()
    code.finishes()
    assert project["later.txt"] == "kept\namended"
