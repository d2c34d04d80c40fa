"""The readers of SQuAD and CoNLL files, on model-written samples and on XQuAD and WNUT 2017."""

import gzip
import json
import re
import zipfile

import pytest

from whyword.data.sources import language_of, read
from whyword.data.tables.layout import Layout
from whyword.errors import InputError

CONTEXT = "Zoë opened the café in 1998. It sells crème brûlée. The café closes at six."
ANSWERS = {
    "When did it open?": "1998",
    "What does it sell, and then?": "brûlée. The café",
    "Who is Bo?": None,
}
TAGGED = "José B-PER\nNúñez I-PER\nleft O\n# O\nMünchen B-LOC\n\nNothing O\nhere O\n\nZoë B-PER\n"


def flat(**changes):
    rows = [
        {
            "id": f"q{number}",
            "context": CONTEXT,
            "question": question,
            "answers": {"text": [text, "café"], "answer_start": [CONTEXT.index(text), 15]}
            if text
            else {"text": [], "answer_start": []},
        }
        for number, (question, text) in enumerate(ANSWERS.items())
    ]
    rows[0] |= changes
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def nested(indent=1):
    questions = [
        {
            "id": f"q{number}",
            "question": question,
            "answers": [{"text": text, "answer_start": CONTEXT.index(text)}] if text else [],
            "is_impossible": not text,
        }
        for number, (question, text) in enumerate(ANSWERS.items())
    ]
    article = {"title": "A café", "paragraphs": [{"qas": questions, "context": CONTEXT}]}
    return json.dumps({"version": "v2.0", "data": [article]}, ensure_ascii=False, indent=indent)


SAMPLES = [("squad", "a.json", nested()), ("squad", "a.jsonl", flat()), ("conll", "a.conll", TAGGED)]
each_sample = pytest.mark.parametrize(("kind", "name", "text"), SAMPLES, ids=["nested", "flat", "conll"])


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def marked(example):
    return [example.text[start:end] for _, start, end in example.rationale]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", nested()),
        ("a.jsonl", nested(None)),
        ("a.jsonl", flat()),
        ("a.json", flat()),
        ("a.json", re.sub(r'"\w+":', lambda key: key[0].upper(), nested())),
        ("a.json", re.sub(r'(?<=start": )\d+', r'"\g<0>"', nested()).replace('"1998"', "1998")),
    ],
    ids=["nested", "nested on a line", "flat", "flat as json", "upper case", "other types"],
)
def test_squad_gives_each_question_its_first_answer_and_its_sentences(saved, name, text):
    dataset = read(f"squad:{saved(name, text)}")
    first, second = dataset.examples
    assert (first.id, first.text, first.text_pair, first.answer) == (
        "q0",
        CONTEXT,
        "When did it open?",
        "1998",
    )
    assert first.answer_span == (23, 27)
    assert (first.query_segment, marked(first)) == (1, ["Zoë opened the café in 1998."])
    assert marked(second) == ["It sells crème brûlée.", "The café closes at six."]
    assert (dataset.skipped, dataset.failures, dataset.notes) == ({"unanswerable": 1}, [], [])


def test_squad_reads_parquet_and_a_single_row(saved, tmp_path):
    import pyarrow
    from pyarrow import parquet

    parquet.write_table(
        pyarrow.Table.from_pylist([*map(json.loads, flat().splitlines())]), tmp_path / "a.parquet"
    )
    expected = read(f"squad:{saved('a.jsonl', flat())}").examples
    assert read(f"squad:{tmp_path / 'a.parquet'}").examples == expected
    assert read(f"squad:{saved('a.json', flat().splitlines()[0])}").examples == expected[:1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answers": {"text": ["1998"], "answer_start": [22]}}, "answer_start 22 points at ' 199', not at"),
        ({"answers": {"text": ["six."], "answer_start": [-4]}}, "answer_start -4 is no position"),
        ({"answers": {"text": ["1998"]}}, "no first answer"),
        ({"answers": None}, "no first answer"),
        ({"context": " "}, "'context' is empty"),
        ({"question": 7}, "'question' holds 7"),
        ({"context": "a" * 1_000_001}, "over 1,000,000 characters"),
    ],
)
def test_squad_names_a_bad_question_and_reads_the_others(saved, change, message):
    dataset = read(f"squad:{saved('a.jsonl', flat(**change))}")
    (failure,) = dataset.failures
    assert failure.startswith("Line 1 of 'a.jsonl', question 'q0': ")
    assert message in failure
    assert [example.id for example in dataset.examples] == ["q1"]
    assert dataset.skipped == {"unanswerable": 1, "unreadable_row": 1}


def test_conll_gives_an_example_for_each_entity(saved):
    dataset = read(f"conll:{saved('a.conll', TAGGED)}")
    assert [(e.id, e.labels, e.focus, marked(e)) for e in dataset.examples] == [
        ("1-1", ("B-PER",), (0, 10), ["José Núñez"]),
        ("1-2", ("B-LOC",), (18, 25), ["München"]),
        ("3-1", ("B-PER",), (0, 3), ["Zoë"]),
    ]
    first = dataset.examples[0]
    assert [first.text[start:end] for _, start, end in first.words] == [
        "José",
        "Núñez",
        "left",
        "#",
        "München",
    ]
    assert (dataset.skipped, dataset.failures, dataset.notes) == ({"no_entity": 1}, [], [])


@pytest.mark.parametrize(
    "tags",
    [
        "I-PER I-PER B-PER I-LOC O I-LOC",
        "B-PER I-PER B-PER B-LOC O B-LOC",
        "B-PER E-PER S-PER S-LOC O S-LOC",
        "B-PER L-PER U-PER U-LOC O U-LOC",
        "I-PER E-PER I-PER I-LOC O I-LOC",
        "b-per I-PER b-per b-loc o b-loc",
    ],
)
def test_conll_finds_the_same_entities_in_every_scheme(saved, tags):
    lines = "".join(f"{word} {tag}\n" for word, tag in zip("abcdef", tags.split(), strict=True))
    examples = read(f"conll:{saved('a.conll', lines)}").examples
    assert [marked(example) for example in examples] == [["a b"], ["c"], ["d"], ["f"]]
    assert examples[0].labels[0].upper() == "B-PER"
    assert examples[-1].labels[0].upper() in ("B-LOC", "S-LOC", "U-LOC")


@pytest.mark.parametrize(
    "text",
    [
        TAGGED.replace(" ", "\t").replace("\n\n", "\n\t\n"),
        TAGGED.replace(" ", "  NN I-NP ").replace("\n", " \n"),
        "-DOCSTART- -X- O\n\n" + TAGGED.replace("\n\n", "\n-DOCSTART- O\n"),
        "# text = Plan O\n" + TAGGED.replace("\n\n", "\n\n\n# id 7\tdomain=en\n"),
        TAGGED.rstrip().replace("\n", "\r"),
    ],
)
def test_conll_reads_every_layout(saved, text):
    assert read(f"conll:{saved('a.conll', text)}") == read(f"conll:{saved('a.conll', TAGGED)}")


def test_conll_keeps_odd_words(saved):
    text = '#\tO\n#id\tO\n10\u00a0000\tO\n"\tO\nNew York\tB-LOC\n'
    (example,) = read(f"conll:{saved('a.tsv', text)}").examples
    assert (example.text, len(example.words)) == ('# #id 10\u00a0000 " New York', 5)


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("Bo B-PER\nleft\n", "Line 2 lacks a word or a tag"),
        ("Bo B-PER\n\tO\n", "Line 2 lacks a word or a tag"),
        ("Bo PER\n", "Line 1 has 'PER' in column 2, which is no tag"),
        ("Bo B-ORG|B-PER\n", "which is no tag"),
        ("#bo\nleft O\n", "Line 1 lacks a word or a tag"),
        ("Bo B-PER\n# left\n", "Line 2 has 'left' in column 2"),
        ('""""\tO\nBo\tB-PER\n', "a spreadsheet's quotation marks"),
        ("in O\nNew York B-LOC\n", "Line 2 has 3 columns, and most lines have 2"),
        ("1 Bo B-PER\n2 left O\n", "Line 1 has 3 columns, and most lines have 2"),
        ("Bo B-PER\n" * 100_000, "over 2,000 words"),
        ("o" * 1_000_001 + " B-PER\n", "1,000,000 characters"),
    ],
    ids=range(11),
)
def test_conll_names_a_bad_sentence_and_reads_the_others(saved, sentence, message):
    dataset = read("conll:" + str(saved("a.conll", f"{sentence}\n{TAGGED}")))
    (failure,) = dataset.failures
    assert failure.startswith("Sentence 1 of 'a.conll': ")
    assert message in failure
    assert len(dataset.examples) == 3


@each_sample
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_saved_another_way_gives_the_same_examples(saved, kind, name, text, encoding):
    expected = read(f"{kind}:{saved(name, text)}").examples
    content = (text + "\n\n").replace("\n", "\r\n").encode(encoding)
    for path in (saved(name, content), saved(f"{name}.gz", gzip.compress(content))):
        dataset = read(f"{kind}:{path}")
        assert dataset.examples == expected
        assert bool(dataset.notes) == (encoding == "cp1252")


@each_sample
def test_a_folder_or_an_archive_with_one_fitting_file_is_read(saved, tmp_path, kind, name, text):
    files = saved(name, text), saved("LICENSE.txt", "Use it freely."), saved("info.json", '{"size": 3}')
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for file in files:
            archive.write(file, f"top/{file.name}")
    expected = read(f"{kind}:{files[0]}").examples
    assert read(f"{kind}:{tmp_path}").examples == read(f"{kind}:{tmp_path / 'set.zip'}").examples == expected
    saved("b" + name, text)
    with pytest.raises(InputError, match=f"several files .*'{name}', 'b{name}'"):
        read(f"{kind}:{tmp_path}")


@pytest.mark.parametrize(
    "names",
    [
        ("eng.train", "eng.testa", "eng.testb"),
        ("train.txt", "valid.txt", "TEST.TXT"),
        ("set17train.conll", "set.dev.conll", "set.test.annotated"),
    ],
)
def test_a_split_is_chosen_by_file_name(saved, tmp_path, names):
    for name in names:
        saved(name, TAGGED)
    found = [read(f"conll:{tmp_path}", split=split).name for split in ("train", "dev", "test", "valid", None)]
    assert found == [*names, *names[1:]]
    with pytest.raises(InputError, match="has no dev split"):
        read(f"conll:{tmp_path / names[0]}", split="dev")


def test_a_damaged_split_is_not_passed_over(saved, tmp_path):
    saved("train-v2.0.json", nested())
    saved("dev-v2.0.json", nested()[:50])
    with pytest.raises(InputError, match=r"dev-v2\.0\.json: The JSON is malformed"):
        read(f"squad:{tmp_path}")


@each_sample
def test_a_file_without_its_prefix_is_refused_with_the_prefix(saved, tmp_path, kind, name, text):
    saved("LICENSE.txt", "Use it freely.")
    for path in (saved(name, text), tmp_path, saved(f"{name}.gz", gzip.compress(text.encode("utf-16")))):
        with pytest.raises(InputError, match=re.escape(f"Write {kind}:{path},")):
            read(str(path))


def test_tables_that_resemble_the_formats_are_still_read(saved, tmp_path, monkeypatch):
    assert read(str(saved("a.jsonl", flat())), layout=Layout(text_column="context")).examples
    assert read(str(saved("b.jsonl", flat(text="A fine film indeed.")))).examples
    assert read(str(saved("c.tsv", "text\tlabel\nA fine film.\tB\nA dull film.\tO\n"))).examples
    monkeypatch.chdir(tmp_path)
    assert read(saved("squad", "A fine film.\n").name).examples


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("squad", "Write squad:PATH"),
        ("conll:", "Write conll:PATH"),
        ("conll:missing", "does not exist"),
        ("conll:.", "no file with an ending of CoNLL"),
        ("squad:a.json", "neither 'paragraphs' nor 'answers'"),
        ("conll:a.json", "which is no tag"),
    ],
)
def test_a_wrong_source_gets_one_line(saved, tmp_path, monkeypatch, source, message):
    monkeypatch.chdir(tmp_path)
    saved("a.json", '[{"text": "A fine film."}]')
    with pytest.raises(InputError, match=message) as caught:
        read(source)
    assert "\n" not in str(caught.value)


def test_a_format_has_no_language():
    assert language_of("squad:a.json") is language_of("conll:a.conll") is None


def test_xquad(data):
    dataset = read(f"squad:{data / 'xquad'}")
    examples = dataset.examples
    assert len(examples) == (data / "xquad/xquad.en.json").read_bytes().count(b'"question":') == 1_190
    assert (len({e.id for e in examples}), len({e.text for e in examples})) == (1_190, 240)
    assert not dataset.skipped
    assert all(e.answer in e.text[e.rationale[0][1] : e.rationale[-1][2]] for e in examples)


@pytest.mark.parametrize(
    ("split", "name", "count"), [("dev", "emerging.dev.conll", 836), (None, "emerging.test.annotated", 1_079)]
)
def test_wnut17(data, split, name, count):
    dataset = read(f"conll:{data / 'wnut17'}", split=split)
    text = (data / "wnut17" / name).read_text(encoding="utf-8")
    entities = re.findall(r"^.+\tB-.+(?:\n.+\tI-.+)*", text, re.MULTILINE)
    expected = [re.sub(r"\t.+", "", entity).replace("\n", " ") for entity in entities]
    assert [e.text[slice(*e.focus)] for e in dataset.examples] == expected
    assert len({e.id for e in dataset.examples}) == count
    assert dataset.skipped == {"no_entity": sum("\tB-" not in each for each in text.strip().split("\n\n"))}
