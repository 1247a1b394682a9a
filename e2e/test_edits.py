from playwright.sync_api import expect

from lumi_actors.testing.scripted_model import edit, finish, read, shell, write

from harness import until


def test_an_edit_is_shown_rejected_amended_and_undone(code, project, model):
    project["greet.txt"] = "hello\n"
    changes = [edit("greet.txt", "hello", word) for word in ("howdy", "welcome")]
    model.play("agent", read("greet.txt"), *changes)
    code.send("Change the greeting.")
    expect(code.proposal).to_contain_text("howdy")
    code.approval.get_by_label("Feedback").fill("Too casual.")
    code.button("Reject").click()

    expect(code.proposal).to_contain_text("welcome")
    assert "Too casual." in model.told()[1]
    assert project["greet.txt"] == "hello\n"
    code.append(code.proposal, "friend")
    code.button("Approve").click()
    code.finishes()
    assert project["greet.txt"].split() == ["welcome", "friend"]
    expect(code.proposal).to_have_count(0)

    code.press(code.editor("greet.txt"), "Control+z")
    expect(code.editor("greet.txt")).to_contain_text("hello")
    code.page.keyboard.press("Control+s")
    until(lambda: project["greet.txt"] == "hello\n")


def test_unsaved_text_is_read_and_kept(code, project, model):
    code.open("notes.txt")
    code.append(code.editor("notes.txt"), "typed")
    expect(code.page.locator(".tab.dirty")).to_contain_text("notes.txt")
    model.play("agent", read("notes.txt"), edit("notes.txt", "saved", "edited"))
    code.send("Edit my notes.")
    code.button("Approve").click()
    code.finishes()
    assert "typed" in model.told()[0]
    assert project["notes.txt"] == "edited\ntyped"


def test_typing_in_a_linked_file_goes_on_while_a_proposal_opens(code, project, model):
    project["real.txt"] = "saved\n"
    (project.root / "link.txt").symlink_to("real.txt")
    pause = model.paused("agent", then=[read("real.txt"), write("aside.txt", "aside\n")])
    code.send("Work while I type.")
    pause.reached()
    code.open(str(project.root / "link.txt"))
    code.append(code.editor("link.txt"), "typed")
    pause.release()
    while not code.proposal.count():
        code.page.keyboard.press("Home")
        code.page.keyboard.press("End", delay=100)
    code.page.keyboard.type("-on")
    expect(code.editor("link.txt")).to_contain_text("typed-on")
    code.page.keyboard.press("Control+s")
    code.button("Reject").click()
    code.finishes()
    assert "typed" in model.told()[0]


def test_a_checkpoint_is_compared_restored_and_the_restore_undone(code, project, model):
    model.play("agent", write("step.txt", "first\n"), write("step.txt", "second\n"))
    code.send("Take two steps.")
    code.button("Always allow edits").click()
    code.finishes()
    mark = code.log.locator(".checkpoint").first
    mark.get_by_label("Compare with the files now").click()
    expect(code.page.locator(".editor.original")).to_contain_text("first")
    expect(code.page.locator(".editor.modified")).to_contain_text("second")

    mark.get_by_label("Restore").click()
    code.pick("Files and conversation")
    expect(code.dialog).to_contain_text("step.txt")
    code.confirm("Restore")
    expect(code.log.locator(".checkpoint")).to_have_count(1)
    assert project["step.txt"] == "first\n"

    code.command("Notifications: Show Notifications")  # since a toast goes away by itself
    code.page.locator(".notifications-center").get_by_role("button", name="Undo").click()
    expect(code.dialog).to_contain_text("step.txt")
    code.confirm("Undo")
    code.finishes()
    assert project["step.txt"] == "second\n"


def test_a_save_during_a_command_outlasts_a_restore(code, project, model):
    waiting = project.scratch / "waiting"
    go = project.scratch / "go"
    # The command holds the file open, so only the editor can say whose change it is.
    hold = f"exec 3>> notes.txt; touch made '{waiting}'; until test -e '{go}'; do sleep 0.05; done"
    model.play("agent", shell(hold))
    code.send("Build.")
    code.button("Approve").click()
    until(waiting.exists)
    code.open("notes.txt")
    code.append(code.editor("notes.txt"), "typed")
    code.press(code.editor("notes.txt"), "Control+s")
    until(lambda: "typed" in project["notes.txt"])
    go.touch()
    code.finishes()
    assert project.restore(project.checkpoints()[0], "--only", "files").code == 0
    assert "made" not in project
    assert "typed" in project["notes.txt"]


def test_an_earlier_message_is_edited_and_sent_again(code, project, model):
    model.play("agent", write("cat.txt", "meow\n"))
    code.paste_an_image()
    code.send("Add a cat.")
    code.button("Approve").click()
    code.finishes()
    model.play("agent", finish("No dog is needed."))
    code.button("Edit and resend").click()
    expect(code.chat.get_by_label("Edited message")).to_have_value("Add a cat.")
    code.chat.get_by_label("Edited message").fill("Add a dog.")
    code.button("Resend").click()
    code.pick("Restore the files too")
    code.confirm("Resend")
    code.finishes("No dog is needed.")
    assert "cat.txt" not in project
    assert "Add a cat." not in model.requests["agent"][-1].raw
    assert model.requests["agent"][-1].raw.count("data:image/png;base64") == 1
