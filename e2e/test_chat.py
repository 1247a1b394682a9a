from playwright.sync_api import expect

from lumi_actors.testing.scripted_model import call, finish, shell, write


def test_markdown_is_shown_but_never_as_html(code, model):
    text = "<b>raw</b> ![pixel](http://127.0.0.1/a.png) [run](command:x)\n\n```python\npass\n```"
    model.play("agent", finish(text))
    code.paste_an_image()
    code.send("Show me.")
    code.wait_for("completed")
    expect(code.log.locator(".hljs-keyword")).to_have_text("pass")
    expect(code.log).to_contain_text("<b>raw</b>")
    expect(code.log.locator("b, img, a:not([href^=http])")).to_have_count(0)
    expect(code.chat.get_by_label("Context in use")).to_be_visible()
    assert "data:image/png;base64" in model.requests["agent"][0].raw


def test_a_command_runs_in_a_visible_terminal(code, model):
    model.play("agent", shell("expr 6000 + 789"))
    code.send("Add them up.")
    code.approval.get_by_label("Feedback").fill("Then round it.")
    code.button("Approve").click()
    code.finishes()
    expect(code.page.locator(".xterm-rows", has_text="6789")).to_be_visible()
    assert "6789" in model.told()[0]
    assert "Then round it." in model.requests["agent"][1].raw
    expect(code.chat.get_by_title("Queued")).to_have_count(0)


def test_a_message_in_mid_turn_is_queued(code, model):
    pause = model.paused("agent", then=[call("list_files", path=".")])
    code.send("Look around.")
    pause.reached()
    expect(code.log).to_contain_text("Look around.")
    code.send("And be brief.")
    expect(code.chat.get_by_title("Queued")).to_have_text("And be brief.")
    pause.release()
    expect(code.log).to_contain_text("And be brief.")
    code.finishes()
    assert "And be brief." in model.requests["agent"][-1].raw


def test_an_approved_plan_goes_on_in_act(code, project, model):
    model.play("agent", call("plan_mode_respond", response="Write it."), write("plan.txt", "ok\n"))
    code.button("Plan").click()
    expect(code.button("Plan")).to_have_attribute("aria-pressed", "true")
    code.send("Make a plan.")
    code.button("Switch to Act, and go ahead").click()
    expect(code.button("Act")).to_have_attribute("aria-pressed", "true")
    code.button("Approve").click()
    code.finishes()
    assert project["plan.txt"] == "ok\n"


def test_each_of_three_lanes_has_one_review(code, project, model):
    lanes = [{"id": name, "model": name, "prompt": f"Write {name}."} for name in ("a", "b", "c")]
    lanes[2]["depends_on"] = ["a", "b"]
    for name in "abc":
        model.play(name, write(f"{name}1.txt", name), write(f"{name}2.txt", name))
    model.play("agent", call("use_subagents", lanes=lanes))
    code.send("Use three lanes.")
    for _ in lanes:
        expect(code.approval.locator(".subject .file")).to_have_count(2)
        name = code.approval.locator(".subject .file .clip").first.inner_text().strip()
        assert name not in project
        code.button("Approve").click()
        expect(code.approval.filter(has_text=name)).to_have_count(0)
    code.finishes()
    expect(code.chat.get_by_role("region", name="Lanes")).to_contain_text("Landed 3")
    assert [project[f"{name}2.txt"].strip() for name in "abc"] == ["a", "b", "c"]


def test_storage_is_broken_down(code):
    code.command("LUMI: Clear Cache & Optimize Storage")
    code.pick("Breakdown")
    expect(code.dialog).to_contain_text("of 1024.0 MB")
    code.confirm("OK")
