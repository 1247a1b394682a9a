"""Advice for wherever the person is: options at a terminal, and settings and buttons in VS Code.

Every process serves one front end, so it is told once. Do not call these at import time.
"""

import re
from typing import NamedTuple

_is_for_editor = False


def word_for_editor(is_for_editor: bool) -> None:
    global _is_for_editor
    _is_for_editor = is_for_editor


def worded(*, terminal: str, editor: str) -> str:
    return editor if _is_for_editor else terminal


def option(flag: str) -> str:
    """Such as `--max-turns`, if VS Code has a setting of the same name."""
    first, *others = flag.removeprefix("--").split("-")
    name = first + "".join(word.title() for word in others)
    return worded(terminal=flag, editor=f"the setting lumi.{name}")


class Advice(NamedTuple):
    """Words that the journal keeps, so that an editor may come to show what a terminal was told.

    `{}` stands for words that vary. Only a terminal's may have it.
    """

    terminal: str
    editor: str

    def given(self, *words: object) -> str:
        return worded(terminal=self.terminal.format(*words), editor=self.editor)

    def reworded(self, text: str) -> str:
        pattern = r"[^`\n]{1,300}?".join(map(re.escape, self.terminal.split("{}")))
        return re.sub(pattern, self.editor, text)


def _raising(flag: str, setting: str) -> Advice:
    return Advice(
        terminal=f"resume with a larger {flag}", editor=f"raise the setting {setting} and resume"
    )


MORE_TOKENS = _raising("--max-tokens", "lumi.maxTokens")
MORE_MONEY = _raising("--max-cost", "lumi.maxCost")
MORE_TURNS = _raising("--max-turns", "lumi.maxTurns")
MORE_TIME = _raising("--timeout", "lumi.timeout")
COST_LIMIT = Advice(terminal="--max-cost leaves out", editor="The limit on cost leaves out")
NO_PRICE = Advice(
    terminal="what a reply cost; give --price",
    editor="what a reply cost; clear the setting lumi.maxCost, and use lumi.maxTokens",
)
TRUST = Advice(
    terminal="Review with `lumi-swarm trust`, or give --trust.",
    editor="Review and trust that on the Project page.",
)
TRUST_ANEW = Advice(terminal="until `lumi-swarm trust`", editor="until you trust it anew")
UNCONFINE = Advice(
    terminal="`lumi-swarm doctor` says how to get one, and `--sandbox off`",
    editor="Setting lumi.sandbox to off",
)
BUILD_FIRST = Advice(
    terminal="in the check, or with --setup", editor="in the check, or with the setting lumi.setup"
)
LARGER_WINDOW = Advice(
    terminal="a larger model or --context-window",
    editor="a larger model or the setting lumi.contextWindow",
)
SWITCH_BACK = Advice(
    terminal="Switch back and resume, or continue on {} with `lumi-swarm resume --here`.",
    editor="Switch back and resume, or start a new task here.",
)
REPEATING = Advice(
    terminal="the same call of {} keeps failing.",
    editor="the model keeps repeating a step that fails.",
)
SIGN_IN = Advice(
    terminal="run `lumi-swarm auth login {}`", editor="use Sign in under Set Up Models"
)
ENTER_KEY = Advice(terminal="run `lumi-swarm auth set {}`", editor="enter it under Set Up Models")
_JOURNALLED = (
    MORE_TOKENS,
    MORE_MONEY,
    MORE_TURNS,
    MORE_TIME,
    COST_LIMIT,
    NO_PRICE,
    TRUST,
    TRUST_ANEW,
    UNCONFINE,
    BUILD_FIRST,
    LARGER_WINDOW,
    SWITCH_BACK,
    REPEATING,
    SIGN_IN,
    ENTER_KEY,
)


def reworded(text: str) -> str:
    """For a notice or a failure from the journal, of a run that may have been at a terminal."""
    if _is_for_editor:
        for advice in _JOURNALLED:
            text = advice.reworded(text)
    return text


def how_to_trust() -> str:
    return worded(terminal="with `lumi-swarm trust`", editor="on the Project page")


def how_to_set(name: str, value: str) -> str:
    """A setting that only LUMI's own file has."""
    return worded(
        terminal=f"run `lumi-swarm config set {name} {value}`",
        editor=f"set {name} in LUMI's settings file",
    )


def how_to_bring_back(lane: str) -> str:
    """Ends a sentence that names another way first."""
    return worded(
        terminal=f"with `lumi-swarm apply --lane {lane}`, and resume;"
        " or go on without it with `lumi-swarm resume --here`.",
        editor=f"by sending /apply {lane}, and resume.",
    )
