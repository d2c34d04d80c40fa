"""How the value of --data names a table or a public set."""

import pytest
from public_sets import folder

from whyword.data import sources
from whyword.data.sources import parse, read
from whyword.data.tables.layout import Layout
from whyword.errors import InputError


@pytest.mark.parametrize("name", ["films.zip", "hatexplain.zip", "films.csv.gz", "saved/state.json"])
def test_the_users_compressed_files_and_folders_reach_the_table_reader(tmp_path, monkeypatch, name):
    monkeypatch.setattr(sources, "read_dataset", lambda path, layout: path)
    path = folder(tmp_path, {name: ""}) / name.partition("/")[0]
    assert read(str(path)) == path


@pytest.mark.parametrize(
    "names",
    [
        ["stanfordSentimentTreebank (1).zip"],
        ["trainDevTestTrees_PTB.zip"],
        ["HateXplain-master.zip"],
        ["corpus.TGZ"],
        ["sst/inner/SOStr.txt"],
        ["movies/val.jsonl", "movies/docs/a.txt"],
    ],
)
def test_a_public_set_without_its_kind_gets_a_hint(tmp_path, names):
    path = folder(tmp_path, dict.fromkeys(names, "")) / names[0].partition("/")[0]
    with pytest.raises(InputError, match="write KIND:PATH"):
        read(str(path))


def test_a_windows_drive_letter_is_not_a_kind_of_data():
    assert parse(r"C:\data\texts.csv")[0] is None
    assert (parse(r"SST:C:\data")[0], str(parse(r"sst:C:\data")[1])) == ("sst", r"C:\data")


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("stt:folder", {}, "Did you mean 'sst'"),
        ("hatexplian", {}, "Did you mean 'hatexplain'"),
        ("sst:", {}, "No path follows"),
        ("movies.tar.gz", {}, "KIND:PATH"),
        ("texts.csv", {"split": "test"}, "has no splits"),
        (None, {"split": "test"}, "has no splits"),
        ("sst:folder", {"split": "tset"}, "Did you mean 'test'"),
        ("sst:folder", {"layout": Layout(text_column="a")}, "--text-column is for your own table"),
    ],
)
def test_mistakes_in_naming_data(source, settings, message):
    with pytest.raises(InputError, match=message):
        read(source, **settings)
