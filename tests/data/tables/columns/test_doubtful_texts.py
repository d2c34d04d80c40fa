"""Files as people publish them: no other column is read in the place of the texts."""

import json

import pytest
import zoo
from saved_tables import as_csv, as_parquet, read, texts

from whyword.data.tables import read_dataset
from whyword.data.tables.layout import Layout
from whyword.errors import InputError

FIXTURES = zoo.FIXTURES / "tables"

PROSE = "The soup was rich and warm."

TURNS = [{"role": "user", "content": "How long should I boil an egg?"}]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("squad.json", "SQuAD.*squad:PATH"),
        ("codes.csv", "'document', 'description'"),
    ],
)
def test_a_file_whose_texts_are_in_doubt_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        read_dataset(FIXTURES / name, Layout())


@pytest.mark.parametrize("name", ["chat.jsonl", "ragas.jsonl"])
def test_a_log_is_read_as_lists_with_their_answers(name):
    examples = read_dataset(FIXTURES / name, Layout()).examples
    assert [(each.is_list, each.answer[-1]) for each in examples] == [(True, ".")] * 3


SAVERS = {
    "a.jsonl": lambda row: json.dumps(row) + "\n" + json.dumps(row),
    "a.parquet": lambda row: as_parquet([row]),
    "a.csv": lambda row: as_csv([["id", *row], [1, *row.values()]]),
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize(
    ("row", "column"),
    [
        (
            {"system": PROSE, "conversations": [{"from": "human", "value": "Is it far away?"}]},
            "conversations",
        ),
        ({"question": "Soup?", "reference_contexts": [PROSE], "answer": PROSE}, "reference_contexts"),
        ({"language": "english", "tokens": ["Rich", "soup"]}, "tokens"),
    ],
)
def test_lists_that_may_be_no_input_are_refused_in_any_format(name, row, column):
    with pytest.raises(InputError, match=f"lists of '{column}'"):
        read(name, SAVERS[name](row))


def test_a_path_reads_one_message_of_a_conversation():
    lines = SAVERS["a.jsonl"]({"method": "POST", "body": {"model": "small", "messages": TURNS}})
    assert texts("a.jsonl", lines, text_column="body.messages.0.content") == [TURNS[0]["content"]] * 2


@pytest.mark.parametrize(
    "row", [{"review": PROSE, "replies": [PROSE]}, {"opinion": PROSE, "tags": ["hot soup"]}]
)
def test_lists_beside_clear_texts_are_other_cells(row):
    assert texts("a.json", json.dumps([row])) == [PROSE]


def test_a_usual_name_does_not_outweigh_longer_prose():
    with pytest.raises(InputError, match="'comment', 'transcript'"):
        read("a.csv", as_csv([("comment", "transcript"), ("Checked by Anna", PROSE)]))


def test_columns_with_one_name_are_all_kept():
    (row,), _ = read("a.csv", "text,score,score\nGood,1,2\n")
    assert row.columns == {"score": "1", "score, column 3": "2"}
