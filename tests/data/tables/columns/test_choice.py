"""The reader of users' files: the choice of the text column, dotted paths and fastText's lines."""

import json

import pytest
import zoo
from saved_tables import as_csv, read, texts

from whyword.data.example import Example
from whyword.data.tables import read_dataset
from whyword.data.tables.examples import example_from
from whyword.data.tables.layout import Layout
from whyword.errors import InputError

FIXTURES = zoo.FIXTURES / "tables"
PROSE = "The soup was rich and warm."
REFERENCES = [
    "voicemail-01.wav",
    "Annual Report of the Board.pdf",
    "年度报告全文.docx",
    "https://example.org/reviews?page=2",
    "scans/spring/menu",
    r"C:\My Documents\New folder\first scan",
    "3b08c6e3-3c72-4578-ad6c-797f8f7d9b78",
]


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize("name", ["document", "source"])
def test_prose_is_preferred_to_references_whatever_their_name(name, reference):
    rows, notes = read("a.csv", as_csv([("id", name, "transcript"), (1, reference, PROSE)]))
    assert (rows[0].text, "'transcript' was read as the texts" in notes) == (PROSE, True)


@pytest.mark.parametrize(
    "record",
    [
        {"text": "a.wav", "transcript": PROSE},
        {"document": "invoice", "transcript": PROSE},
        {"opinion": PROSE, "meta": {"comment": "Checked twice"}},
        {"data": {"premise": PROSE, "hypothesis": PROSE}},
    ],
)
def test_a_doubtful_text_column_is_asked_for(record):
    with pytest.raises(InputError, match=r"could hold the texts: '.*', '.*'\. Name one with --text-column"):
        read("a.json", json.dumps([record]))


@pytest.mark.parametrize(
    ("record", "text"),
    [
        ({"text": "Good", "notes": PROSE}, "Good"),
        ({"url": REFERENCES[3], "label": "spam"}, REFERENCES[3]),
        ({"message": REFERENCES[3], "status": "ok"}, REFERENCES[3]),
        ({"document": "a.pdf", "comment": PROSE}, PROSE),
        ({"opinion": PROSE, "user": {"about": "I like long walks"}}, PROSE),
        ({"file": "a.csv", "data": {"text": "Good"}}, "Good"),
        ({"file": "a.csv", "a": {"b": {"opinion": PROSE}}}, PROSE),
    ],
)
def test_the_text_column(record, text):
    assert texts("a.json", json.dumps([record])) == [text]


def test_one_dictionary_is_read_by_its_names_alone():
    assert example_from({"message": REFERENCES[3], "about": PROSE}).text == REFERENCES[3]


def test_exports_with_file_names_have_their_prose_read():
    assert read_dataset(FIXTURES / "file-names.csv", Layout()).examples[0].text.startswith("The soup")
    layout = Layout(label_column="annotations.0.result.0.value.choices")
    first = read_dataset(FIXTURES / "label-studio.json", layout).examples[0]
    assert first == Example("The night train was clean and left on time.", id=21, labels=["positive"])


def test_every_column_may_be_a_path_and_a_name_with_a_dot_wins():
    record = {"a.b": "Flat", "a": {"b": "Deep", "c.d": [{"E": "Second"}, 7]}, "why": {"words": ["flat"]}}
    late = [record] * 300 + [{**record, "late": {"label": "x"}}]
    paths = {"pair_column": "a.c.d.0.e", "id_column": "a.c.d.1", "rationale_column": "why.words"}
    rows, _ = read("a.json", json.dumps(late), text_column="a.b", label_column="late.label", **paths)
    assert rows[-1] == Example("Flat", text_pair="Second", id=7, labels=["x"], rationale=[(0, 0, 4)])
    with pytest.raises(InputError, match=r"Did you mean 'data\.text'"):
        read("a.json", json.dumps([{"data": {"text": PROSE}}]), text_column="data.txet")


@pytest.mark.parametrize("name", ["a.txt", "a.train", "a.csv"])
def test_fasttext_prefixes_are_labels(name):
    lines = ["__label__a __label__b Slow, but good.", "No label here", "__label__a\tOn __label__b words"]
    rows, notes = read(name, "\r\n".join(lines))
    assert [(row.text, row.labels) for row in rows] == [
        ("Slow, but good.", ("a", "b")),
        ("No label here", ()),
        ("On __label__b words", ("a",)),
    ]
    assert "words are labels" in notes
    assert texts(name, "\n".join(lines), input_format="txt") == lines
