"""Whether a reply with no tool call is an answer, and what to tell the model if it is not."""

import re

from lumi_actors.lanes.tools.catalog import TOOLS
from lumi_actors.messages.conversation import Reply

_NAMES = "|".join(TOOLS)
_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)
_QUOTED = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_TAG = re.compile(
    rf"<[^\s<>]{{0,12}}(tool.?calls?|function_calls?|function=|invoke )|<({_NAMES})[\s/>]"
    r"|\[TOOL_CALLS\]"
)
_JSON = re.compile(rf'"(name|tool)"\s*:\s*"({_NAMES})"')


def why_no_answer(reply: Reply) -> str | None:
    text = _THINKING.sub("", reply.message.text).strip()
    if reply.cut_short:
        return "Your reply hit its length limit. Call a tool, or give your whole answer, briefly."
    if not text:
        return "Your reply was empty. Call a tool, or attempt_completion if the work is done."
    # Markup that an answer quotes is no call, unless the quotation is all that there is.
    if _TAG.search(_QUOTED.sub("", text).strip() or text) or _JSON.search(text):
        return (
            "Your reply held a tool call written as text, which does nothing. Make the call through"
            " the function-calling interface, or give your answer with attempt_completion."
        )
    return None
