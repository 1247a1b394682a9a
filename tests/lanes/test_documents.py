import json
import zipfile
from io import BytesIO

import docx
import openpyxl
import pypdf
import pytest
from host_bridge.test_web_site import pdf

from lumi_actors.messages.errors import Refused
from lumi_actors.testing.scripted_model import call, edit, read, write
from lumi_actors.web import conversion
from lumi_actors.web.converter import text_of

OUTPUTS = [
    {"output_type": "stream", "text": ["1\n", "2\n"]},
    {"output_type": "display_data", "data": {"image/png": "QUJD" * 99, "text/plain": "<Figure>"}},
    {"output_type": "error", "ename": "Oops", "traceback": ["\x1b[31mOops\x1b[0m: no"]},
]
CELLS = [
    {"cell_type": "markdown", "source": f"# Plot ![](data:image/png;base64,{'QUJD' * 99})"},
    {"cell_type": "code", "source": ["x = 1\n", "plot(x)"], "outputs": OUTPUTS},
]


def saved(save):
    buffer = BytesIO()
    save(buffer)
    return buffer.getvalue()


def encrypted(password):
    writer = pypdf.PdfWriter(clone_from=BytesIO(pdf("Locked")))
    writer.encrypt(password, "owner", algorithm="AES-128")
    return saved(writer.write)


def test_pdf_docx_and_xlsx(project):
    letter = docx.Document()
    letter.add_heading("Café", 2)
    for cell, text in zip(letter.add_table(1, 2).rows[0].cells, ("a\nb", "c"), strict=True):
        cell.text = text
    letter.add_paragraph("After", "List Bullet")
    book = openpyxl.Workbook()
    book.active.append(["Tea", None, 0, "=C1*2"])
    book.create_sheet("Far")["B900"] = "end"
    project["a.PDF"] = pdf("One", "", "Three")
    project["b.docx"] = saved(letter.save)
    project["c.Xlsx"] = saved(book.save)
    project["torn.pdf"] = pdf("One")[:90]
    told = project.play(
        *map(read, ["a.PDF", "b.docx", "c.Xlsx", "torn.pdf"]),
        call("read_file", path="a.PDF", start_line=4),
        options=(),
    )
    assert told[0] == "[Page 1]\nOne\n[Page 2 has no text.]\n[Page 3]\nThree\n"
    assert told[1] == "## Café\n| a b | c |\n\n- After\n"
    assert "\n1\tTea\t\t0\t=C1*2\n[Sheet Far" in told[2]
    assert told[2].endswith("\n900\t\tend\n")
    assert "torn.pdf cannot be read. It is damaged" in told[3]
    assert told[4] == "[Lines 4 to 5 of 5.]\n[Page 3]\nThree\n"


def test_a_notebook_is_rendered_and_only_its_json_counts_as_read(project, model):
    project["broken.ipynb"] = "{"
    text = json.dumps({"cells": CELLS}, indent=1)

    @model.script
    def agent():
        assert "raw=true" in (yield read("broken.ipynb")).news
        project["a.ipynb"] = text  # after the task began, so it must be read to be replaced
        news = (yield read("a.ipynb")).news
        assert "[Cell 2, code]\nx = 1\nplot(x)\n[Output]\n1\n2\n[Output]\n<Figure>\n" in news
        assert "[Not shown: image/png]\n[Output]\nOops: no" in news
        assert "QUJD" not in news
        assert "Read all of it first" in (yield write("a.ipynb", "{}")).news
        assert (yield call("read_file", path="a.ipynb", raw=True)).news == text
        assert "Updated" in (yield edit("a.ipynb", '    "x = 1\\n",', '    "x = 2\\n",')).news
        assert "x = 2" in (yield read("a.ipynb")).news
        assert "Updated" in (yield write("a.ipynb", "{}")).news

    assert project.run("Work.", "--yes").code == 0


def test_what_cannot_be_read_says_why():
    bomb = BytesIO()
    with (
        zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("word/document.xml", "w") as entry,
    ):
        entry.writelines([bytes(1_000_000)] * 201)
    for kind, data, reason in [
        ("pdf", encrypted("secret"), "encrypted"),
        ("pdf", pdf(""), "scan"),
        ("docx", bomb.getvalue(), "unpacks to 201,000,000 bytes"),
        ("docx", b"words", "no DOCX file"),
        ("xlsx", b"\xd0\xcf\x11\xe0" + bytes(500), "encrypted"),
    ]:
        with pytest.raises(Refused, match=reason):
            text_of(data, kind)
    assert "Locked" in text_of(encrypted(""), "pdf")  # only editing it needs a password


@pytest.mark.anyio
async def test_a_slow_conversion_is_ended(monkeypatch):
    monkeypatch.setattr(conversion, "SECONDS", 0.01)
    with pytest.raises(Refused, match="could not be had"):
        await conversion.document_text("pdf", pdf("One"))
