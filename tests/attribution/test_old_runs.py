"""A run that release 0.1.0 began reads its input as the release did."""

import shutil

import pytest
import zoo

from whyword.data.tables import open_table
from whyword.data.tables.layout import Layout

FIXTURES = zoo.FIXTURES
WRITTEN = {
    "default-index.csv": b",text\n0,A fine film.\n1,A dull film.\n",
    "fasttext.csv": b"__label__good A fine film.\n__label__bad A dull film.\n",
    "japanese.txt": "とても良い映画でした。\n".encode("iso2022_jp"),
    "series.csv": b",opinion\n3,A fine film.\n8,A dull film.\n",
    "urls.csv": b"text,title\nhttps://example.org/a,A fine film indeed\n",
    "folder/1.txt": (FIXTURES / "encodings" / "welsh-iso8859-14.txt").read_bytes(),
    "folder/2.txt": "Søren".encode(),
}
# The release's digest of each input, and the id and a part of the text of its first row.
RELEASED = """
file-names.csv 46d6efebf298df3feee98e754e435779a6206fe5eece71c20941a8ecc73f5c9a 0 voicemail-01.wav
label-studio.json 3cae50fb61bfa0549244757b301c0adc9b5cf0e120606ea9274af01394153c4e 21 journeys.csv
pandas-index.csv d9a1aa80581497ca7ab4bc90b395ac27532da1aac2ad23f170dec9488e5fed67 0 night
fasttext.txt 29b46b9ce4bba678b41b6b1564f2f897f5c040bd7b8c4d66aef93ee44eccf771 0 __label__positive
estonian-cp1257.tsv cd48d55c01b9a450be494d965296dc50a99b757697280cf087f8a552ebebb63b 1 lőbus
french-iso8859-15.csv 57b5e3e09f34528371e4126590c363e4eb266eac1fdf252441122116083611ec 1 c½ur
welsh-iso8859-14.txt 0656ee8af463966727dacbf32002cb686000e07e642acad246ce574475afa577 0 đr
fasttext.csv 46fa8f1e0d6fdd35064ea51021f130d60913b016763b9012289498ed7b63c531 0 __label__good
folder 64063ee052d5a32aec8871f35a4f9af8fd8fa3cb1aac886c3e5c10a154b7f21f 1.txt đr
japanese.txt 09e766451a974fb52cbb4a5de9d770a61d98be788320417c4c8ac85423d5294a 0 $B$H
series.csv 94b38c1827d9587e2c4a29bd93ef98efcb24282732e8d4cb623acb79c6541881 0 opinion
urls.csv 5be7f4872b3455919a662a5c5347de330316b609939e8d7b3684109b066c44eb 0 https
"""
CASES = {name: rest for name, *rest in map(str.split, RELEASED.strip().splitlines())}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("tables", "encodings"):
        shutil.copytree(FIXTURES / name, folder, dirs_exist_ok=True)
    (folder / "folder").mkdir()
    for name, content in WRITTEN.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize("name", CASES)
def test_the_release_s_digest_gives_the_release_s_rows(inputs, name):
    digest, id_, part = CASES[name]
    with open_table(inputs / name, Layout(), annotations=False, resumes=digest) as table:
        rows = list(table)
        assert (table.digest, str(rows[0].id), part in rows[0].text) == (digest, id_, True)
        assert "as it was when this run began" in table.notes[0]
        assert name != "folder" or rows[1].text == "Søren"


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("file-names.csv", Layout(text_column="transcript")),
        ("pandas-index.csv", Layout(id_column="1")),
        ("fasttext.txt", Layout(input_format="fasttext")),
        ("estonian-cp1257.tsv", Layout(encoding="cp1257")),
    ],
)
def test_a_flag_or_another_digest_gives_today_s_reading(inputs, name, layout):
    def opened(layout, resumes):
        with open_table(inputs / name, layout, annotations=False, resumes=resumes) as table:
            return table.digest, list(table)

    assert opened(Layout(), None) == opened(layout, CASES[name][0]) == opened(Layout(), "0" * 64)


def test_an_index_that_counts_the_rows_leaves_the_digest_as_it_was(inputs):
    with open_table(inputs / "default-index.csv", Layout(), annotations=False) as table:
        assert table.digest == "1b26c097925a82247d66fea4373d20a7eca3ba079c16dd1d83d8b4c584aafbb3"
