"""The reader of users' files: encodings."""

import json

import pytest
import zoo

from whyword.data.tables import read_dataset
from whyword.data.tables.layout import Layout
from whyword.errors import InputError

FIXTURES = zoo.FIXTURES / "encodings"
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
    "La fotografia è splendida e la colonna sonora ancora di più.",
    "Søren købte æbler på torvet.",
    "Schöne Grüße für alle.",
    "It’s “fine” – worth £5.",
]
OTHER = [
    ("Это очень хороший фильм.", "cp1251"),
    ("Πολύ καλή ταινία.", "cp1253"),
    ("Bu film çok güzeldi, oyuncular harikaydı.", "cp1254"),
    ("とても良い映画でした。", "shift_jis"),
    ("とても良い映画でした。" * 9, "iso2022_jp"),
    ("정말 좋은 영화였습니다.", "iso2022_kr"),
    ("电影很好看，我非常喜欢这部电影的故事。", "gbk"),
    (WESTERN[0], "mac-roman"),
]


def read(tmp_path, content, name="a.txt", **layout):
    (tmp_path / name).write_bytes(content)
    return read_dataset(tmp_path / name, Layout(**layout))


def texts(data):
    return [example.text for example in data.examples]


@pytest.mark.parametrize(
    ("text", "encoding"), [*((text, "cp1250") for text in CENTRAL), *((text, "cp1252") for text in WESTERN)]
)
def test_a_windows_encoding_is_detected_from_one_sentence(tmp_path, text, encoding):
    data = read(tmp_path, text.encode(encoding))
    assert texts(data) == [text]
    assert "Windows-125" in data.notes[0]


@pytest.mark.parametrize(("text", "encoding"), OTHER)
def test_other_encodings_are_detected(tmp_path, text, encoding):
    assert texts(read(tmp_path, text.encode(encoding))) == [text]


@pytest.mark.parametrize(
    ("name", "words", "noted"),
    [
        ("estonian-cp1257.tsv", ["lõbus", "Süžee"], "Windows-1257"),
        ("french-iso8859-15.csv", ["cœur", "14 €"], "iso8859-15"),
        ("welsh-iso8859-14.txt", ["sŵn", "tŷ"], "iso8859-14"),
    ],
)
def test_a_file_in_a_rare_encoding_is_read_and_the_note_names_it(name, words, noted):
    data = read_dataset(FIXTURES / name, Layout())
    assert all(word in " ".join(texts(data)) for word in words)
    assert noted in data.notes[0]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Dobrý tøn", "cp1252"),
        ("Così è, non di più.", "cp1252"),
        (CENTRAL[0], "iso8859-2"),
        (CENTRAL[0], "cp852"),
        *OTHER,
    ],
)
def test_a_legacy_encoding_is_never_chosen_silently_and_the_flag_settles_it(tmp_path, text, encoding):
    try:
        message = read(tmp_path, text.encode(encoding)).notes[0]
    except InputError as error:
        message = str(error)
    assert "--encoding" in message
    given = read(tmp_path, text.encode(encoding), encoding=encoding)
    assert (texts(given), given.notes) == ([text], [])


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8"])
@pytest.mark.parametrize("name", ["lines.txt", "one-line.json"])
def test_the_first_byte_beyond_ascii_may_come_late(tmp_path, name, encoding):
    written = [*["plain words " * 50] * 500, CENTRAL[1]]
    content = "\n".join(written) if name == "lines.txt" else json.dumps(written, ensure_ascii=False)
    assert texts(read(tmp_path, content.encode(encoding), name)) == written


@pytest.mark.parametrize("text", ["A \x1b[1mbold\x1b[0m word", "+/v8 +AGE- ~{a~}", "GIF89a is a café"])
def test_utf8_that_resembles_something_else_stays_utf8(tmp_path, text):
    data = read(tmp_path, text.encode())
    assert (texts(data), data.notes) == ([text], [])


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_damaged_utf8_is_not_taken_for_a_legacy_encoding(tmp_path, mark):
    with pytest.raises(InputError, match="Line 2 is not valid utf-8"):
        read(tmp_path, mark + "Un café\n".encode() + "Un thé\n".encode("cp1252"))


@pytest.mark.parametrize("given", [None, "utf-16"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_no_byte_order_mark(tmp_path, encoding, given):
    data = read(tmp_path, "Очень хороший фильм\n一部好电影\n".encode(encoding), encoding=given)
    assert texts(data) == ["Очень хороший фильм", "一部好电影"]


def test_a_byte_order_mark_before_legacy_bytes_is_refused(tmp_path):
    with pytest.raises(InputError, match="Line 1 is not valid utf-8"):
        read(tmp_path, b"\xef\xbb\xbf" + " ".join(CENTRAL).encode("cp1250"))


def test_a_flag_that_contradicts_the_byte_order_mark_is_refused(tmp_path):
    with pytest.raises(InputError, match="byte order mark says utf-8, not cp1250"):
        read(tmp_path, "Good".encode("utf-8-sig"), encoding="cp1250")


def test_the_legacy_files_of_a_folder_are_detected_together(tmp_path):
    written = [*CENTRAL[:7], "č", "Søren"]
    for number, text in enumerate(written):
        (tmp_path / f"{number}.txt").write_bytes(text.encode("utf-8" if text == "Søren" else "cp1250"))
    (tmp_path / "binary").write_bytes(bytes(range(256)))
    data = read_dataset(tmp_path, Layout())
    assert (texts(data), len(data.failures)) == (written, 1)
    assert "Windows-1250" in data.notes[0]
