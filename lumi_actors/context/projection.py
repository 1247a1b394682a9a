"""A lane's conversation, as a function of its journal."""

from lumi_actors.messages import events
from lumi_actors.messages.conversation import Message


class Projection:
    """Keeps each call beside its result, in the order of the calls, whatever came between."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._results: dict[str, Message | None] = {}
        self._held: list[Message] = []

    def add(self, event: events.Event) -> None:
        match event:
            case events.UserMessage(text=text) | events.Reminder(text=text):
                self._held.append(Message("user", text))
            case events.ModelReplied(reply=reply):
                # Providers reject an assistant message that holds nothing.
                if reply.message.text.strip() or reply.message.calls:
                    self.messages.append(reply.message)
                self._results = {call.id: None for call in reply.message.calls}
            case events.ToolFinished(call=call, text=text):
                self._results[call] = Message("tool", text, answers=call)
            case events.LaneRetried(fresh=True):
                self.messages, self._results, self._held = [], {}, []
        if all(self._results.values()):
            self.messages += [*filter(None, self._results.values()), *self._held]
            self._results, self._held = {}, []
