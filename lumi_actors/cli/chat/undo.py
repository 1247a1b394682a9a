"""`/undo`: taking back the person's last message, and what it changed."""

from functools import partial

from lumi_actors.cli.chat.choices import yes_or_no
from lumi_actors.cli.chat.conversation import ChatConversation
from lumi_actors.cli.diffs import rendered_diff
from lumi_actors.engine.history.checkpoints import latest_message_checkpoint
from lumi_actors.engine.undoing.restore import Restore, planned_restore
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import one_line, readable


async def undo_last_message(conversation: ChatConversation, rest: str) -> None:
    places = conversation.places
    session = conversation.session
    person = conversation.person
    if rest:
        raise BadUsage("/undo takes nothing more; `lumi-swarm restore` goes to any checkpoint")
    if not session.options.checkpoints:
        raise BadUsage("nothing can be undone, since checkpoints are off")
    target = latest_message_checkpoint(places, session.task.id) if session.has_begun else None
    if target is None:
        raise BadUsage("there is no message to undo")
    message = f'"{one_line(target.label, 40)}"'
    with planned_restore(places, str(target.id)) as planned:
        preview = partial(_preview, conversation, planned)
        if not person.can_answer:
            preview()
        elif not await person.choose(yes_or_no(f"Undo {message}?"), preview):
            conversation.say("Nothing was undone.")
            return
        safety = planned.carry_out(drops_message=True)
    session.reload()
    conversation.say(f"Undid {message}. To get it back: lumi-swarm restore {safety}")


def _preview(conversation: ChatConversation, planned: Restore) -> None:
    console = conversation.person.console
    if planned.paths and conversation.person.can_answer:
        console.print(rendered_diff(readable(planned.patch()), console))
    conversation.say("\n".join(planned.notes_on_files()))
