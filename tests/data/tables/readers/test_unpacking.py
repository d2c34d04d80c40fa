"""The reader of users' files: compressed files, archives, and what pandas and Hugging Face save."""

import bz2
import gzip
import io
import json
import lzma
import shutil
import sys
import tarfile
import tempfile
import zipfile

import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
import zoo
from saved_tables import EXAMPLES, RECORDS, SAVED, as_csv, as_xlsx, read

from whyword.data.tables import open_table, read_dataset
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers import unpacking
from whyword.errors import InputError

FIXTURES = zoo.FIXTURES / "tables"
CSV = as_csv().encode()


def as_zip(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def as_arrow(new):
    out, table = io.BytesIO(), pyarrow.Table.from_pylist(RECORDS)
    with new(out, table.schema) as writer:
        writer.write_table(table, max_chunksize=3)
    return out.getvalue()


PACKED = {
    "a.csv.gz": gzip.compress(CSV[:30]) + gzip.compress(CSV[30:]),
    "a.csv": gzip.compress(CSV),
    "a.jsonl.bz2": bz2.compress(SAVED["clean.jsonl"].encode()),
    "a.json.xz": lzma.compress(SAVED["array.json"]),
    "a.parquet.gz": gzip.compress(SAVED["clean.parquet"]),
    "mac.zip": as_zip({"d/": "", "d/a.csv": CSV, "__MACOSX/d/._a.csv": "x", "d/.DS_Store": "x"}),
    "described.zip": as_zip({"README.txt": "About", "logo.png": "x", "a.xlsx": SAVED["title.xlsx"]}),
    "stream.arrow": as_arrow(pyarrow.ipc.new_stream),
    "file.feather": as_arrow(pyarrow.ipc.new_file),
    "text.xls": as_csv(delimiter="\t").encode(),
    "lists.json": json.dumps({key: [record[key] for record in RECORDS] for key in RECORDS[0]}).encode(),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_packed_table_reads_like_a_plain_one_also_from_standard_input(name, monkeypatch):
    assert read(name, PACKED[name])[0] == EXAMPLES
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PACKED[name])))
    assert read_dataset("-", Layout()).examples == EXAMPLES


@pytest.mark.parametrize("name", ["films.zip", "pandas-columns.json", "column-lists.json", "saved-dataset"])
def test_other_programs_files_of_one_table_agree(name):
    films = read_dataset(FIXTURES / "films.xls", Layout()).examples
    assert (len(films), films[2].id, films[2].text) == (8, "f3", "Smart, funny and full of heart.")
    assert read_dataset(FIXTURES / name, Layout()).examples == films


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", as_zip({"train.csv": CSV, "test.csv": CSV}), r"several tables \('train.csv', 'test.csv'\)"),
        ("a.zip", as_zip({}), "no table"),
        ("a.zip", PACKED["mac.zip"][:-30], "cannot be unpacked"),
        ("a.csv.gz", gzip.compress(CSV)[:-9], "cannot be unpacked"),
        ("a.gz", gzip.compress(gzip.compress(CSV)), "compressed twice"),
        ("a.tgz", gzip.compress(tarfile.TarInfo("a.csv").tobuf()), "tar archive"),
        ("a.xls", "<html><table></table></html>", "HTML or XML"),
        ("a.arrow", PACKED["stream.arrow"][:-40], "not readable Arrow"),
        ("a.json", '{"text": ["a", "b"], "label": [1]}', "differ in length"),
        ("a.json", '{"columns": ["text"], "data": [["a", "b"]]}', "does not fit"),
        ("a.json", '{"text": {"1": "a", "1": "b"}}', "same key twice"),
        ("a.json", '{"opinion": {"a": "A fine film"}}', "could be the JSON's columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_an_unusable_file_gets_one_line(name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(name, content)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lambda content: as_zip({"a.txt": content})])
def test_a_bomb_is_refused_and_leaves_no_file(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(unpacking, "UNPACKED_BYTES_AT_ANY_RATIO", 500_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(InputError, match="unpacks to over 500,000 bytes"):
        read("a", pack(b"a" * 2_000_000))
    assert read("a", pack(CSV))[0] == EXAMPLES
    assert not list(tmp_path.iterdir())


TEXTS, INDEX = ["A fine film.", "A dull film."], [3, 8]


def with_pandas_index(write, index, columns):
    out, metadata = io.BytesIO(), {"pandas": json.dumps({"index_columns": [index]})}
    write(pyarrow.table({"opinion": TEXTS, **columns}, metadata=metadata), out)
    return out.getvalue()


RANGE = {"kind": "range", "name": None, "start": 3, "stop": 13, "step": 5}
FRAMES = {
    "unnamed.csv": ",opinion\n3,A fine film.\n8,A dull film.\n",
    "offset.xlsx": as_xlsx(
        A=[[None, None, "text"], *([None, *row] for row in zip(INDEX, TEXTS, strict=True))]
    ),
    "saved-twice.csv": "Unnamed: 0,text\n3,A fine film.\n8,A dull film.\n",
    "columns.json": json.dumps({"opinion": dict(zip(INDEX, TEXTS, strict=True))}),
    "index.json": json.dumps({key: {"opinion": text} for key, text in zip(INDEX, TEXTS, strict=True)}),
    "split.json": json.dumps({"columns": ["opinion"], "index": INDEX, "data": [[text] for text in TEXTS]}),
    "table.json": json.dumps(
        {
            "schema": {"fields": [], "primaryKey": ["index"]},
            "data": [{"index": key, "opinion": text} for key, text in zip(INDEX, TEXTS, strict=True)],
        }
    ),
    "a.parquet": with_pandas_index(pyarrow.parquet.write_table, "key", {"key": INDEX}),
    "range.parquet": with_pandas_index(pyarrow.parquet.write_table, RANGE, {}),
    "a.feather": with_pandas_index(pyarrow.feather.write_feather, None, {"__index_level_0__": INDEX}),
}


@pytest.mark.parametrize("name", FRAMES)
def test_the_index_of_a_data_frame_gives_the_ids(name):
    rows, notes = read(name, FRAMES[name])
    assert [(int(row.id), row.text) for row in rows] == list(zip(INDEX, TEXTS, strict=True))
    assert "gives the ids" in notes


def test_a_column_of_ids_is_preferred_to_the_index_and_a_stale_range_is_ignored():
    assert read("a.csv", ",id,text\n3,x,Good\n")[0][0].id == "x"
    stale = with_pandas_index(pyarrow.parquet.write_table, {**RANGE, "stop": 99}, {})
    assert [row.id for row in read("a.parquet", stale)[0]] == ["0", "1"]


@pytest.mark.parametrize("name", ["pandas-index.csv", "journeys.ods"])
def test_files_that_pandas_wrote_keep_their_index(name):
    assert [row.id for row in read_dataset(FIXTURES / name, Layout()).examples[:3]] == ["3", "8", "21"]


def test_a_saved_data_set_has_all_its_shards_and_the_names_of_its_classes():
    def labels(name, **layout):
        return [example.labels for example in read_dataset(FIXTURES / name, Layout(**layout)).examples]

    assert labels("two-shards") == [("good",), ("bad",), ()]
    assert labels("two-shards", label_column="tags") == [("x",), ("x", "y"), ()]
    assert labels("two-shards/data-00000-of-00002.arrow") == [("good",), ("bad",)]


def test_a_saved_data_set_with_splits(tmp_path):
    def digest(splits):
        (tmp_path / "dataset_dict.json").write_text(json.dumps({"splits": splits}))
        with open_table(tmp_path, Layout(), annotations=False) as table:
            return table.digest

    shutil.copytree(FIXTURES / "two-shards", tmp_path / "train")
    with pytest.raises(InputError, match=r"several splits \('train', 'test'\)"):
        digest(["train", "test"])
    before, shard = digest(["train"]), tmp_path / "train" / "data-00001-of-00002.arrow"
    shard.write_bytes(shard.read_bytes().replace(b"guard", b"nurse"))
    assert digest(["train"]) != before
    shard.unlink()
    with pytest.raises(InputError, match=r"00002\.arrow does not exist"):
        digest(["train"])
