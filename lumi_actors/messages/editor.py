"""Requests to the person's editor, which stands where the terminal would.

Paths are relative to the workspace.
"""

from msgspec import Struct

from lumi_actors.messages.terminal import ToTerminal


class Diagnostic(Struct, frozen=True):
    path: str
    line: int
    severity: str
    message: str


class ReadText(ToTerminal[str | None], frozen=True):
    """The text as the person sees it, saved or not. None if the editor cannot give it."""

    path: str


class WriteText(ToTerminal[None], frozen=True):
    path: str
    text: str
    expected: str | None


class ListUnsaved(ToTerminal[list[str]], frozen=True):
    pass


class Diagnose(ToTerminal[list[Diagnostic]], frozen=True):
    paths: tuple[str, ...]
    settle: bool  # wait for them to be worked out anew


class OpenTerminal(ToTerminal[str], frozen=True):
    words: tuple[str, ...]
    variables: dict[str, str]


class AwaitExit(ToTerminal[int], frozen=True):
    terminal: str


class ReadTerminal(ToTerminal[str], frozen=True):
    """All that it has printed, or the end of that."""

    terminal: str


class KillTerminal(ToTerminal[None], frozen=True):
    terminal: str


class ReleaseTerminal(ToTerminal[None], frozen=True):
    terminal: str
