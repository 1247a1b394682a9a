"""How each provider is told to think: a level or a budget becomes fields of its request."""

from typing import Any

from lumi_actors.messages.options import Effort, Thinking

Fields = dict[str, Any]
_BUDGETS: dict[Effort, int] = {"off": 0, "low": 2048, "medium": 8192, "high": 24_576}


def tokens(thinking: Thinking) -> int:
    return thinking if isinstance(thinking, int) else _BUDGETS[thinking]


def effort(thinking: Thinking, off: str = "none") -> str:
    """A budget becomes the lowest level that covers it."""
    covering = (level for level, budget in _BUDGETS.items() if budget >= tokens(thinking))
    return off if thinking == "off" else next(covering, "high")


def chat(thinking: Thinking, model: str) -> Fields:
    return {"reasoning_effort": effort(thinking)}


def responses(thinking: Thinking, model: str) -> Fields:
    return {"reasoning": {"effort": effort(thinking), "summary": "auto"}}


def openai(thinking: Thinking, model: str) -> Fields:
    """Its newest models cannot stop thinking."""
    return {"reasoning": {"effort": effort(thinking, off="low"), "summary": "auto"}}


def xai(thinking: Thinking, model: str) -> Fields:
    return {"reasoning": {"effort": effort(thinking, off="low")}}


def openrouter(thinking: Thinking, model: str) -> Fields:
    if model.startswith("anthropic/") and thinking != "off":
        return {"reasoning": {"max_tokens": tokens(thinking)}}
    return {"reasoning": {"effort": effort(thinking)}}


def cerebras(thinking: Thinking, model: str) -> Fields:
    return {"reasoning_effort": effort(thinking, "low" if model.startswith("gpt-oss") else "none")}


def qwen(thinking: Thinking, model: str) -> Fields:
    if thinking == "off":
        return {"enable_thinking": False}
    return {"enable_thinking": True, "thinking_budget": tokens(thinking)}


def zai(thinking: Thinking, model: str) -> Fields:
    if model.startswith("glm-5.3"):  # it always thinks, and has no middle level
        level = "low" if effort(thinking, off="low") == "low" else "high"
        return {"thinking": {"type": "enabled"}, "reasoning_effort": level}
    if thinking == "off":
        return {"thinking": {"type": "disabled"}}
    return {"thinking": {"type": "enabled"}, "reasoning_effort": effort(thinking)}


def llama_cpp(thinking: Thinking, model: str) -> Fields:
    return {"chat_template_kwargs": {"enable_thinking": thinking != "off"}}
