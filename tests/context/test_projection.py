from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.context.projection import Projection
from lumi_actors.messages.conversation import Call, Message, Reply, Usage
from lumi_actors.messages.events import ModelReplied, ToolFinished, UserMessage

RESULTS = [ToolFinished("lane", name, "read", True, name) for name in "abc"]


@given(st.permutations([*RESULTS, UserMessage("lane", "meanwhile")]))
def test_results_follow_their_calls_whatever_order_they_came_in(later):
    asked = Message("assistant", "calls", tuple(Call(name, "tool", "{}") for name in "abc"))
    projection = Projection()
    for event in [
        UserMessage("lane", "go"),
        ModelReplied("lane", "", Reply(asked, Usage())),
        *later,
    ]:
        projection.add(event)
    assert [m.text for m in projection.messages] == ["go", "calls", "a", "b", "c", "meanwhile"]
