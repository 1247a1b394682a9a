"""How the live prompt is laid out: rows above, the line being typed, and a status line below."""

from collections.abc import Callable

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import has_completions, is_searching
from prompt_toolkit.formatted_text import AnyFormattedText, StyleAndTextTuples
from prompt_toolkit.layout import (
    AnyContainer,
    ConditionalContainer,
    HSplit,
    Layout,
    VerticalAlign,
    Window,
)
from prompt_toolkit.layout.controls import BufferControl, FormattedTextControl
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

_MENU_ROWS = 8
# The terminal's own colours, so that it suits a light theme and a dark one.
STYLE = Style.from_dict(
    {
        "label": "bold ansicyan",
        "completion-menu": "bg:default fg:default",
        "completion-menu.completion.current": "bg:default fg:ansicyan reverse",
        "completion-menu.meta.completion": "bg:default fg:ansibrightblack",
        "completion-menu.meta.completion.current": "bg:default fg:default",
    }
)


def prompt_layout(
    buffer: Buffer,
    label: Callable[[], str],
    above: Callable[[], AnyFormattedText],
    below: Callable[[], AnyFormattedText],
) -> Layout:
    def prefix(line_number: int, wrap_count: int) -> StyleAndTextTuples:
        first = f"{label()}> "
        return [("class:label", " " * len(first) if line_number or wrap_count else first)]

    search = SearchToolbar()
    line = Window(
        BufferControl(buffer, search_buffer_control=search.control, preview_search=True),
        get_line_prefix=prefix,
        wrap_lines=True,
        dont_extend_height=True,
    )
    status = Window(FormattedTextControl(below), height=1)
    rows: list[AnyContainer] = [
        Window(FormattedTextControl(above), wrap_lines=True, dont_extend_height=True),
        line,
        search,
        CompletionsMenu(max_height=_MENU_ROWS),
        ConditionalContainer(status, filter=~has_completions & ~is_searching),
    ]
    return Layout(HSplit(rows, align=VerticalAlign.TOP), focused_element=line)
