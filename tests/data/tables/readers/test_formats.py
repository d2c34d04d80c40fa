"""The reader of users' files: formats, dialects, headers and columns."""

import io
import json
import random
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_tables import EXAMPLES, HEADER, SAVED, as_csv, as_xlsx, read, texts

from whyword.data.example import Example
from whyword.data.tables import BadRow, open_table, read_dataset
from whyword.data.tables.layout import Layout
from whyword.data.tables.readers.formats import FORMATS, Format
from whyword.data.tables.rows import Row, Source
from whyword.defaults import MOST_CHARACTERS
from whyword.errors import InputError


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them_read_like_clean_ones(name):
    assert read(name, SAVED[name])[0] == EXAMPLES


@pytest.mark.parametrize("name", SAVED)
def test_the_format_of_standard_input_is_detected(name, monkeypatch):
    content = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    with open_table("-", Layout(), annotations=True) as table:
        assert list(table) == list(table) == EXAMPLES


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("empty-rows.csv", "Empty rows skipped: 3"),
        ("title.csv", "header is line 3"),
        ("crlf.csv", "CRLF"),
        ("title.xlsx", "sheet 'Data'"),
        ("unicode-text.txt", "read as csv"),
    ],
)
def test_a_note_reports_each_choice(name, note):
    assert note in read(name, SAVED[name])[1]
    assert read("clean.csv", SAVED["clean.csv"])[1] == ""


PROSE = ["Slow, but never dull.", '"Great" is too kind', "007", "Odd, long, and loud, I think."]


@pytest.mark.parametrize(
    ("name", "header"), [("a.csv", "text\n"), ("a.csv", ""), ("a.tsv", "Review\n"), ("a.txt", ""), ("a", "")]
)
def test_one_column_keeps_its_commas_and_its_first_text(name, header):
    rows, _ = read(name, header + "\n\n".join(PROSE))
    assert rows == [Example(text, id=str(position)) for position, text in enumerate(PROSE)]


@pytest.mark.parametrize(
    "content",
    [
        "A fine film indeed,1\nNot my thing at all,0\n",
        "pos\tA fine film indeed\npos\tNot my thing at all\n",
        "A fine film indeed,review\nNot my thing at all,review\n",
        "stars;what did you think of it?\n5;A fine film indeed\n1;Not my thing at all\n",
        "Feedback\nwho,comment\nAl,A fine film indeed\nBo,Not my thing at all\n",
        "A fine film indeed|x, y\nNot my thing at all|x, y\n",
        "No.,text\nx,A fine film indeed\ny,Not my thing at all\n",
        "review,opinion\n5,A fine film indeed\n1,Not my thing at all\n",
    ],
)
def test_the_header_and_the_text_column_are_found(content):
    assert texts("a.csv", content) == ["A fine film indeed", "Not my thing at all"]


def test_a_doubtful_first_row_is_settled_by_a_name_or_a_number():
    content = "Superb\nA fine film indeed\n"
    with pytest.raises(InputError, match="could be a header or a text"):
        read("a.csv", content)
    assert texts("a.csv", content, text_column="superb") == ["A fine film indeed"]
    assert texts("a.csv", content, text_column="1") == ["Superb", "A fine film indeed"]


def test_quotes_in_an_unquoted_tsv_stay_text():
    wanted = ['" so it begins', "plain", 'so it ends "']
    assert texts("a.tsv", "sentence\tlabel\n" + "".join(f"{text}\t1\n" for text in wanted)) == wanted


@pytest.mark.parametrize("names", ["premise,hypothesis", "Sentence 1,Sentence 2", "text,text_pair"])
def test_pairs_of_columns_are_found_by_name(names):
    assert read("a.csv", f"{names}\nIt rains.,It is wet.\n")[0] == [
        Example("It rains.", text_pair="It is wet.", id="0")
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "id,text\n,\n", "no rows"),
        ("a.csv", "review,comment\nGood film,Bad seats\n", "'review', 'comment'.*--text-column"),
        ("a.csv", "id,a,b\n1,One two three,Four five six\n", "--text-column"),
        ("a.csv", "text,text\nGood,Bad\n", "Several columns are named"),
        ("a.csv", "Slow, but never dull.\nBad, and long too.\n", "--delimiter"),
        ("a.csv", 'id,text\n1,"open\n2,next\n', "line 2 would swallow"),
        ("a.csv", 'id,text\n1,"open\n2,next\n3,a 12"\n', "line 2 would swallow"),
        ("a.csv", "text\nGood\nBad\0\n", "Line 3 holds a NUL"),
        ("a.csv", random.Random(0).randbytes(5000), "binary"),
        ("a.csv.gz", b"\x1f\x8b\x08", "cannot be unpacked"),
        ("a", "A fine film,1\nA poor one,0\n", "--input-format"),
        ("a.json", "[" * 100_000, "nested over"),
        ("a.json", '[{"text": "a"},]', "malformed"),
        ("a.json", '{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "no single array"),
        ("a.jsonl", "plain words\n", "--input-format"),
        ("a.parquet", "text\nGood\n", "not readable Parquet"),
        ("a.xlsx", "text\nGood\n", "not a readable workbook"),
        ("a.xlsx", as_xlsx(A=[["text"], ["a"]], B=[["text"], ["b"]]), "--sheet"),
        ("a.xlsx", as_xlsx(A=[["text"], *[[]] * 9999, {"XFD": "far"}]), "XFD10001 lies far"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_an_unusable_file_is_refused_when_opened(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=message) as caught:
        read_dataset(tmp_path / name, Layout())
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"text_column": "txet"}, "Did you mean 'text'"),
        ({"encoding": "hex"}, "Unknown encoding"),
        ({"delimiter": "::"}, "one character"),
        ({"input_format": "xml"}, "Choose from"),
        ({"sheet": "A"}, "no workbook"),
    ],
)
def test_a_wrong_flag_is_refused(layout, message):
    with pytest.raises(InputError, match=message):
        read("a.csv", as_csv(), **layout)


def test_a_format_is_one_entry_in_the_registry(monkeypatch):
    def read_words(file, layout):
        rows = [Row(f"Word {n}", {"text": word}) for n, word in enumerate(file.read().split(), 1)]
        return Source(["text"], lambda: rows)

    monkeypatch.setitem(FORMATS, "words", Format(read_words))
    assert texts("a.words", "Slow dull") == texts("a", "Slow dull", input_format="words") == ["Slow", "dull"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": " ", "label": 1}', "empty"),
        ('{"text": 5}', "no text"),
        ('{"text": "a"', "malformed"),
        ('{"text": "a", "text": "b"}', "same key twice"),
        ('{"text": "\\ud83d"}', "half of a character"),
        ("7", "neither an object"),
        pytest.param("[" * 100_000, "nested over", id="deep"),
        pytest.param("1" * 10_000, "number too long", id="digits"),
        pytest.param(json.dumps({"text": "a" * (MOST_CHARACTERS + 1)}), "over 1,000,000", id="long"),
    ],
)
def test_a_bad_line_does_not_affect_the_other_lines(line, cause):
    (first, bad, last), _ = read("a.jsonl", f'{{"text": "a"}}\n{line}\n{{"text": "b"}}\n')
    assert (first.id, bad.id, last.id) == ("0", "1", "2")
    assert bad.error.startswith("Line 2: ")
    assert cause in bad.error


@pytest.mark.parametrize("line", ["x,Slow, but good,pos", "x,Slow, but good,", 'x,"Great" film,pos'])
def test_a_row_with_stray_cells_or_quotes_is_bad(line):
    rows, _ = read("a.csv", as_csv() + line + "\ny,Fine,pos\n")
    assert [type(row) for row in rows[3:]] == [Example, BadRow, Example]
    assert rows[4].error.startswith("Line 7: ")


TEXT = st.text(
    st.sampled_from("ab ,;|\t\n\"'é😀\u2028[{1") | st.characters(categories=["L", "P"]), max_size=30
)


@settings(max_examples=60)
@given(
    st.lists(TEXT.filter(str.strip), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_is_written_is_read_back(written, delimiter, encoding, ending):
    rows = [HEADER, *((f"r{n}", text, "pos") for n, text in enumerate(written))]
    table = as_csv(rows, delimiter=delimiter, lineterminator=ending)
    lines = ending.join(json.dumps({"text": text}, ensure_ascii=False) for text in written)
    assert texts("a.csv", table.encode(encoding)) == written
    assert texts("a.jsonl", lines.encode(encoding)) == written
    assert texts("a.json", json.dumps(written).encode(encoding)) == written


def test_a_fence_and_a_title_without_a_header_are_no_texts():
    (row, fence), _ = read("a.csv", "```csv\ntext,label\nGood,a\n```\n")
    assert (row.text, "code fence" in fence.error) == ("Good", True)
    (title, *rows), _ = read("a.tsv", "Spring report\nGood\t1\nBad\t0\n", text_column="1")
    assert ("may be a title" in title.error, [row.text for row in rows]) == (True, ["Good", "Bad"])
