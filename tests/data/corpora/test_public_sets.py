"""The readers of the public sets, on tiny files written here."""

import json
import tempfile
from collections import Counter

import pytest
from public_sets import folder, tarred, treebank, zipped

from whyword.data import archives
from whyword.data.corpora import downloads
from whyword.data.sources import read
from whyword.data.tables.layout import Layout
from whyword.errors import InputError


@pytest.fixture(params=[folder, zipped, tarred])
def pack(request, tmp_path):
    return lambda files: request.param(tmp_path / "set", {f"top/{n}": text for n, text in files.items()})


def pieces(example, spans):
    return [(example.text, example.text_pair)[segment][start:end] for segment, start, end in spans]


TREES = {"trees/test.txt": "(1 (2 -LRB-) (1 (0 dull) (2 2\xa01/2)))\n(2 (2 a) (2 film))\n"}


def test_sst_drops_neutral_sentences_and_flips_negative_ones(pack):
    dataset = read(f"sst:{pack(treebank() | TREES)}")
    (example,) = dataset.examples
    assert (example.id, example.labels) == ("2", ("negative",))
    assert pieces(example, example.words) == ["a", "dull", "(", "2\xa01/2", ")", "film"]
    assert example.word_values == pytest.approx([0, 0.4, 0, 0, 0, 0])
    assert not dataset.skipped
    assert not dataset.notes


def test_sst_train_has_long_polar_phrases_but_none_that_is_held_out(pack):
    examples = read(f"sst:{pack(treebank())}", split="train").examples
    assert {example.text: example.labels for example in examples} == {
        "a very warm and funny little film": ("positive",),
        "warm and funny little film": ("positive",),
        "a ( dull ) film": ("negative",),
    }


def test_sst_warns_of_an_incomplete_dictionary(tmp_path):
    files = treebank()
    files["sentiment_labels.txt"] += "999|0.5\n"
    assert "approximate" in read(f"sst:{folder(tmp_path, files)}").notes[0]


def test_sst_trees(pack):
    (example,) = read(f"sst:{pack(TREES)}").examples
    assert (example.text, example.labels) == ("( dull 2\xa01/2", ("negative",))
    assert example.word_values == pytest.approx([0, 0.4, 0])


@pytest.mark.parametrize("split", ["dev", "val", "Validation"])
def test_names_of_the_dev_split(tmp_path, split):
    assert read(f"sst:{folder(tmp_path, treebank())}", split=split).examples[0].id == "4"


PMI = "category,keyword,PMI\nSPO,hokeje,8\npol,vláda,4\npol,dnes,1.5\nkul,film,9\n"


def test_ctdc_takes_its_37_classes_from_the_train_split(pack):
    files = {f"{n:05}_c{n % 37}_spo.txt": "Text.\n" for n in range(73)}  # c36 occurs once
    files |= {"dev/00001_spo_c36.txt": "Hokej.\n", "dev/00002_c36.txt": "Nic.", "dev/00001_spo.tok": "x"}
    path = pack(files | {"PMI.csv": PMI})
    dataset = read(f"ctdc:{path}")
    (example,) = dataset.examples
    assert (example.id, example.text, example.labels) == ("00001", "Hokej.", ("spo",))
    assert example.keywords.by_label == {"spo": {"hokej"}}
    assert dataset.skipped == {"only_rare_classes": 1}
    assert len(read(f"ctdc:{path}", split="train").examples) == 73
    with pytest.raises(InputError, match=r"no test split\. Choose from: dev, train"):
        read(f"ctdc:{path}", split="test")


def test_ctdc_lines(tmp_path):
    lines = "Asi ~5 gólů.~spo~buk\nTabulka:\n  \n  1. Brno~spo\nBez štítku\nVláda.~pol\nVláda.~pol\n"
    folder(tmp_path, {"news.csv": lines, "PMI.csv": PMI, "classes.json": '{"spo": 0, "pol": 1}'})
    dataset = read(f"ctdc:{tmp_path / 'news.csv'}")
    assert [(example.text, example.labels) for example in dataset.examples] == [
        ("Asi ~5 gólů.", ("spo",)),
        ("Tabulka:\n  1. Brno", ("spo",)),
        ("Vláda.", ("pol",)),
    ]
    assert dataset.skipped == {"duplicate": 1, "unreadable_row": 1}
    assert dataset.failures[0].startswith("Line 5 of")
    assert "buk" in dataset.notes[0]
    (keywords,) = {example.keywords for example in dataset.examples}
    assert (keywords.language, keywords.by_label) == ("czech", {"pol": {"vlád"}, "spo": {"hokej"}})


@pytest.mark.parametrize(
    ("line", "encoding", "flag"),
    [
        ('Řekl "ano".~pol\r\n', "utf-8-sig", None),
        ('Řekl "ano".~pol\r', "utf-16", None),
        ('Řekl "ano".~ POL ~\n', "cp1250", "cp1250"),
        ('"Řekl ""ano"".~pol";;\n', "utf-8", None),
    ],
)
def test_ctdc_lines_as_people_save_them(tmp_path, line, encoding, flag):
    (tmp_path / "news.csv").write_bytes(line.encode(encoding))
    dataset = read(f"ctdc:{tmp_path / 'news.csv'}", layout=Layout(encoding=flag))
    assert [(example.text, example.labels) for example in dataset.examples] == [('Řekl "ano".', ("pol",))]
    assert any("no PMI.csv" in note for note in dataset.notes)


def annotation(name, query, *evidence, **more):
    marked = [[{"docid": docid, "start_token": start, "end_token": end}] for docid, start, end in evidence]
    record = {"annotation_id": name, "classification": "POS", "query": query, "evidences": marked}
    return json.dumps(record | more) + "\n"


def test_eraser_with_a_constant_query(pack):
    test = annotation("a", "Good?", ("a", 1, 3), ("a", 2, 4)) + annotation("b", "Good?", ("a", 4, 9))
    files = {"docs/a": "a fine\n\nwarm  film .\n", "test.jsonl": test, "val.jsonl": annotation("a", "Good?")}
    path = pack(files)
    dataset = read(f"eraser:{path}")
    (example,) = dataset.examples
    assert (example.text, example.text_pair, example.labels) == ("a fine warm film .", None, ("POS",))
    assert pieces(example, example.rationale) == ["fine warm", "warm film"]
    assert "past the end" in dataset.failures[0]
    assert read(f"eraser:{path}", split="dev").examples[0].rationale == ()


def test_eraser_with_queries_that_differ(pack):
    test = annotation("1", "is it wet ?", ("a", 0, 1)) + annotation("2", "is it dry ?", docids=["a"])
    path = pack({"docs/a": "rain falls", "test.jsonl": test})
    first, second = read(f"eraser:{path}").examples
    assert pieces(first, first.words) == ["rain", "falls", "is", "it", "wet", "?"]
    assert (second.text, second.text_pair) == ("rain falls", "is it dry ?")
    assert (first.query_segment, first.rationale) == (1, ((0, 0, 4),))
    first, _ = read(f"eraser-query-first:{path}").examples
    assert (first.text, first.query_segment, first.rationale) == ("is it wet ?", 0, ((1, 0, 4),))


def test_eraser_refuses_a_record_that_is_nested_too_deeply(tmp_path):
    with pytest.raises(InputError, match="is not an ERASER data set"):
        read(f"eraser:{folder(tmp_path, {'test.jsonl': '[' * 100_000})}")


def test_eraser_with_two_documents(pack):
    texts = {"x_hypothesis": "it is wet", "x_premise": "rain falls"}
    docs = "".join(json.dumps({"docid": docid, "document": text}) + "\n" for docid, text in texts.items())
    test = annotation("x", "Relation?", ("x_hypothesis", 2, 3), docids=list(texts))
    (example,) = read(f"eraser:{pack({'docs.jsonl': docs, 'test.jsonl': test})}").examples
    assert (example.text, example.rationale) == ("rain falls", ((1, 6, 9),))


@pytest.mark.parametrize("in_one_file", [True, False])
@pytest.mark.parametrize("marked", [["premise"], ["hypothesis"], ["hypothesis", "premise"], []])
def test_erasers_esnli_has_both_texts_wherever_the_evidence_is(tmp_path, marked, in_one_file):
    texts = {"1.jpg#0_hypothesis": "it is wet", "1.jpg#0_premise": "rain falls"}
    docs = "".join(json.dumps({"docid": docid, "document": text}) + "\n" for docid, text in texts.items())
    files = {"docs.jsonl": docs} if in_one_file else {f"docs/{name}": text for name, text in texts.items()}
    evidence = [(f"1.jpg#0_{part}", 0, 1) for part in marked]
    files["test.jsonl"] = annotation("1.jpg#0", "Relation?", *evidence, docids=None)
    (example,) = read(f"eraser:{folder(tmp_path, files)}").examples
    assert (example.text, example.text_pair) == ("rain falls", "it is wet")
    first_words = {"premise": "rain", "hypothesis": "it"}
    assert set(pieces(example, example.rationale)) == {first_words[part] for part in marked}


def test_eraser_counts_empty_tokens_in_docs_jsonl(tmp_path):
    docs = json.dumps({"docid": "a", "document": "a  fine\n\nwarm film"})
    test = annotation("a", "Good?", ("a", 1, 3), ("a", 5, 6), ("a", 4, 4), ("a", -1, -1))
    dataset = read(f"eraser:{folder(tmp_path, {'docs.jsonl': docs, 'test.jsonl': test})}")
    (example,) = dataset.examples
    assert (example.text, pieces(example, example.rationale)) == ("a fine warm film", ["fine", "film"])
    assert dataset.notes == ["Pieces of evidence that give no position are left out: 2."]


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [("hatexplain", "two", "one two"), ("hatexplain-union", "one two", "one two three")],
)
def test_hatexplain_takes_the_majority_label_and_combines_rationales(pack, kind, first, second):
    def post(labels, *rationales):
        annotators = [{"label": label} for label in labels.split()]
        return {"post_tokens": ["one", "two", "three"], "annotators": annotators, "rationales": rationales}

    posts = {
        "a": post("offensive normal offensive", [1, 1, 0], [0, 1, 0]),
        "b": post("hatespeech hatespeech offensive", [1, 1, 0], [0, 1, 1], [1, 0, 0]),
        "c": post("normal normal normal"),
        "tie": post("normal offensive hatespeech", [1, 0, 0], [1, 0, 0]),
        "short": post("offensive offensive normal", [1], [1, 0, 0]),
    }
    divisions = {"test": [*posts, "absent"], "val": []}
    files = {"dataset.json": json.dumps(posts), "post_id_divisions.json": json.dumps(divisions)}
    dataset = read(f"{kind}:{pack(files)}")
    assert [(e.labels[0], pieces(e, e.rationale)) for e in dataset.examples] == [
        ("offensive", [first]),
        ("hatespeech", [second]),
        ("normal", []),
    ]
    assert dataset.skipped == {"no_majority_label": 1, "not_in_dataset_json": 1, "unreadable_row": 1}


def test_both_kinds_of_hatexplain_share_one_download(tmp_path, monkeypatch):
    monkeypatch.setenv("WHYWORD_CACHE", str(tmp_path))
    monkeypatch.delattr(downloads, "_download")  # so that the test cannot reach a real host
    cached = folder(tmp_path / "hatexplain", {"dataset.json": "", "post_id_divisions.json": ""})
    assert downloads.fetch("hatexplain-union") == downloads.fetch("hatexplain") == cached


def test_esnli_takes_the_majority_on_both_segments(pack):
    header = "pairID,gold_label,Sentence1,Sentence2," + ",".join(
        f"Sentence{sentence}_marked_{annotator}" for annotator in "123" for sentence in "12"
    )
    rows = [
        "p1,neutral,A dog runs.,It  plays,A *dog* *runs.*,It *plays*,"
        " A dog *runs.*,It plays,A dog runs.,It *plays*",
        "p2,neutral,A dog runs.,It plays,*dog*,It plays,A dog runs.,It plays,A dog runs.,It plays",
    ]
    dataset = read(
        f"esnli:{pack({'esnli_test.csv': chr(10).join([header, *rows]), 'esnli_dev.csv': header})}"
    )
    (example,) = dataset.examples
    assert (example.id, example.text_pair, example.labels) == ("p1", "It plays", ("neutral",))
    assert example.rationale == ((0, 6, 11), (1, 3, 8))
    assert dataset.failures[0].startswith("Line 3 of")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty folder that is both the working folder and the place for temporary files."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.chdir(tmp_path / "scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


@pytest.mark.parametrize(("archive", "top"), [(zipped, "../"), (zipped, ""), (tarred, "./")])
def test_reading_an_archive_leaves_no_file_behind(tmp_path, scratch, archive, top):
    path = archive(tmp_path / "set", {f"{top}00001_spo.txt": "Hokej.", f"{top}PMI.csv": PMI})
    assert read(f"ctdc:{path}").examples[0].keywords.by_label == {"spo": {"hokej"}}
    assert set(tmp_path.rglob("*")) == {scratch, path}


def test_a_tar_member_that_points_outside_the_archive_is_refused(tmp_path, scratch):
    path = tarred(tmp_path / "set", {"../00001_spo.txt": "Hokej."})
    with pytest.raises(InputError, match=r"damaged archive.*outside"):
        read(f"ctdc:{path}")
    assert not list(tmp_path.rglob("*.txt"))


@pytest.mark.parametrize("archive", [zipped, tarred])
def test_an_archive_that_is_too_large_is_not_unpacked(tmp_path, monkeypatch, archive):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 5)
    with pytest.raises(InputError, match="unpacks to 6 bytes"):
        read(f"ctdc:{archive(tmp_path / 'set', {'00001_spo.txt': 'Hokej.'})}")


@pytest.mark.parametrize("flag", [None, "cp1250"])
def test_a_set_may_mix_unicode_and_legacy_files(tmp_path, flag):
    text = "Ten film byl opravdu skvělý."
    for number, encoding in enumerate(["cp1250", "utf-8", "utf-16"]):
        (tmp_path / f"{number}_kul.txt").write_bytes(text.encode(encoding))
    dataset = read(f"ctdc:{tmp_path}", layout=Layout(encoding=flag))
    assert [example.text for example in dataset.examples] == [text] * 3
    assert any("Windows-1250" in note for note in dataset.notes) == (flag is None)


@pytest.mark.parametrize("kind", ["sst", "ctdc", "eraser", "hatexplain", "esnli"])
@pytest.mark.parametrize("name", ["absent", "empty", "cut.tgz", "cut.zip", "other.txt"])
def test_a_wrong_path_gives_a_one_line_error(tmp_path, kind, name):
    (tmp_path / "empty").mkdir()
    (tmp_path / "other.txt").write_text("Something else\n")
    for path in (archive(tmp_path / "cut", treebank()) for archive in (zipped, tarred)):
        path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=name) as raised:
        read(f"{kind}:{tmp_path / name}")
    assert "\n" not in str(raised.value)


def test_the_bundled_set_is_balanced_and_credited():
    dataset = read(None)
    assert Counter(example.labels for example in dataset.examples) == {("positive",): 30, ("negative",): 30}
    assert all(example.rationale and "[" not in example.text for example in dataset.examples)
    assert pieces(dataset.examples[4], dataset.examples[4].rationale) == ["never dull"]
    assert "model-written and model-labelled" in dataset.notes[0]
