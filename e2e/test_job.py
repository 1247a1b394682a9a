import shutil

import pytest
from playwright.sync_api import expect

from lumi_actors.testing.scripted_model import call, finish, write

from harness import until


@pytest.fixture
def repository(project):
    """For one test, since the others share the project."""
    project.commit_as_someone()
    yield
    shutil.rmtree(project.root / ".git")


@pytest.mark.usefixtures("repository")
def test_a_job_is_reviewed_put_on_a_branch_and_a_lane_undone(code, project, model):
    names = ("kept", "undone")
    lanes = [{"id": name, "model": name, "prompt": f"Be {name}."} for name in names]
    model.play("agent", call("use_subagents", lanes=lanes))
    for name in names:
        model.play(name, write(f"{name}.txt", f"by {name}\n"))
    code.send("Use two lanes.")
    code.chat.get_by_label("Select all merges").check()
    code.button("Approve 2 selected").click()
    code.finishes()

    code.command("LUMI: Review All Changes of the Task")
    expect(code.page.locator(".multiDiffEditor")).to_contain_text("by undone")
    code.command("View: Close All Editors")
    code.button("Open the board").click()
    code.board.get_by_role("button", name="Review all changes").click()
    expect(code.page.locator(".multiDiffEditor")).to_contain_text("by undone")

    code.button("Open the board").click()
    code.board.get_by_role("button", name="Put on a branch").click()
    expect(code.page.locator(".quick-input-message")).to_contain_text("One commit for each lane")
    code.page.keyboard.type("job\n")
    expect(code.dialog).to_contain_text("Be kept (lane kept)")
    code.confirm("Commit")
    until(lambda: project.git("branch", "--list", "job"))

    code.button("Open the board").click()
    code.board.locator("#lane-undone").click()
    code.board.get_by_role("button", name="Undo", exact=True).click()
    expect(code.page.locator(".editor.original")).to_contain_text("by undone")
    code.pick("Undo lane undone")
    until(lambda: "undone.txt" not in project)
    assert "kept.txt" in project

    model.play("agent", write("newer.txt", "newer\n"), finish("Newer."))
    code.send("Do more.")
    code.button("Approve").click()
    code.finishes("Newer.")
    code.command("Notifications: Show Notifications")
    code.page.get_by_role("button", name="Bring It Back").click()
    expect(code.dialog).to_contain_text("newer.txt")
    assert "newer.txt" in project
    code.confirm("Bring It Back")
    until(lambda: "undone.txt" in project)
    code.command("Notifications: Clear All Notifications")
    code.command("View: Close All Editors")


def test_an_old_undo_of_a_restore_shows_the_newer_work_first(code, project, model):
    model.play("agent", write("early.txt", "early\n"))
    code.send("Write one.")
    code.button("Approve").click()
    code.finishes()
    code.log.get_by_role("button", name="Restore").first.click()
    code.pick("Files only")
    code.confirm("Restore")
    expect(code.page.locator(".notifications-toasts")).to_contain_text("Restored.")
    code.wait_for("completed")  # nothing can be sent while the task opens again
    assert "early.txt" not in project
    model.play("agent", write("late.txt", "late\n"), finish("Late."))
    code.send("Write another.")
    code.button("Approve").click()
    code.finishes("Late.")

    code.command("Notifications: Show Notifications")
    code.page.locator(".notifications-center").get_by_role("button", name="Undo").click()
    expect(code.dialog).to_contain_text("late.txt")
    code.confirm("Cancel")
    assert "late.txt" in project
