"""What a lane is doing, in plain words. No I/O happens here."""

import re

from lumi_actors.messages import events
from lumi_actors.messages.events import Question
from lumi_actors.messages.text import one_line

THINKING = "Thinking"
_STEP_CHARACTERS = 200
_DRAFTING = re.compile(r"preparing (\S*)")  # a call that the model is still writing
_DOING = {  # `{}` is the call's subject
    "read_file": "Reading {}",
    "list_files": "Listing {}",
    "list_code_definition_names": "Outlining {}",
    "search_files": "Searching for {}",
    "write_to_file": "Writing {}",
    "replace_in_file": "Editing {}",
    "apply_patch": "Patching {}",
    "move_files": "Moving {}",
    "rename_files": "Moving {}",
    "delete_file": "Deleting {}",
    "execute_command": "Running {}",
    "check_job": "Looking at a background job",
    "web_fetch": "Fetching {}",
    "web_search": "Searching the web for {}",
    "browser_action": "Using the browser",
    "list_mcp_tools": "Asking what MCP offers",
    "use_mcp_tool": "Using an MCP server",
    "access_mcp_resource": "Reading from an MCP server",
    "use_skill": "Using the skill {}",
    "roadmap": "Using the roadmap",
    "project_map": "Mapping the project",
    "inspect_structure": "Looking at the project's structure",
    "file_history": "Reading the history of {}",
    "search_memory": "Searching its notes",
    "save_note": "Saving a note",
    "lease_resource": "Reserving {}",
    "condense": "Condensing its conversation",
    "focus_chain": "Updating its checklist",
    "ask_followup_question": "Asking a question",
    "attempt_completion": "Finishing",
}


def step_after(event: events.LaneEvent) -> str | None:
    """None if the last step still stands, as a call does while the model reads its result."""
    match event:
        case events.ToolStarted():
            return _doing(event.tool, event.subject)
        case events.CompletionRefused():
            return _tidy(f"Sent back: {event.reason}")
        case events.QuestionWithdrawn():
            return _tidy(f"Its request was withdrawn: {event.reason}")
        case events.Answer():
            return "Reading your refusal" if event.choice == "no" else "Going on with your answer"
        case events.LaneUpdated():
            return THINKING
    return None


def passing_step(step: str) -> str:
    """Of a step that is shown, and not journalled."""
    drafting = _DRAFTING.fullmatch(step)
    return _doing(drafting[1], "") if drafting else _tidy(step)


def request_of(question: Question) -> str:
    if question.kind == "question":
        return _tidy(f"Asks: {question.subject}")
    if question.kind == "edit":
        return "Waits for your review"
    return _tidy(f"Wants to {question.wish}: {question.subject}")


def _doing(tool: str, subject: str) -> str:
    return _tidy(_DOING.get(tool, "Using a tool").format(subject or "…"))


def _tidy(step: str) -> str:
    line = one_line(step, _STEP_CHARACTERS)
    return line[:1].upper() + line[1:]
