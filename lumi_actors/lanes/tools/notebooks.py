"""A Jupyter notebook as text: its cells, with what they printed. No I/O happens here."""

import json
import re
from typing import Any

import msgspec
from msgspec import Struct

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.text import clip, plain, readable, without_colours

MAX_OUTPUT_CHARACTERS = 10_000

_HEADING = "[A notebook, rendered. To edit it, first read its JSON with raw=true.]"
_INLINE_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{100,}")

_Text = str | list[str]


class _Output(Struct):
    text: _Text = ""
    data: dict[str, Any] = {}  # by media type
    ename: str = ""
    evalue: str = ""
    traceback: list[str] = []


class _Cell(Struct):
    cell_type: str
    source: _Text = ""
    outputs: list[_Output] = []


class _Notebook(Struct):
    cells: list[_Cell]


def notebook_text(data: bytes) -> str:
    try:
        # Python writes NaN into notebooks, and only its own parser reads that.
        cells = msgspec.convert(json.loads(readable(data)), _Notebook).cells
        parts = [_cell(number, cell) for number, cell in enumerate(cells, 1)]
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise Refused(f"It is no notebook of format 4 ({error}). Try raw=true.") from None
    return plain(_INLINE_DATA.sub("…", "\n\n".join([_HEADING, *parts]))) + "\n"


def _cell(number: int, cell: _Cell) -> str:
    outputs = (without_colours(_output(output)).rstrip() for output in cell.outputs)
    shown = [f"[Output]\n{clip(output, MAX_OUTPUT_CHARACTERS)}" for output in outputs]
    return "\n".join([f"[Cell {number}, {cell.cell_type}]", "".join(cell.source).rstrip(), *shown])


def _output(output: _Output) -> str:
    if output.ename:
        return "\n".join(output.traceback) or f"{output.ename}: {output.evalue}"
    if not output.data:
        return "".join(output.text)
    best = "text/markdown" if "text/markdown" in output.data else "text/plain"
    text = "".join(msgspec.convert(output.data.get(best, ""), _Text))
    others = [kind for kind in output.data if kind not in (best, "text/plain")]
    return f"{text}\n[Not shown: {', '.join(others)}]".lstrip("\n") if others else text
