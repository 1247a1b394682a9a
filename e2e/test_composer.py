from playwright.sync_api import expect

from lumi_actors.testing.scripted_model import call, finish


def test_commands_and_mentions_are_completed_by_keyboard(code, project, model):
    project[".dietcodeworkflows/ship.md"] = "ship-steps"
    project[".dietcodeworkflows/shop.md"] = "shop-steps"
    keyboard = code.page.keyboard
    pause = model.paused("agent")
    code.message.clear()
    keyboard.type("/sh")
    expect(code.suggestions).to_contain_text(["/ship.md", "/shop.md"])
    keyboard.press("ArrowDown")
    expect(code.suggestions.last).to_have_attribute("aria-selected", "true")
    keyboard.press("Enter")
    keyboard.type("with @note")
    expect(code.suggestions).to_have_text(["@notes.txt"])
    keyboard.press("Tab")
    expect(code.message).to_have_value("/shop.md with @notes.txt ")
    keyboard.press("Enter")

    pause.reached()
    keyboard.type("@")
    expect(code.suggestions.first).to_be_visible()
    keyboard.press("Escape")
    expect(code.suggestions).to_have_count(0)
    pause.release()
    code.finishes()
    code.message.clear()
    assert "shop-steps" in model.first()[1]
    assert 'from="@notes.txt"' in model.first()[1]


def test_the_model_hears_of_the_terminal_the_problems_and_the_open_files(code, project, model):
    project[".dietcoderules/styles.md"] = "---\npaths: ['*.css']\n---\nstyle-rule\n"
    project["broken.css"] = "a { color: }\n"
    code.open(str(project.root / "broken.css"))
    expect(code.page.locator(".squiggly-error")).to_be_visible()
    code.command("Terminal: Create New Terminal")
    expect(code.page.locator(".terminal-command-decoration")).to_be_visible()
    # VS Code loses the output of a command that ends at once.
    code.page.keyboard.type("sleep 0.2; printf '\\033[31m%s\\n' $((4000 + 321))\n")
    expect(code.page.locator(".codicon-terminal-decoration-success")).to_be_visible()
    model.play("agent", finish())
    code.send("See @terminal and @problems.")
    code.finishes()
    said = model.first()[1]
    assert "321))\n4321\n" in said
    assert "broken.css:1" in said
    assert "style-rule" in model.requests["agent"][0].raw
    code.command("Terminal: Kill the Active Terminal Instance")


def test_the_switches_show_the_settings_file_and_win_over_it(code, project):
    """It comes before any other test that uses a switch, since that sets VS Code's setting."""
    file = project.data / "settings.toml"
    before = file.read_text()
    file.write_text(f'approve = ["web"]\nmaster_of_design = true\n{before}')
    code.new_task()
    design = code.switch("Master of Design")
    web = code.button("Auto-approve the web")
    expect(design).to_be_checked()
    expect(web).to_have_attribute("aria-pressed", "true")
    web.click()
    expect(web).to_have_attribute("aria-pressed", "false")
    design.press("Space")
    expect(design).not_to_be_checked()
    file.write_text(before)


def test_a_hand_off_starts_a_task_which_follows_the_design_switch(code, model):
    model.play("agent", call("new_task", context="Paint the shed."))
    code.send("Hand it on. /newtask")
    code.wait_for("completed")
    assert "WCAG" not in model.requests["agent"][0].raw
    design = code.switch("Master of Design")
    design.press("Enter")
    expect(design).to_be_checked()
    model.requests.clear()
    model.play("agent", finish("Painted."))
    code.button("Start a new task from this").click()
    code.finishes("Painted.")
    sent = model.requests["agent"][0].raw
    assert "Paint the shed." in sent
    assert "WCAG" in sent
    assert "Hand it on." not in sent
    design.click()
    expect(design).not_to_be_checked()
