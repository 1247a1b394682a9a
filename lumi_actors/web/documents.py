"""The lines of a PDF, DOCX or XLSX file. Each reader imports its own library, which is slow."""

import zipfile
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any

from lumi_actors.messages.errors import Refused

MAX_UNPACKED_BYTES = 200_000_000

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how Office stores what it encrypts, and its old formats


def _pdf(data: bytes) -> Iterator[str]:
    from pypdf import PdfReader

    reader = PdfReader(BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Refused("It is encrypted. Ask the user for a copy with no password.")
    has_text = False
    for number, page in enumerate(reader.pages, 1):
        text = page.extract_text().strip()
        has_text |= bool(text)
        yield f"[Page {number}]\n{text}" if text else f"[Page {number} has no text.]"
    if not has_text:
        raise Refused("It has no text, and may be a scan. Only an OCR program can read that.")


def _docx(data: bytes) -> Iterator[str]:
    import docx

    document = docx.Document(_archive(data))
    # Once, since asking each paragraph for its style would take most of the time.
    markers = {style.style_id: _marker(style.name or "") for style in document.styles}
    yield "\n".join(_blocks(document, markers)).strip() or "[It has no text.]"


def _blocks(container: Any, markers: dict[str, str]) -> Iterator[str]:
    """Of a document or of a table's cell."""
    from docx.table import Table

    for block in container.iter_inner_content():
        if isinstance(block, Table):
            for row in block.rows:
                distinct = dict.fromkeys(row.cells)  # a merged one comes once for each column
                cells = (" ".join(_blocks(cell, markers)) for cell in distinct)
                yield f"| {' | '.join(cells)} |".replace("\n", " ")
            yield ""
        else:
            yield markers.get(block.paragraph_format.element.style, "") + block.text


def _marker(style: str) -> str:
    kind, _, level = style.partition(" ")
    if kind == "Heading" and level.isdecimal():
        return "#" * min(int(level), 6) + " "
    return {"Title": "# ", "List": "- "}.get(kind, "")


def _xlsx(data: bytes) -> Iterator[str]:
    from openpyxl import load_workbook

    # One reading gives the stored values, and the other the formulas.
    books = [load_workbook(_archive(data), read_only=True, data_only=way) for way in (True, False)]
    for values, formulas in zip(*(book.worksheets for book in books), strict=True):
        yield f"[Sheet {values.title}: each row's number, then its cells from A, between tabs]"
        for sheet in (values, formulas):
            sheet.reset_dimensions()  # the stated size is often wrong, either way
        for number, rows in enumerate(zip(values.values, formulas.values, strict=True), 1):
            line = "\t".join(map(_cell, *rows)).rstrip("\t")
            if line:
                yield f"{number}\t{line}"


def _cell(value: object, formula: object) -> str:
    shown = getattr(formula, "text", formula) if value is None else value  # an array's is wrapped
    return "" if shown is None else " ".join(str(shown).split())


def _archive(data: bytes) -> BytesIO:
    """zipfile unpacks no more than the size that an entry states."""
    if data.startswith(_COMPOUND_FILE):
        raise Refused("It is encrypted, or in an old Office format. Ask the user for a plain copy.")
    with zipfile.ZipFile(BytesIO(data)) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise Refused(f"It unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}.")
    return BytesIO(data)


READERS: dict[str, Callable[[bytes], Iterator[str]]] = {"pdf": _pdf, "docx": _docx, "xlsx": _xlsx}
