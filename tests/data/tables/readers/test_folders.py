"""Folders of text files or of shards."""

import gzip
import json

import pytest
import zoo
from saved_tables import as_parquet

from whyword.data.example import Example
from whyword.data.tables import BadRow, open_table, read_dataset
from whyword.data.tables.layout import Layout
from whyword.errors import InputError

FIXTURES = zoo.FIXTURES / "tables"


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


def test_results_may_be_written_into_a_folder_of_texts(tmp_path, run):
    (tmp_path / "a.txt").write_text("A fine film.")
    model = FIXTURES.parent / "reference" / "tiny-bert"
    command = "explain", "--model", model, "--method", "random", "--input", tmp_path, "--overwrite"
    assert [run(*command, "--output", tmp_path / "out.jsonl")[0] for _ in range(2)] == [0, 0]


def test_a_folder_gives_a_row_for_each_text_file(tmp_path):
    (tmp_path / "sub").mkdir()
    files = {
        "10.txt": "Příliš dlouhý.\r\n".encode("cp1250"),
        "2.txt": "One\ntwo\n".encode("utf-16"),
        "sub/empty.txt": b"",
        "cover.png": b"\0",
        ".hidden": b"x",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with open_table(tmp_path, Layout(), annotations=True) as table:
        *good, bad = table
        assert good == [Example("One\ntwo", id="2.txt"), Example("Příliš dlouhý.", id="10.txt")]
        assert (type(bad), bad.id) == (BadRow, "sub/empty.txt")
        assert "cover.png" in table.notes[0]
