"""One small table in the forms that people save it in, and functions that write and read such files."""

import csv
import io
import json
import tempfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet

from whyword.data.example import Example
from whyword.data.tables import open_table
from whyword.data.tables.layout import Layout

HEADER = ("id", "text", "label")

ROWS = [
    ("007", "Slow, but never dull.", "pos"),
    ("b", 'She said "wow"; I didn\'t.', "neg"),
    ("c", "NA", "null"),
    ("d", "Two lines\nof praise.", "pos"),
]

EXAMPLES = [Example(text, id=id_, labels=[label]) for id_, text, label in ROWS]

RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(rows=(HEADER, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def as_xlsx(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def as_parquet(records):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), out)
    return out.getvalue()


def read(name, content, annotations=True, **layout):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(path, Layout(**layout), annotations=annotations) as table:
            rows = list(table)
            assert (len(table), list(table)) == (len(rows), rows)
            return rows, " ".join(table.notes)


def texts(name, content, **layout):
    return [row.text for row in read(name, content, **layout)[0]]


JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)

SAVED = {
    "clean.csv": as_csv(),
    "semicolons.csv": as_csv(delimiter=";"),
    "tabs.csv": as_csv(delimiter="\t"),
    "tabs.tsv": as_csv(delimiter="\t"),
    "unicode-text.txt": as_csv(delimiter="\t").encode("utf-16"),
    "declared.csv": "sep=;\r\n" + as_csv(delimiter=";"),
    "bom.csv": as_csv(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "le.csv": as_csv().encode("utf-16-le"),
    "be.csv": as_csv().encode("utf-16-be"),
    "crlf.csv": as_csv().replace("\n", "\r\n"),
    "empty-rows.csv": as_csv([(), HEADER, ("", "", ""), *ROWS[:2], (), *ROWS[2:], (" ",)]),
    "title.csv": "Reviews, spring 2024\n\n" + as_csv(delimiter=";"),
    "padded-title.csv": "Comment,,\nExported:,2024,\n" + as_csv(),
    "header-case.csv": as_csv([(" ID", "Text ", " LABEL "), *ROWS]),
    "trailing.csv": as_csv([HEADER, *((*row, "") for row in ROWS)]),
    "joined.csv": as_csv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "spaced.csv": "id, text, label\n"
    + "".join(", ".join(as_csv([[c]])[:-1] for c in r) + "\n" for r in ROWS),
    "clean.jsonl": JSONL,
    "keys.jsonl": "\n" + JSONL.replace('"text"', '"Text "', 1),
    "lines.json": JSONL,
    "array.jsonl": json.dumps(RECORDS, indent=1),
    "array.json": json.dumps(RECORDS).encode("utf-16"),
    "wrapped.json": json.dumps({"version": 1, "labels": ["neg", "pos"], "data": RECORDS}),
    "clean.parquet": as_parquet(RECORDS),
    "title.xlsx": as_xlsx(Notes=[["Made in May"]], Data=[["Reviews"], [], HEADER, *ROWS]),
}
