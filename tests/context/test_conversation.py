import re

from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.context.conversation import LaneConversation
from lumi_actors.context.markers import escaped
from lumi_actors.messages.conversation import Call, Message, Reply, Usage
from lumi_actors.messages.events import ModelReplied, ToolFinished, UserMessage

RESULTS = [ToolFinished("lane", name, "read", True, name) for name in "abc"]


@given(st.permutations([*RESULTS, UserMessage("lane", "meanwhile")]))
def test_results_follow_their_calls_whatever_order_they_came_in(later):
    asked = Message("assistant", "calls", tuple(Call(name, "tool", "{}") for name in "abc"))
    journal = [UserMessage("lane", "go"), ModelReplied("lane", "", Reply(asked, Usage())), *later]
    conversation = LaneConversation("task")
    for seq, event in enumerate(journal):
        conversation.add(seq, event)
    assert [m.text for m in conversation.messages()] == ["go", "calls", "a", "b", "c", "meanwhile"]


PIECES = ["<", "/", " ", "System_Context_Projection", "context_projection_POLICY", ">", "x"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_tag_of_ours_survives_escaping_and_nothing_else_changes(text):
    assert not re.search(r"(?i)< */? *(system_context|context_projection)", escaped(text))
    assert escaped(text).replace("&lt;", "<") == text
