"""A model's Markdown as styled lines. Nothing in it is hidden, and nothing is obeyed.

rich's own renderer drops HTML, hides the targets of links, and pads each line with spaces.
"""

from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from lumi_actors.cli.styles import text
from lumi_actors.messages.text import printable

_PARSER = MarkdownIt("commonmark", {"html": False})
_PARSER.enable(["table", "strikethrough"])
_PARSER.disable("reference")  # a definition of a link would not be shown
_EMPHASIS = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline"}
_LISTS = ("bullet_list", "ordered_list")
_LEAST_WIDTH = 20
_RULE_WIDTH = 40
_COLUMN_GAP = "  "


def rendered_markdown(source: str, console: Console) -> Text:
    """In a pipe it stays as it was written."""
    if not console.is_terminal:
        return text(source)
    blocks = SyntaxTreeNode(_PARSER.parse(source)).children
    return Text("\n").join(_Renderer(console).blocks(blocks, console.width))


class MarkdownStream:
    """Gives out each block once no later word can change it. `pending` is the rest."""

    def __init__(self) -> None:
        self.pending = ""

    def add(self, words: str) -> str:
        """Returns the source of the blocks that are now whole, with any blank line after them."""
        self.pending += words
        if "\n" not in words:
            return ""
        self.pending = self.pending.replace("\r\n", "\n")
        lines = self.pending.split("\n")
        start = _start_of_open_block(lines[:-1])
        self.pending = "\n".join(lines[start:])
        return "".join(f"{line}\n" for line in lines[:start])

    def end(self) -> str:
        rest = self.pending
        self.pending = ""
        return rest


def _start_of_open_block(lines: list[str]) -> int:
    source = "".join(f"{line}\n" for line in lines).replace("\r", " ")  # which would end a line
    blocks = SyntaxTreeNode(_PARSER.parse(source)).children
    if not blocks:
        return 0
    last = blocks[-1]
    if last.type in _LISTS and not _repeats_its_number(last):
        last = last.children[-1]
    return last.map[0] if last.map else 0


def _repeats_its_number(items: SyntaxTreeNode) -> bool:
    """A list of `1.`, `1.`, `1.` is left for the renderer to count."""
    numbers = [item.info for item in items.children if item.info]
    return len(numbers) > 1 and len(set(numbers)) == 1


def _markers(items: SyntaxTreeNode) -> list[str]:
    if _repeats_its_number(items):
        first = int(items.children[0].info)
        return [f"{first + position}. " for position in range(len(items.children))]
    return [f"{item.info}. " if item.info else "• " for item in items.children]


class _Renderer:
    def __init__(self, console: Console) -> None:
        self._console = console

    def blocks(
        self, nodes: Sequence[SyntaxTreeNode], width: int, is_spaced: bool = True
    ) -> Iterator[Text]:
        for position, node in enumerate(nodes):
            if position and is_spaced:
                yield Text()
            yield from self._block(node, max(width, _LEAST_WIDTH))

    def _block(self, node: SyntaxTreeNode, width: int) -> Iterator[Text]:
        match node.type:
            case "heading":
                heading = _inline(node)
                heading.stylize("bold underline" if node.tag in ("h1", "h2") else "bold")
                yield from self._wrapped(heading, width)
            case "fence" | "code_block":
                yield from _code(node.content, node.info.strip(), width)
            case "bullet_list" | "ordered_list":
                for item, marker in zip(node.children, _markers(node), strict=True):
                    yield from self._item(item, marker, width)
            case "blockquote":
                for line in self.blocks(node.children, width - 2):
                    yield Text.assemble(("│ ", "dim"), line)
            case "table":
                yield from self._table(node, width)
            case "hr":
                yield _rule("", width)
            case _:
                yield from self._wrapped(_inline(node), width)

    def _item(self, item: SyntaxTreeNode, marker: str, width: int) -> Iterator[Text]:
        lines = list(self.blocks(item.children, width - len(marker), is_spaced=False))
        first, *rest = lines or [Text()]
        yield Text.assemble(marker, first)
        for line in rest:
            yield Text.assemble(" " * len(marker), line) if line else line

    def _table(self, table: SyntaxTreeNode, width: int) -> Iterator[Text]:
        nodes = [row for part in table.children for row in part.children]
        rows = [[_inline(cell) for cell in row.children] for row in nodes]
        for cell in rows[0]:
            cell.stylize("bold")
        widths = [max(1, *(cell.cell_len for cell in column)) for column in zip(*rows, strict=True)]
        room = width - len(_COLUMN_GAP) * (len(widths) - 1)
        while sum(widths) > room and max(widths) > 4:
            widths[widths.index(max(widths))] -= 1
        yield from self._row(rows[0], widths)
        yield Text(_COLUMN_GAP.join("─" * each for each in widths), "dim")
        for row in rows[1:]:
            yield from self._row(row, widths)

    def _row(self, cells: list[Text], widths: list[int]) -> Iterator[Text]:
        columns = [self._wrapped(cell, width) for cell, width in zip(cells, widths, strict=True)]
        for number in range(max(map(len, columns))):
            parts = [lines[number] if number < len(lines) else Text() for lines in columns]
            for part, width in zip(parts, widths, strict=True):
                part.pad_right(width - part.cell_len)
            line = Text(_COLUMN_GAP).join(parts)
            line.rstrip()
            yield line

    def _wrapped(self, words: Text, width: int) -> list[Text]:
        lines = list(words.wrap(self._console, width, overflow="fold"))
        for line in lines:
            line.rstrip()
        return lines


def _inline(node: SyntaxTreeNode) -> Text:
    match node.type:
        case "text":
            return text(node.content)
        case "code_inline":
            return Text.assemble(text(node.content, "cyan"))
        case "softbreak" | "hardbreak":
            return Text("\n")
    words = Text.assemble(*map(_inline, node.children))
    if node.type == "strong" and node.markup == "__":  # far more often a name, such as __init__
        return Text.assemble("__", words, "__")
    words.stylize(_EMPHASIS.get(node.type, ""))
    if node.type in ("link", "image"):
        target = str(node.attrs.get("href") or node.attrs.get("src") or "")
        if target != words.plain:
            words.append(text(f" ({target})", "dim"))
    return words


def _code(code: str, label: str, width: int) -> Iterator[Text]:
    """Neither indented nor wrapped, so that it can be copied."""
    code = printable(code).removesuffix("\n")
    language = label.partition(" ")[0] or "text"
    highlighted = Syntax(code, language, theme="ansi_dark").highlight(code)
    yield _rule(label, width)
    yield from highlighted.split("\n", allow_blank=True)[: code.count("\n") + 1]
    yield _rule("", width)


def _rule(label: str, width: int) -> Text:
    start = f"── {label} " if label else ""
    return text(start.ljust(min(width, _RULE_WIDTH), "─"), "dim")
