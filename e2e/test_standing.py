"""What survives a reload, and the words for how things ended."""

from playwright.sync_api import expect

from lumi_actors.testing.scripted_model import call, finish, shell


def reload(code):
    with code.page.expect_navigation():
        code.command("Developer: Reload Window")


def plan(text):
    return call("plan_mode_respond", response=text)


def test_a_plan_and_its_mode_survive_a_reload(code, model):
    model.play("agent", plan("Write one."), plan("Write two."), plan("Write three."))
    code.button("Plan").click()
    expect(code.button("Plan")).to_have_attribute("aria-pressed", "true")
    code.send("Make a plan.")
    code.approval.get_by_label("Feedback").fill("Rather two.")
    reload(code)
    expect(code.approval.get_by_label("Feedback")).to_have_value("Rather two.")
    code.button("Keep planning").click()
    expect(code.log).to_contain_text("Write two.")
    expect(code.approval).to_be_visible()
    code.send("Rather three.")
    expect(code.log).to_contain_text("Write three.")
    expect(code.approval).to_be_visible()
    expect(code.button("Plan")).to_have_attribute("aria-pressed", "true")


def test_a_new_task_keeps_its_mode_and_a_plan_is_resent_in_plan(code, model):
    model.play("agent", plan("Write one."), finish())
    code.button("Plan").click()
    expect(code.button("Plan")).to_have_attribute("aria-pressed", "true")
    reload(code)
    expect(code.button("Plan")).to_have_attribute("aria-pressed", "true")
    code.send("Make a plan.")
    code.button("Switch to Act, and go ahead").click()
    code.finishes()
    model.play("agent", plan("Write two."))
    code.log.locator(".bubble").first.hover()
    code.button("Edit and resend").first.click()
    code.button("Resend").click()
    code.pick("Keep the files as they are")
    code.confirm("Resend")
    expect(code.log).to_contain_text("Write two.")
    expect(code.approval).to_be_visible()
    expect(code.button("Plan")).to_have_attribute("aria-pressed", "true")


def test_messages_wait_through_a_reload_that_cuts_a_command_off(code, model):
    model.play("agent", shell("exit 3"), shell("sleep 603"), finish("Back again."))
    code.send("Migrate.")
    code.button("Approve").click()
    expect(code.log.locator(".outcome")).to_have_text("exit status 3")
    expect(code.approval).to_contain_text("sleep 603")
    code.button("Approve").click()
    expect(code.page.locator(".xterm-rows", has_text="sleep 603")).to_be_visible()
    waiting = code.chat.get_by_title("Queued")
    code.send("First.")
    code.paste_an_image()
    code.send("Oops.")
    code.send("Last.")
    expect(waiting).to_have_text(["First.", "Oops.", "Last."])
    reload(code)
    expect(waiting).to_have_text(["First.", "Oops.", "Last."])
    expect(code.log.locator(".outcome").last).to_have_text("cut off")
    expect(code.log).to_contain_text("its outcome is unknown")
    waiting.nth(1).get_by_role("button", name="Withdraw").click()
    expect(code.message).to_have_value("Oops.")
    code.button("Remove the image").click()
    code.send("Go on.")
    code.finishes("Back again.")
    assert "outcome is unknown" in model.told()[-1]
    assert "Oops." not in model.requests["agent"][-1].raw
