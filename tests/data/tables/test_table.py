"""A table as a whole: its ids, its digest, its bad rows and the memory that it takes."""

import gzip
import json
import subprocess
import sys
import tracemalloc

import pytest
from saved_tables import HEADER, as_csv, as_xlsx, read

from whyword.data.example import Example
from whyword.data.tables import open_table, read_dataset
from whyword.data.tables.layout import Layout
from whyword.errors import InputError


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv does not exist"):
        read_dataset(tmp_path / "gone.csv", Layout())


def test_ids_keep_their_type_and_labels_become_strings():
    records = [{"id": 7, "text": "a", "label": 1.0}, {"id": "007", "text": "b", "label": ["x", 2]}]
    rows, notes = read("a.json", json.dumps([*records, records[0]]))
    assert [(row.id, row.labels) for row in rows[:2]] == [(7, ("1",)), ("007", ("x", "2"))]
    assert "Repeated ids: 1" in notes
    assert read("a.xlsx", as_xlsx(A=[HEADER, (7, 1984, 1.0)]))[0] == [Example("1984", id="7", labels=["1"])]


def test_annotations_can_be_left_unread():
    content = "text,class,category,rationale\nGood,a,b,absent\n"
    assert read("a.csv", content, annotations=False, label_column="gone")[0] == [Example("Good", id="0")]


def test_a_data_set_counts_its_bad_rows(tmp_path):
    (tmp_path / "a.csv").write_text(as_csv([("text", "labels"), ("Good", '["a", "b"]'), ("", "a")]))
    data = read_dataset(tmp_path / "a.csv", Layout())
    assert (data.name, data.examples[0].labels, data.skipped) == ("a.csv", ("a", "b"), {"unreadable_row": 1})
    assert (len(data.examples), data.failures[0][:6]) == (1, "Line 3")


def test_the_digest_follows_bytes_and_layout_but_not_the_path(tmp_path):
    def digest(name, content, **layout):
        (tmp_path / name).write_text(content)
        with open_table(tmp_path / name, Layout(**layout), annotations=False) as table:
            return table.digest

    first = digest("a.csv", as_csv())
    assert first == digest("b.csv", as_csv(), text_column="TEXT", encoding="utf8")
    assert first != digest("a.csv", as_csv(), text_column="label")
    assert first != digest("a.csv", as_csv().replace("Slow", "Fast"))


def test_reading_stops_if_the_file_changes(tmp_path):
    (tmp_path / "a.csv").write_text(as_csv())
    with open_table(tmp_path / "a.csv", Layout(), annotations=False) as table:
        (tmp_path / "a.csv").write_text(as_csv() + "e,More,pos\n")
        with pytest.raises(InputError, match="changed"):
            list(table)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl.gz"])
def test_memory_does_not_grow_with_the_number_of_rows(tmp_path, name):
    def peak(count):
        rows = [(f"r{n}", "word " * 800) for n in range(count)]
        lines = "".join(json.dumps({"id": id_, "text": text}) + "\n" for id_, text in rows)
        table = as_csv([("id", "text"), *rows]).encode()
        (tmp_path / name).write_bytes(table if name == "a.csv" else gzip.compress(lines.encode()))
        tracemalloc.start()
        try:
            with open_table(tmp_path / name, Layout(), annotations=True) as table:
                assert sum(1 for _ in table) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1200) < 1.15 * peak(300)


def test_importing_the_reader_imports_no_heavy_library():
    code = (
        "import sys, whyword.data.tables; print({'torch', 'pyarrow', 'python_calamine'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
