"""A table's columns of answers and focuses, and tables of contexts and questions."""

import json

import numpy as np
import pytest
import typer

from whyword.cli import app
from whyword.data.tables import open_table
from whyword.data.tables.examples import example_from
from whyword.data.tables.layout import Layout

BOTH = Layout(answer_column="answer", focus_column="focus")
CONTEXT, QUESTION = "The shop opened in 1998", "When did it open"


@pytest.fixture
def opened(tmp_path):
    def open_(content, layout=BOTH, name="a.jsonl", annotations=False):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_text(text, encoding="utf-8")
        with open_table(tmp_path / name, layout, annotations=annotations) as table:
            return list(table), table

    return open_


@pytest.mark.parametrize("annotations", [False, True])
def test_the_columns_are_read_only_when_named(opened, annotations):
    text = "text,Answer,focus\nIt opened in 1998.,1998,opened\nIt closed.,, \n"
    rows, _ = opened(text, BOTH, "a.csv", annotations)
    assert [(row.answer, row.focus) for row in rows] == [("1998", "opened"), (None, None)]
    rows, _ = opened(text, Layout(), "a.csv", annotations)
    assert [(row.answer, row.focus) for row in rows] == [(None, None)] * 2


def test_numbers_become_strings_and_a_pair_a_span(opened, tmp_path):
    import pyarrow
    from pyarrow import parquet

    cells = [(1998, [0, 3]), (1998.0, [0.0, 3.0]), (None, [])]
    records = [{"text": CONTEXT, "answer": answer, "focus": focus} for answer, focus in cells]
    parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "a.parquet")
    with open_table(tmp_path / "a.parquet", BOTH, annotations=False) as table:
        for rows in (table, opened(records)[0]):
            assert [(row.answer, row.focus) for row in rows] == [("1998", (0, 3))] * 2 + [(None, None)]
    assert opened([{"text": CONTEXT, "answer": " Yes", "focus": 1998}])[0][0].focus == "1998"


@pytest.mark.parametrize(
    "odd",
    [
        {"answer": ["a", "b"]},
        {"answer": {"text": "a"}},
        {"focus": [3, 3]},
        {"focus": [-1, 3]},
        {"focus": [0, 1, 2]},
        {"focus": [False, True]},
        {"focus": [0.5, 3]},
        {"focus": ["1998", "2001"]},
        {"focus": ["shop", "opened"]},
    ],
)
def test_an_odd_value_is_a_bad_row_in_a_table_and_none_in_a_dictionary(opened, odd):
    record = {"text": CONTEXT, "answer": None, "focus": None} | odd
    (row,), _ = opened([record])
    assert row.error.startswith(f"Line 1: The {next(iter(odd))} ")
    assert example_from(record) == example_from({"text": CONTEXT})


def test_a_dictionary_gives_its_answer_and_focus():
    example = example_from(
        {"context": CONTEXT, "question": QUESTION, "answer": 1998, "focus": np.array([0, 3])}
    )
    assert (example.text, example.text_pair, example.answer, example.focus) == (
        CONTEXT,
        QUESTION,
        "1998",
        (0, 3),
    )
    assert (
        example_from({"premise": "a b", "hypothesis": "c d", "context": "e", "question": "f"}).text == "a b"
    )


def test_the_digest_covers_the_columns_that_are_named(opened):
    layouts = Layout(), Layout(answer_column="a"), Layout(answer_column="b"), Layout(focus_column="a")
    assert len({opened([{"text": CONTEXT, "a": "x", "b": "y"}], each)[1].digest for each in layouts}) == 4


@pytest.mark.parametrize("layout", [Layout(), Layout(answer_column="answer"), Layout(pair_column="question")])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_contexts_and_questions_need_no_flag(opened, layout, delimiter):
    text = f"Question,Context,answer\n{QUESTION},{CONTEXT},in the year 1998\n".replace(",", delimiter)
    (row,), _ = opened(text, layout, "a.csv")
    assert (row.text, row.text_pair) == (CONTEXT, QUESTION)


def test_a_context_is_read_with_its_question_unless_another_column_holds_the_texts(opened):
    (row,), _ = opened([{"context": CONTEXT, "question": "When?"}], Layout())
    assert (row.text, row.text_pair) == (CONTEXT, "When?")
    (row,), _ = opened([{"context": "In the shop", "question": "When?", "review": "A fine film."}], Layout())
    assert (row.text, row.text_pair) == ("A fine film.", None)


def test_only_the_commands_that_explain_rows_have_the_flags():
    commands = typer.main.get_command(app).commands
    for flag, others in {"answer_column": {"audit"}, "turn": {"audit"}, "focus_column": set()}.items():
        having = {
            name for name, command in commands.items() if flag in (each.name for each in command.params)
        }
        assert having == {"explain", "compare", "serve", *others}
