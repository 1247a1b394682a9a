"""Advice for wherever the person is: options at a terminal, and settings and buttons in VS Code.

Every process serves one front end, so it is told once. Do not call these at import time.
"""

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
