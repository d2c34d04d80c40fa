"""The readers on the real data sets. Table 5.1 is that of Bartička 2023."""

from functools import cache

import pytest

from whyword.data.sources import read


@cache
def sst(path, split):
    return read(f"sst:{path}", split=split)


def row(dataset):
    positive = sum(example.labels == ("positive",) for example in dataset.examples)
    tokens = sum(len(example.words) for example in dataset.examples)
    return len(dataset.examples), positive, len(dataset.examples) - positive, tokens


@pytest.mark.parametrize("path", ["sst", "sst/trainDevTestTrees_PTB.zip"])
@pytest.mark.parametrize(
    ("split", "expected"), [("dev", (872, 444, 428, 17_046)), (None, (1_821, 909, 912, 35_023))]
)
def test_sst_gives_table_5_1(data, path, split, expected):
    assert row(sst(data / path, split)) == expected


def test_sst_train_shares_no_text_with_test(data):
    train, test = (sst(data / "sst", split).examples for split in ("train", None))
    assert 52_000 < len(train) < 62_000
    held_out = "\n".join(f" {example.text} " for example in test)
    assert not [example.text for example in train[::10] if f" {example.text} " in held_out]


@pytest.mark.parametrize(("name", "count"), [("articles-a.csv", 1_853), ("articles-b.csv", 1_380)])
def test_ctdc(data, name, count):
    dataset = read(f"ctdc:{data / 'ctdc' / name}")
    assert (len(dataset.examples), dataset.failures) == (count, [])
    by_label = dataset.examples[0].keywords.by_label
    assert len(by_label) == 37
    assert sum(map(len, by_label.values())) == pytest.approx(6_730, abs=10)


def test_eraser_movies(data):
    examples = read(f"eraser:{data / 'eraser'}").examples
    assert len(examples) == 199
    assert all(example.rationale and example.text_pair is None for example in examples)
    assert sum(len(example.rationale) for example in examples) == 2_047
    _, start, end = examples[0].rationale[0]
    assert examples[0].text[start:end] == "i even giggled"


def test_hatexplain(data):
    examples = read(f"hatexplain:{data / 'hatexplain'}").examples
    assert len(examples) == 1_924
    assert sum(bool(example.rationale) for example in examples) == 1_106


def test_esnli(data):
    examples = read(f"esnli:{data / 'esnli'}").examples
    assert len(examples) == 90
    assert all(example.rationale and example.text_pair for example in examples)
