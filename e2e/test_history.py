import contextlib

from playwright.sync_api import expect

from lumi_actors.messages.events import Note, UserMessage
from lumi_actors.messages.jobs import ROOT
from lumi_actors.substrate.db.journal import Journal
from lumi_actors.testing.scripted_model import finish

REPLY = "Reply **{}**, with code:\n\n```python\ndef double(x):\n    return 2 * x\n```"


def long_task(project, messages):
    """Its messages go straight into the journal, which is quicker than a model."""
    project.model.play("agent", finish())
    task = project.run("A very long task.").result["task"]
    with contextlib.closing(Journal(next(project.data.rglob("dietcode.db")))) as journal:
        for number in range(messages // 2):
            asked = UserMessage(ROOT, f"Question {number}.")
            journal.append(task, [asked, Note(ROOT, REPLY.format(number))])


def test_a_long_task_is_found_opens_at_its_end_and_is_deleted(code, project):
    long_task(project, 2000)
    code.title_button("History")
    code.chat.get_by_label("Search").fill("long very")
    expect(code.chat.locator(".task")).to_have_count(1)
    code.button("Add to favourites").click()
    expect(code.button("Remove from favourites")).to_be_visible()
    code.chat.get_by_text("A very long task.").click()
    expect(code.log.get_by_text("Reply 999")).to_be_in_viewport()
    assert code.log.locator(".item").count() < 100

    code.log.press("Home")
    expect(code.log.get_by_text("A very long task.")).to_be_in_viewport()

    code.title_button("History")
    code.chat.get_by_label("Search").fill("long very")
    expect(code.chat.locator(".task")).to_have_count(1)
    code.button("Delete").click()
    code.confirm("Delete")
    expect(code.chat.get_by_text("No task matches.")).to_be_visible()
