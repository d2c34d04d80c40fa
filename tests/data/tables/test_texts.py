"""Files as people publish them: no other column or file is read in the place of the texts."""

import gzip
import json

import pytest
import zoo
from tests.data.tables.test_tables import as_csv, as_parquet, read, texts

from whyword.data.tables import read_dataset
from whyword.data.tables.layout import Layout
from whyword.errors import InputError

FIXTURES = zoo.FIXTURES / "tables"
PROSE = "The soup was rich and warm."
TURNS = [{"role": "user", "content": "How long should I boil an egg?"}]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ragas.jsonl", "'retrieved_contexts', beside 'response'"),
        ("chat.jsonl", "lists of 'messages'"),
        ("squad.json", "SQuAD.*squad:PATH"),
        ("codes.csv", "'document', 'description'"),
    ],
)
def test_a_file_whose_texts_are_in_doubt_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        read_dataset(FIXTURES / name, Layout())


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
        ({"source": "web", "dialog": [{"role": "user", "content": "Hi"}]}, "dialog"),
        ({"question": "Soup?", "contexts": [PROSE], "answer": PROSE}, "contexts"),
        ({"language": "english", "tokens": ["Rich", "soup"]}, "tokens"),
    ],
)
def test_texts_in_lists_are_refused_in_any_format(name, row, column):
    with pytest.raises(InputError, match=f"lists of '{column}'"):
        read(name, SAVERS[name](row))


def test_a_conversation_inside_an_object_is_refused_and_a_path_reads_one_message():
    lines = SAVERS["a.jsonl"]({"method": "POST", "body": {"model": "small", "messages": TURNS}})
    with pytest.raises(InputError, match="lists of 'body'"):
        read("a.jsonl", lines)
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


def folder_texts(folder, files, **layout):
    for name, content in {"README.md": "# Soups", "LICENSE": "Free to use.", **files}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [example.text for example in read_dataset(folder, Layout(**layout)).examples]


def test_a_data_set_s_folder_gives_its_rows():
    examples = read_dataset(FIXTURES / "hub-dataset", Layout()).examples
    assert (len(examples), examples[0].text) == (8, "A warm and funny film.")


@pytest.mark.parametrize(
    ("pattern", "save"),
    [
        ("data/test-0000{0}-of-00003-{0}ab{0}f.parquet", lambda text: as_parquet([{"text": text}])),
        ("part-{0}.jsonl.gz", lambda text: gzip.compress(json.dumps({"text": text}).encode())),
        ("test/000{0}.csv", "text\n{}\n".format),
    ],
)
def test_the_shards_of_a_split_are_read_in_order(tmp_path, pattern, save):
    files = {pattern.format(number): save(f"Soup {number}") for number in range(3)}
    assert folder_texts(tmp_path, files | {"dataset_infos.json": "{}"}) == ["Soup 0", "Soup 1", "Soup 2"]


TABLE = "text\nGood\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.csv": TABLE, "test.csv": TABLE}, "several splits"),
        ({"train/0.csv": TABLE, "test/0.csv": TABLE}, "several splits"),
        ({"test_r1-0-of-1.csv": TABLE, "test_r2-0-of-1.csv": TABLE}, "several splits"),
        ({"test-0-of-3.csv": TABLE, "test-2-of-3.csv": TABLE}, "one of 3 shards"),
        ({"1.csv": TABLE, "2.csv": "review\nGood\n"}, "other columns"),
        ({"a.csv": TABLE, "notes.txt": "To do"}, "--input-format txt .* --input-format csv"),
        ({"a.jsonl.zst": "x"}, "no .txt files"),
    ],
)
def test_a_folder_that_is_not_one_table_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        folder_texts(tmp_path, files)


def test_the_format_chooses_among_a_folder_s_files_and_a_run_s_output_is_no_table(tmp_path):
    files = {"a.csv": TABLE, "b.txt": "Fine"}
    assert folder_texts(tmp_path, files, input_format="csv") == ["Good"]
    assert folder_texts(tmp_path, files, input_format="txt") == ["Fine"]
    assert folder_texts(tmp_path, {".a.csv.whyword": "{}"}) == ["Fine"]


def test_a_fence_and_a_title_without_a_header_are_no_texts():
    (row, fence), _ = read("a.csv", "```csv\ntext,label\nGood,a\n```\n")
    assert (row.text, "code fence" in fence.error) == ("Good", True)
    (title, *rows), _ = read("a.tsv", "Spring report\nGood\t1\nBad\t0\n", text_column="1")
    assert ("may be a title" in title.error, [row.text for row in rows]) == (True, ["Good", "Bad"])


def test_results_may_be_written_into_a_folder_of_texts(tmp_path, run):
    (tmp_path / "a.txt").write_text("A fine film.")
    model = FIXTURES.parent / "reference" / "tiny-bert"
    command = "explain", "--model", model, "--method", "random", "--input", tmp_path, "--overwrite"
    assert [run(*command, "--output", tmp_path / "out.jsonl")[0] for _ in range(2)] == [0, 0]
