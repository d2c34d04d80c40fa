import gzip
import io
import json
from contextlib import ExitStack

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import ipc
from refusals import refusal
from saved_tables import as_csv, as_xlsx

from whyword.data.tables.layout import Layout
from whyword.model.head import Head
from whyword.repair.training_file import Copy, TrainingFile

COPY = Copy(0, ('Až "dull", flat.',), "typo")


@pytest.fixture(scope="module")
def rewritten(tmp_path_factory):
    """Adds a copy of the first row, and gives the second row other labels."""

    def rewritten(name, content, copy=COPY, labels=("bad",), **layout):
        (path := tmp_path_factory.mktemp("repair") / name).write_bytes(content)
        with ExitStack() as cleanup:
            training = TrainingFile(str(path), Layout(**layout), Head(("bad", "good"), "softmax"), cleanup)
            return training.written([copy], {1: labels})

    return rewritten


@pytest.mark.parametrize(
    ("name", "encoding", "old", "new"),
    [
        (
            "quoted.csv",
            "utf-8-sig",
            'id,text,label\r\n"a","Dull.\r\nVery.",bad\r\n\r\nb,Fine.,good',
            'id,text,label\r\n"a","Dull.\r\nVery.",bad\r\n\r\nb,Fine.,bad\r\n'
            'whyword:typo:a,"Až ""dull"", flat.",bad\r\n',
        ),
        (
            "titled.csv",
            "utf-16",
            "sep=;\nReviews\ntext;label\nDull.;bad\nFine.;good\ntext;label\nx;bad;too;many\n",
            "sep=;\nReviews\ntext;label;whyword_added\nDull.;bad;\nFine.;bad;\ntext;label;whyword_added\n"
            'x;bad;too;many\n"Až ""dull"", flat.";bad;whyword:typo:0\n',
        ),
        (
            "unquoted.tsv",
            "utf-8",
            'id\ttext\tlabel\n1\t"Dull" it is\tbad\n2\tFine.\tgood\n',
            'id\ttext\tlabel\n1\t"Dull" it is\tbad\n2\tFine.\tbad\nwhyword:typo:1\tAž "dull", flat.\tbad\n',
        ),
        (
            "pandas.csv",
            "utf-8",
            ",text,label,rationale\n0,Dull.,bad,Dull\n1,Fine.,good,Fine\n",
            ",text,label,rationale,whyword_added\n0,Dull.,bad,Dull,\n1,Fine.,bad,Fine,\n"
            '2,"Až ""dull"", flat.",bad,,whyword:typo:0\n',
        ),
        (
            "nested.jsonl",
            "utf-8",
            '{"id":7,"data":{"text":"Dull.","n":1.50},"label":"bad"}\n{"id":3,"data":{"text":"Fine."},"label":"good"}',
            '{"id":7,"data":{"text":"Dull.","n":1.50},"label":"bad"}\n'
            '{"id": 3, "data": {"text": "Fine."}, "label": "bad"}\n'
            '{"id": 8, "data": {"text": "A\\u017e \\"dull\\", flat.", "n": 1.5}, "label": "bad", '
            '"whyword_added": "whyword:typo:7"}\n',
        ),
    ],
)
def test_a_text_file_keeps_its_dialect_and_the_bytes_of_other_rows(rewritten, name, encoding, old, new):
    assert rewritten(name, old.encode(encoding)).decode(encoding) == new
    assert gzip.decompress(rewritten(f"{name}.gz", gzip.compress(old.encode(encoding)))) == new.encode(
        encoding
    )


@settings(max_examples=15)
@given(st.text('ab ,;"\n\t=é', min_size=1).map(lambda text: f"A{text}."), st.sampled_from(",;\t"))
def test_pandas_reads_any_added_text_back(rewritten, text, delimiter):
    old = as_csv([("text", "label"), ("It is dull.", "bad"), (text, "good")], delimiter=delimiter).encode()
    new = rewritten("any.csv", old, Copy(0, (text,), "typo"), delimiter=delimiter)
    table = pd.read_csv(io.BytesIO(new), sep=delimiter)
    assert (list(table.text), list(table.label)) == (["It is dull.", text, text], ["bad"] * 3)


def test_json_keeps_its_other_members_and_takes_a_new_mix_of_labels(rewritten):
    rows = [{"id": "a", "text": "Dull.", "labels": [0]}, {"id": "b", "text": "Fine.", "labels": [1]}]
    new = rewritten(
        "rows.json", json.dumps({"version": 2, "data": rows}, indent=4).encode(), labels=("0", "1")
    )
    copy = {"id": "whyword:typo:a", "text": COPY.texts[0], "labels": [0]}
    expected = {"version": 2, "data": [rows[0], rows[1] | {"labels": [0, 1]}, copy]}
    assert new.decode() == json.dumps(expected, indent=4) + "\n"


def test_a_column_for_each_label_takes_a_new_mix(rewritten):
    new = rewritten(
        "marks.csv", b"id,text,bad,good\na,Dull.,yes,no\nb,Fine.,no,yes\n", labels=("bad", "good")
    )
    assert b"b,Fine.,yes,yes\n" in new


def test_parquet_keeps_its_types_and_pandas_reads_it(rewritten):
    labels, times = pd.Categorical(["bad", "good"], ["good", "bad"]), pd.to_datetime([1, 2], unit="ns")
    old = pd.DataFrame({"id": [4, 9], "text": ["Dull.", "Fine."], "label": labels, "seen": times})
    new = pd.read_parquet(io.BytesIO(rewritten("rows.parquet", old.to_parquet())))
    expected = old.iloc[[0, 1, 0]].reset_index(drop=True)
    expected.loc[1, "label"], expected.loc[2, ["id", "text"]] = "bad", (10, COPY.texts[0])
    pd.testing.assert_frame_equal(new.drop(columns="whyword_added"), expected)
    assert list(new.whyword_added.dropna()) == ["whyword:typo:4"]


def test_arrow_stores_a_class_as_its_number(rewritten):
    info = {"info": {"features": {"label": {"names": ["bad", "good"], "_type": "ClassLabel"}}}}
    old = pa.table(
        {"id": ["a", "b"], "text": ["Dull.", "Fine."], "label": [0, 1]},
        metadata={"huggingface": json.dumps(info)},
    )
    with ipc.new_stream(sink := io.BytesIO(), old.schema) as stream:
        stream.write_table(old)
    new = ipc.open_stream(rewritten("rows.arrow", sink.getvalue())).read_all()
    assert new.schema.equals(old.schema, check_metadata=True)
    assert new["label"].to_pylist() == [0, 0, 0]


def test_a_workbook_keeps_its_other_sheets_and_gets_no_formula(rewritten):
    old = as_xlsx(
        notes=[["Read me"]], rows=[("text", "label", "stars"), ("Dull.", "bad", 1), ("Fine.", "good", 4)]
    )
    book = openpyxl.load_workbook(io.BytesIO(rewritten("rows.xlsx", old, Copy(0, ("=1+1 Dull.",), "typo"))))
    assert list(book["notes"].values) == [("Read me",)]
    assert list(book["rows"].values) == [
        ("text", "label", "stars", "whyword_added"),
        ("Dull.", "bad", 1, None),
        ("Fine.", "bad", 4, None),
        ("=1+1 Dull.", "bad", 1, "whyword:typo:0"),
    ]
    assert book["rows"]["A4"].data_type == "s"


@pytest.mark.parametrize(
    ("name", "content", "layout", "message"),
    [
        ("rows.txt", b"__label__bad Dull.\n__label__good Fine.\n", {}, "without columns"),
        ("rows.json", b'{"text": ["Dull.", "Fine."], "label": ["bad", "good"]}', {}, "array of objects"),
        ("rows.csv", b"text,label\nDull.,bad\nFine.,good\n", {"encoding": "ascii"}, "Save the file as UTF-8"),
        ("rows.csv", b"text\nDull.\nFine.\n", {}, "has no labels"),
        ("rows.xlsx", as_xlsx(rows=[("text", "label", "n"), ("Dull.", "bad", "=1+1")]), {}, "formulas"),
    ],
)
def test_what_cannot_be_written_back_is_refused(rewritten, name, content, layout, message):
    assert message in refusal(rewritten, name, content, **layout)
