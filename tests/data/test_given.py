"""Tables in memory are read like files, and every example keeps its row's other cells."""

import datetime
import decimal
import json

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whyword
from whyword import Example, InputError
from whyword.data.given import dataset_of
from whyword.data.json_values import json_value
from whyword.data.tables.examples import example_from
from whyword.data.tables.layout import Layout

CELLS = {
    "review": ["A fine film indeed.", "A dull film indeed.", "It is good enough."],
    "sentiment": ["positive", "negative", "Positive"],
    "stars": [4.5, None, 3.0],
    "seen": [datetime.datetime(2024, 1, 2, 3, 4, 5), None, datetime.datetime(2024, 2, 1)],
}
EXAMPLES = [
    Example(text, id=str(position), labels=[label.lower()])
    for position, (text, label) in enumerate(zip(CELLS["review"], CELLS["sentiment"], strict=True))
]
OTHERS = [
    {"stars": 4.5, "seen": "2024-01-02T03:04:05"},
    {"stars": None, "seen": None},
    {"stars": 3.0, "seen": "2024-02-01T00:00:00"},
]


def ids(examples, **keywords):
    return [example.id for example in dataset_of(examples, **keywords).examples]


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        lambda cells: pd.DataFrame(cells).convert_dtypes(),
        pl.DataFrame,
        pa.table,
        datasets.Dataset.from_dict,
        lambda cells: datasets.Dataset.from_dict(cells).with_format("numpy"),
        lambda cells: datasets.Dataset.from_dict(cells).to_iterable_dataset(),
    ],
)
def test_a_table_in_memory_is_read_like_its_file(make, tmp_path):
    pd.DataFrame(CELLS).to_parquet(tmp_path / "a.parquet")
    ours, stored = dataset_of(make(CELLS)), dataset_of(tmp_path / "a.parquet")
    assert ours.examples == stored.examples == EXAMPLES
    assert [e.columns for e in ours.examples] == [e.columns for e in stored.examples] == OTHERS
    assert ours.notes == stored.notes


def test_a_spreadsheet_s_cells_stay_strings_and_its_row_numbers_are_no_column(tmp_path):
    (tmp_path / "a.csv").write_text(",text,label,zip\n0,A fine film.,good,007\n1,A dull film.,bad,\n")
    assert [e.columns for e in dataset_of(tmp_path / "a.csv").examples] == [{"zip": "007"}, {"zip": None}]


def test_a_nested_text_is_not_kept_twice_and_an_absent_key_is_none(tmp_path):
    rows = [{"data": {"text": "A fine film.", "source": "app"}, "n": 1}, {"data": {"text": "A dull film."}}]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    found = [e.columns for e in dataset_of(tmp_path / "a.json").examples]
    assert found == [{"data": {"source": "app"}, "n": 1}, {"data": {}, "n": None}]


def test_a_dictionary_keeps_the_keys_that_it_does_not_use():
    example = example_from({"text": "a b", "Answer": "b", "focus": {"on": 1}, "n": np.int64(2), "x": pd.NA})
    assert (example.answer, example.columns) == ("b", {"focus": {"on": 1}, "n": 2, "x": None})


def test_other_cells_change_neither_equality_nor_hash():
    assert {Example("a", columns={"n": [1]}), Example("a")} == {Example("a")}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *(
            (missing, None)
            for missing in (np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s"))
        ),
        (np.datetime64("2024-01-02T03:04:05", "ns"), "2024-01-02T03:04:05"),
        (datetime.date(2024, 1, 2), "2024-01-02"),
        (-np.inf, "-inf"),
        (np.bool_(True), True),
        (np.array([[1.5, np.nan]]), [[1.5, None]]),
        (decimal.Decimal("1.10"), "1.10"),
        ({1: b"abc"}, {"1": "<3 bytes>"}),
    ],
)
def test_a_cell_becomes_a_value_of_json(value, expected):
    assert repr(json_value(value)) == repr(expected)


@settings(max_examples=40)
@given(
    st.recursive(
        st.none() | st.floats() | st.text() | st.datetimes() | st.binary() | st.decimals() | st.timedeltas(),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.integers() | st.text(), inner),
        max_leaves=5,
    )
)
def test_any_cell_survives_json(value):
    columns = Example("a", columns={"cell": value}).columns
    assert json.loads(json.dumps(columns, allow_nan=False)) == columns


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        ([0, 1, 2], ["0", "1", "2"]),
        ([7, 3, 5], [7, 3, 5]),
        (pd.Index(["a b c d", "e f g h", "i j k l"], name="stars"), ["a b c d", "e f g h", "i j k l"]),
        (pd.date_range("2024-01-01", periods=3), [f"2024-01-0{day}T00:00:00" for day in (1, 2, 3)]),
        (pd.MultiIndex.from_arrays([["a", "a", "b"], [1, 2, 1]]), ["('a', 1)", "('a', 2)", "('b', 1)"]),
    ],
)
def test_a_frame_s_own_index_gives_the_ids_unless_a_column_does(index, expected):
    frame = pd.DataFrame(CELLS).set_axis(index).rename(columns={"review": "text"})
    assert ids(frame) == expected
    assert [example.columns for example in dataset_of(frame).examples] == OTHERS
    assert ids(frame.assign(id=["x", "y", "z"])) == ["x", "y", "z"]


def test_a_row_without_a_text_is_reported_and_moves_no_id():
    data = dataset_of(pd.DataFrame({"text": ["A fine film.", None, "A dull film."]}))
    assert ([e.id for e in data.examples], data.skipped) == (["0", "2"], {"unreadable_row": 1})
    assert data.failures[0].startswith("The row at position 1: 'text' is empty")


def test_the_classes_of_a_dataset_get_their_names_in_its_own_order():
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["no", "yes"])
    )
    data = datasets.Dataset.from_dict({"text": ["a", "b", "c"], "label": [0, 1, -1]}, features)
    found = [(e.text, e.labels) for e in dataset_of(data.select([2, 1, 0])).examples]
    assert found == [("c", ()), ("b", ("yes",)), ("a", ("no",))]


@pytest.mark.parametrize("make", [pd.DataFrame, list])
def test_a_layout_names_the_columns(make):
    rows = make([{"a": "One two three.", "b": "Four five six.", "c": "yes"}])
    (example,) = dataset_of(rows, layout=Layout(text_column="b", label_column="c")).examples
    assert (example.text, example.labels) == ("Four five six.", ("yes",))
    assert example.columns == {"a": "One two three."}


def test_a_list_may_mix_its_kinds():
    assert ids(iter(["a", ("a", "b"), {"text": "a", "id": 7}, Example("a", id="x")])) == ["0", "1", 7, "x"]


@pytest.mark.parametrize(
    ("examples", "keywords", "message"),
    [
        (datasets.DatasetDict(test=datasets.Dataset.from_dict(CELLS)), {}, r"such as data\['test'\]"),
        (pl.LazyFrame(CELLS), {}, "Collect its rows"),
        (pd.DataFrame(CELLS)[:0], {}, "empty"),
        (pd.DataFrame({"a": ["One two three."], "b": ["Four five six."]}), {}, "rename the table's columns"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), {}, "Several columns are named 'text'"),
        (pd.DataFrame(CELLS), {"split": "test"}, "Drop split"),
        (pd.DataFrame(CELLS), {"layout": Layout(sheet="a")}, "Only a file"),
        (["a"], {"layout": Layout(text_column="a")}, "has columns"),
        (7, {}, "no list of examples"),
    ],
)
def test_what_cannot_be_read_is_refused(examples, keywords, message):
    with pytest.raises(InputError, match=message):
        dataset_of(examples, **keywords)


def test_compare_takes_a_frame(tiny):
    ours, expected = (
        whyword.compare(tiny, data, methods=["occlusion"]) for data in (pd.DataFrame(CELLS), EXAMPLES)
    )
    assert (ours.examples, ours.rows) == (3, expected.rows)
