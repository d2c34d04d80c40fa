"""The reader of users' files: encodings, labels and rationales."""

import numpy as np
import pytest

from whyword.data.example import Example
from whyword.data.tables import example_from, read_dataset
from whyword.data.tables.layout import Layout
from whyword.errors import InputError

CENTRAL = [
    "Příliš žluťoučký kůň úpěl ďábelské ódy.",
    "Ten film byl opravdu skvělý.",
    "Ztráta času, nedoporučuji.",
    "Dobře natočené, ale dlouhé.",
    "Herci hráli výborně.",
    "Lístek č. 5 stál 90 Kč, zbytečně.",
    "Těžší než první díl.",
    "Veľmi dobrý film, odporúčam.",
    "Bardzo dobry dzień, dziękuję.",
    "Gyönyörű és erős film.",
]
WESTERN = [
    "Un film très réussi, à voir.",
    "Le père et la mère sont là.",
    "A café crème, très naïve.",
    "El niño y la señora, ¿qué tal?",
    "Não gostei das canções.",
    "Così è, non di più.",
    "Søren købte æbler på torvet.",
    "Schöne Grüße für alle.",
    "It’s “fine” – worth £5.",
]


def read(tmp_path, content, **layout):
    (tmp_path / "a.txt").write_bytes(content)
    return read_dataset(tmp_path / "a.txt", Layout(**layout))


@pytest.mark.parametrize(
    ("text", "encoding"), [*((text, "cp1250") for text in CENTRAL), *((text, "cp1252") for text in WESTERN)]
)
def test_one_sentence_shows_its_code_page(tmp_path, text, encoding):
    data = read(tmp_path, text.encode(encoding))
    assert data.examples[0].text == text
    assert "Windows-125" in data.notes[0]


def test_evidence_late_in_a_file_counts(tmp_path):
    data = read(tmp_path, (("plain words " * 50 + "\n") * 200 + CENTRAL[1]).encode("cp1250"))
    assert data.examples[-1].text == CENTRAL[1]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Dobrý tøn", "cp1252"),
        ("Это очень хороший фильм.", "cp1251"),
        ("Πολύ καλή ταινία.", "cp1253"),
        ("とても良い映画でした。", "shift_jis"),
        (CENTRAL[0], "iso8859-2"),
        (CENTRAL[0], "cp852"),
        (WESTERN[0], "mac-roman"),
    ],
)
def test_a_doubtful_encoding_needs_the_flag(tmp_path, text, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path, text.encode(encoding))
    assert read(tmp_path, text.encode(encoding), encoding=encoding).examples[0].text == text


def test_damaged_utf8_is_not_taken_for_a_code_page(tmp_path):
    with pytest.raises(InputError, match="Line 2 is not valid utf-8"):
        read(tmp_path, "Un café\n".encode() + "Un thé\n".encode("cp1252"))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_in_another_script(tmp_path, encoding):
    data = read(tmp_path, "Очень хороший фильм\n一部好电影\n".encode(encoding))
    assert [example.text for example in data.examples] == ["Очень хороший фильм", "一部好电影"]


TEXT = "😀 Dull, so dull: dullness well-made 10-15"
DULL = [(0, 2, 6), (0, 11, 15)]


@pytest.mark.parametrize(
    ("rationale", "spans"),
    [
        ([[2, 6], [11, 15]], DULL),
        ([[0, 11, 15], [0, 2.0, 6]], DULL),
        ([{"start": 2, "end": 6, "text": "Dull"}, {"start": 11, "end": 15}], DULL),
        (np.array([[2, 6], [11, 15]]), DULL),
        ("[[2, 6], [11, 15]]", DULL),
        ("[(2, 6), (11, 15)]", DULL),
        ("2-6; 11-15", DULL),
        (["dull"], DULL),
        ("['dull']", DULL),
        ("dull; rains", [*DULL, (1, 3, 8)]),
        ("Dull, so", [(0, 2, 10)]),
        ("so, well-made", [(0, 8, 10), (0, 26, 35)]),
        ("下雨", [(1, 11, 13)]),
        ([[1, 0, 2]], [(1, 0, 2)]),
        ("[]", []),
        (float("nan"), []),
    ],
)
def test_rationales(rationale, spans):
    example = example_from({"text": TEXT, "text_pair": "It rains 今天下雨", "rationale": rationale})
    assert list(example.rationale) == spans


@pytest.mark.parametrize(
    ("rationale", "message"),
    [
        (["ness"], "not in the text"),
        ("well", "not in the text"),
        ([[2, 99]], "no part of the text"),
        ([[1, 0, 2]], "no part of the text"),
        ([0, 1], "neither a span nor a word"),
        ([[2.5, 6]], "neither a span nor a word"),
        ([{"start": 3, "end": 7, "text": "Dull"}], "holds 'ull,'"),
        ("10-15", "a span or a word"),
        ("[[2, 6]", "malformed"),
        ("['so' 'dull']", "malformed"),
        pytest.param("[" * 5000, "nested over", id="deep"),
        (5, "cannot be read"),
    ],
)
def test_bad_rationales(rationale, message):
    with pytest.raises(InputError, match=message):
        example_from({"text": TEXT, "rationale": rationale})


@pytest.mark.parametrize(
    ("label", "labels"),
    [
        (" pos ", ["pos"]),
        (0, ["0"]),
        (np.float32(1), ["1"]),
        (True, ["true"]),
        ("[1, 2]", ["1", "2"]),
        ("['a', 'b']", ["a", "b"]),
        ("[other]", ["[other]"]),
        (None, []),
    ],
)
def test_labels(label, labels):
    assert example_from({"Sentence": "Good", "label": label}) == Example("Good", labels=labels)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"words": "Good"}, "has no text"),
        ({"review": "Good", "comment": "Bad"}, "ambiguous"),
        ({"text": "Good", "label": {"a": 1}}, "neither a string nor a number"),
    ],
)
def test_bad_records(record, message):
    with pytest.raises(InputError, match=message):
        example_from(record)
