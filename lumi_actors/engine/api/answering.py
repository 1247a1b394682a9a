"""A program's callback as the person who answers."""

import inspect
from collections.abc import Awaitable, Callable

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.events import Answer, Question
from lumi_actors.messages.text import plain

Decision = bool | str | None
OnQuestion = Callable[[Question], Decision | Awaitable[Decision]]


async def answer_by(on_question: OnQuestion, question: Question) -> Answer | None:
    decision = on_question(question)
    if inspect.isawaitable(decision):
        decision = await decision
    if decision is None:
        return None
    if isinstance(decision, bool):
        decision = "yes" if decision else "no"
    if not isinstance(decision, str):
        raise BadUsage(f"on_question must return a bool, a str or None, not {decision!r}")
    if question.kind == "question":
        return Answer(question.lane, question.key, "yes", plain(decision))
    match decision.strip().lower():
        case "always" if question.covered:
            return Answer(question.lane, question.key, "always")
        case "yes" | "always":
            return Answer(question.lane, question.key, "yes")
        case "no":
            return Answer(question.lane, question.key, "no")
    return Answer(question.lane, question.key, "no", plain(decision))
