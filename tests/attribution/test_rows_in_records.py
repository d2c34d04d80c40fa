"""An explanation keeps its row's id, true label and other cells."""

import json
from itertools import count, islice

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pytest
import task_records
import zoo
from browser import chromium, opened
from hypothesis import given
from hypothesis import strategies as st

import whyword
from whyword import Example, Explanation, InputError

TEXTS = ["A fine film indeed.", "A dull film indeed."]


def explained(model, texts, **keywords):
    return list(whyword.explain_many(model, texts, method="random", **keywords))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, datasets.Dataset.from_dict])
def test_a_column_is_explained_and_a_whole_table_is_told_which_to_pass(tiny, make):
    table = make({"key": ["a", "b"], "opinion": TEXTS})
    found = explained(tiny, table["opinion"], ids=table["key"])
    assert [(e.id, e.text) for e in found] == list(zip("ab", TEXTS, strict=True))
    assert [e.id for e in explained(tiny, table["opinion"])] == ["0", "1"]
    for columns, remedy in [
        (["key", "opinion"], "table['opinion']."),
        (["premise", "hypothesis"], "zip(table['premise'], table['hypothesis'])."),
        (["one", "two"], "It has 'one', 'two'."),
    ]:
        with pytest.raises(InputError) as caught:
            whyword.explain_many(tiny, make({c: ["a", "b"] if c == "key" else TEXTS for c in columns}))
        assert str(caught.value).endswith(remedy)


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (pd.RangeIndex(2), [0, 1]),
        (np.array([9, 4], dtype=np.uint8), [9, 4]),
        (pd.date_range("2024-01-01", periods=2), ["2024-01-01T00:00:00", "2024-01-02T00:00:00"]),
        (pd.period_range("2024-01", periods=2, freq="M"), ["2024-01", "2024-02"]),
        (pd.MultiIndex.from_arrays([["a", "a"], [1, 2]]), ["('a', 1)", "('a', 2)"]),
        (pd.Series([0.5, 2.0], index=[1, 0]), ["0.5", "2"]),
    ],
)
def test_ids_of_any_index_survive_saving(tiny, tmp_path, ids, expected):
    whyword.save(explained(tiny, TEXTS, ids=ids), tmp_path / "a.jsonl")
    assert [e.id for e in whyword.read(tmp_path / "a.jsonl")] == expected


@pytest.mark.parametrize(
    ("texts", "ids", "message"),
    [
        (TEXTS, [1], "1 ids for 2 texts"),
        (iter(TEXTS), [1], "The ids end after 1"),
        (TEXTS, count(), "The texts end after 2"),
        (TEXTS, [1, np.nan], "position 1 is missing"),
        (TEXTS, "id", "cannot be a str"),
        (TEXTS, {1, 2}, "cannot be a set"),
    ],
)
def test_ids_that_do_not_fit_are_refused(tiny, texts, ids, message):
    with pytest.raises(InputError, match=message):
        explained(tiny, texts, ids=ids)


def test_endless_texts_and_ids_are_read_lazily(tiny):
    endless = whyword.explain_many(tiny, (f"good {n}" for n in count()), ids=count(5), method="random")
    assert [(e.id, e.text) for e in islice(endless, 200)] == [(n + 5, f"good {n}") for n in range(200)]


def test_an_example_s_id_labels_and_cells_reach_its_record(tiny):
    examples = [
        Example("good", id="x", labels="a", columns={"stars": np.float32("nan")}),
        Example("good", labels=["a", "b"]),
        Example("good"),
        Example("", id="y", labels="a"),
    ]
    with pytest.warns(whyword.ExplanationWarning, match="Text 'y': Not explained"):
        found = explained(tiny, examples)
    assert [(e.id, e.label, e.extra) for e in found] == [
        ("x", "a", {"label": "a", "columns": {"stars": None}}),
        ("1", ("a", "b"), {"label": ["a", "b"]}),
        ("2", None, {}),
        ("y", None, {}),
    ]


@pytest.fixture
def explain_rows(run, tmp_path):
    """Explains a file of these rows, and returns the exit status, standard output and standard error."""

    def explain_rows(rows, *flags):
        (tmp_path / "a.json").write_text(json.dumps([{"text": "good", **row} for row in rows]))
        command = "explain", "--model", zoo.TINY_BERT, "--method", "random"
        return run(*command, "--input", tmp_path / "a.json", *flags)

    return explain_rows


@pytest.mark.parametrize(
    ("row", "flags", "extra", "note"),
    [
        ({"id": 1, "Label": 0, "source": "app"}, (), {"label": "0", "columns": {"source": "app"}}, ""),
        ({"labels": ["a", "b"]}, (), {"label": ["a", "b"]}, ""),
        ({"label": None}, (), {}, ""),
        ({"label": {"a": 1}}, (), {"columns": {"label": {"a": 1}}}, ""),
        ({"label": '["a"'}, (), {"columns": {"label": '["a"'}}, ""),
        ({"labels": ["O", "O"]}, (), {"columns": {"labels": ["O", "O"]}}, ""),
        ({"class": "a"}, (), {"label": "a"}, "'class' gives the true labels"),
        ({"class": "a", "target": "b"}, (), {"columns": {"class": "a", "target": "b"}}, "Several columns"),
        (
            {"label": "a", "gold": "b"},
            ("--label-column", "gold"),
            {"label": "b", "columns": {"label": "a"}},
            "",
        ),
        (
            {"by": {"me": "a"}},
            ("--label-column", "by.me"),
            {"label": "a", "columns": {"by": {"me": "a"}}},
            "",
        ),
    ],
)
def test_a_file_s_records_keep_label_and_cells_and_no_label_fails_a_row(
    explain_rows, row, flags, extra, note
):
    status, out, err = explain_rows([row], "--format", "json", *flags)
    assert (status, Explanation.from_dict(json.loads(out)).extra) == (0, extra)
    assert note in err if note else not err


@pytest.mark.parametrize(("name", "message"), [("gone", "Unknown --label-column"), ("text", "another use")])
def test_a_wrong_label_column_is_refused(explain_rows, name, message):
    status, _, err = explain_rows([{}], "--label-column", name)
    assert (status, message in err) == (2, True)


def test_a_run_is_not_resumed_with_another_label_column(explain_rows, tmp_path):
    rows, output = [{"gold": "a"}], ("--output", tmp_path / "out.jsonl")
    assert [explain_rows(rows, *output, "--label-column", "gold")[0] for _ in range(2)] == [0, 0]
    status, _, err = explain_rows(rows, *output)
    assert (status, "another --label-column" in err) == (2, True)


def test_the_true_label_is_shown_as_text(explain_rows, tmp_path):
    rows, shown = [{"label": "<b>[red]\x1b"}], "<b>[red]\\x1b"
    assert f"True label  {shown}\n" in explain_rows(rows)[1]
    explanation = Explanation.from_dict(json.loads(explain_rows(rows, "--format", "json")[1]))
    assert "&lt;b&gt;[red]" in explanation._repr_html_()
    whyword.save(explanation, tmp_path / "one.html")
    explain_rows(rows, "--output", tmp_path / "many.html")
    with chromium() as browser:
        for name, words in [("one.html", "True label:"), ("many.html", "true label")]:
            with opened(browser, tmp_path / name) as page:
                assert f"{words} {shown}" in page.locator("body").inner_text()


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=4,
    )
)
def test_stored_keys_of_these_names_open_show_and_are_written_back(value):
    record = task_records.reranked().to_dict() | {"label": value, "columns": value}
    explanation = Explanation.from_dict(record)
    assert explanation.to_dict() == record
    assert "Paris" in str(explanation)
    assert len(whyword.to_frame(explanation)) == len(explanation.units)
