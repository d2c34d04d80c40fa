"""The reader of workbooks: each format's cells, and sheets that span far more than their table."""

import io
import struct
import subprocess
import sys
from zipfile import ZipFile

import pytest
import zoo
from saved_tables import as_xlsx, read

from whyword.errors import InputError

FIXTURES = zoo.FIXTURES / "tables"
NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
)
TYPES = {
    "whole": "7",
    "part": "0.5",
    "truth": "TRUE",
    "day": "2024-03-01",
    "moment": "2024-03-01 09:30:00",
    "hour": "09:30:00",
}


def changed(content, member, change):
    out = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as old, ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return out.getvalue()


def ods_cell(text, attributes='office:value-type="string"'):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def as_ods(*rows):
    """Each row is the XML of its cells, and the number of times that it is repeated."""
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{n}">{c}</table:table-row>' for c, n in rows
    )
    content = f'<office:document-content {NAMESPACES}><table:table table:name="A">{body}</table:table>'
    base = (FIXTURES / "journeys.ods").read_bytes()
    return changed(base, "content.xml", lambda _: f"{content}</office:document-content>")


def xlsb_with_far_cell():
    row = b"\x00\x11" + struct.pack("<I", 1_047_999) + bytes(13)
    number = b"\x05\x10" + struct.pack("<IId", 1023, 0, 1.5)
    end_of_cells = b"\x92\x01\x00"
    return changed(
        (FIXTURES / "films.xlsb").read_bytes(),
        "xl/worksheets/sheet1.bin",
        lambda sheet: sheet.replace(end_of_cells, row + number + end_of_cells),
    )


def xlsx_with(row):
    base = as_xlsx(A=[["text"], ["Good"]])
    end = b"</sheetData>"
    return changed(base, "xl/worksheets/sheet2.xml", lambda sheet: sheet.replace(end, row + end))


@pytest.mark.parametrize("format_", [None, "xlsb"])
def test_a_binary_workbook_is_read(format_):
    rows, _ = read("a.xlsb", (FIXTURES / "films.xlsb").read_bytes(), input_format=format_)
    assert (len(rows), rows[0].text) == (8, "A warm and funny film.")


def test_the_cells_of_an_xls_file_are_read_as_they_are_stored():
    (row,), _ = read("a.xls", (FIXTURES / "cell-types.xls").read_bytes())
    assert row.columns == TYPES


def test_the_cells_of_an_ods_file_are_read_as_they_are_stored():
    stored = [
        ("float", "value", "7"),
        ("percentage", "value", "0.5"),
        ("boolean", "boolean-value", "true"),
        ("date", "date-value", "2024-03-01"),
        ("date", "date-value", "2024-03-01T09:30:00"),
        ("time", "time-value", "PT09H30M00S"),
    ]
    comment = "<office:annotation><text:p>Check this</text:p></office:annotation>"
    text = f'A<text:s text:c="2"/><text:span>fine</text:span><text:tab/>film.{comment}</text:p><text:p>Go!'
    cells = "".join(ods_cell("shown", f'office:value-type="{t}" office:{a}="{v}"') for t, a, v in stored)
    header = "".join(map(ods_cell, ["text", *TYPES]))
    rows, notes = read("a.ods", as_ods((header, 1), ("<table:table-cell/>", 3), (ods_cell(text) + cells, 2)))
    assert [(row.text, row.columns) for row in rows] == [("A  fine\tfilm.\nGo!", TYPES)] * 2
    assert notes.startswith("Empty rows skipped: 3.")


FAR_CELLS = {
    "a.ods": ((FIXTURES / "stray-cell.ods").read_bytes(), "AMJ95010"),
    "a.xlsx": ((FIXTURES / "stray-cell.xlsx").read_bytes(), "AU1048000"),
    "a.xls": ((FIXTURES / "stray-cell.xls").read_bytes(), "IV65536"),
    "a.xlsb": (xlsb_with_far_cell(), "AMJ1048000"),
    "style-first.xlsx": (
        xlsx_with(b"<row r='999999'><c s='0' r='XFD999999'><v>1</v></c></row>"),
        "XFD999999",
    ),
    "no-place.xlsx": (xlsx_with(b'<row r="999999">' + b"<c/>" * 999 + b"<c><v>1</v></c></row>"), "ALL999999"),
    "beside.xlsx": (as_xlsx(A=[["text"], {"A": "Good", "XFD": "x"}]), "XFD2"),
    "filled.ods": (
        as_ods((ods_cell("text"), 1), (ods_cell("x", 'table:number-columns-repeated="40"'), 1_000_000)),
        "AN1000001",
    ),
}
READ_IN_LITTLE_MEMORY = """
import resource, sys
from whyword.data.tables import read_dataset
from whyword.data.tables.layout import Layout
from whyword.errors import InputError
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        print(len(read_dataset(path, Layout()).examples))
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_far_and_empty_cells_take_no_memory(tmp_path):
    for name, (content, _) in FAR_CELLS.items():
        (tmp_path / name).write_bytes(content)
    paths = [*(tmp_path / name for name in FAR_CELLS), FIXTURES / "empty-strings.ods"]
    command = [sys.executable, "-c", READ_IN_LITTLE_MEMORY, *paths]
    *errors, rows = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [error.split("The cell ")[-1].split()[0] for error in errors] == [c for _, c in FAR_CELLS.values()]
    assert rows == "8"


def test_a_far_cell_that_has_only_a_style_is_no_cell():
    rows, _ = read("a.xlsx", xlsx_with(b'<row r="999999"><c r="XFD999999" s="0"/></row>'))
    assert [row.text for row in rows] == ["Good"]


@pytest.mark.parametrize("name", ["films.xls", "films.xlsb", "journeys.ods"])
def test_a_workbook_that_was_cut_short_is_refused(name):
    with pytest.raises(InputError, match="not a readable workbook"):
        read(name, (FIXTURES / name).read_bytes()[:700])
