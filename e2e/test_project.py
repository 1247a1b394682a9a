import shlex
import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect

from lumi_actors.testing.scripted_model import call, finish

ADDER = shlex.join([sys.executable, str(Path(__file__).with_name("adder.py"))])


def test_a_rule_is_switched_off_and_a_hook_trusted_until_it_changes(code, project, model):
    project[".dietcoderules/<i>tabs.md"] = "tabs-rule"
    project[".dietcoderules/hooks/TaskCancel"] = "not executable"
    project.hook("TaskStart", """echo '{"contextModification": "from-the-hook"}'""")
    code.title_button("Project")
    expect(code.chat.locator(".problem")).to_contain_text("TaskCancel is not executable")
    rule = code.switch(".dietcoderules/<i>tabs.md")
    rule.press("Space")
    expect(rule).not_to_be_checked()
    expect(code.chat.locator(".untrusted pre")).to_have_text(".dietcoderules/hooks/TaskStart")
    code.button("Read .dietcoderules/hooks/TaskStart").click()
    expect(code.editor("TaskStart")).to_contain_text("from-the-hook")
    code.button("Trust").click()
    expect(code.button("Revoke")).to_be_visible()

    model.play("agent", finish())
    code.button("Back to the chat").click()
    code.send("Follow the project.")
    code.finishes()
    sent = model.requests["agent"][0].raw
    assert "from-the-hook" in sent
    assert "tabs-rule" not in sent

    project.hook("TaskStart", "echo changed")
    code.title_button("Project")
    expect(code.button("Trust")).to_be_visible()
    shutil.rmtree(project.root / ".dietcoderules")
    code.button("Read the files again").click()
    expect(code.button("Trust")).to_have_count(0)


def test_an_mcp_server_is_added_tested_approved_and_removed(code, model):
    add = call("use_mcp_tool", server_name="adder", tool_name="add", arguments='{"a": 2, "b": 3}')
    code.title_button("Project")
    code.button("Add a server").click()
    code.chat.get_by_label("Name").fill("adder")
    code.chat.get_by_label("Command or URL").fill(ADDER)
    code.page.keyboard.press("Enter")
    code.button("Test").click()
    tool = code.chat.get_by_role("checkbox", name="add Adds <b>two</b> numbers")
    tool.click()
    expect(tool).to_be_checked()

    unlisted = call("use_mcp_tool", server_name="adder", tool_name="subtract")
    model.play("agent", add, unlisted)
    code.button("Back to the chat").click()
    code.send("Do the sums.")
    expect(code.approval).to_contain_text("Use an MCP server?adder/subtract")
    code.button("Reject").click()
    code.finishes()
    assert "It is 5." in model.told()[0]
    assert "declined" in model.told()[1]

    code.title_button("Project")
    code.switch("adder").click()
    expect(code.switch("adder")).not_to_be_checked()
    code.button("Remove").click()
    code.confirm("Remove")
    expect(code.switch("adder")).to_have_count(0)
