"""The spellings of a table's labels, and how they are matched to a model's."""

import pytest
import zoo
from saved_tables import as_csv, read

import whyword
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.data.tables import read_dataset
from whyword.data.tables.examples import example_from
from whyword.data.tables.layout import Layout
from whyword.errors import InputError
from whyword.evaluation.labels import match_labels, restore_spellings
from whyword.model.head import Head

FIXTURES = zoo.FIXTURES / "tables"


def outputs(labels, model, given=None):
    """Returns the model's output for each label of a table's rows, and the notes."""
    examples, _ = read("a.csv", as_csv([("text", "label"), *(("Good", label) for label in labels)]))
    arguments = Head(tuple(model), "softmax"), given or {}, (tally := Tally())
    examples = restore_spellings(examples, *arguments)
    matched = match_labels(examples, *arguments)
    return [matched[label] for example in examples for label in example.labels], " ".join(tally.notes)


@pytest.mark.parametrize(
    ("name", "labels", "note"),
    [
        ("float-labels.csv", {"0", "1"}, "whole number"),
        ("doccano.csv", {"music", "plot"}, 'split at "#"'),
        ("label-case.csv", {"bad", "good"}, "'Good' as 'good'"),
    ],
)
def test_a_table_has_the_classes_that_were_meant(name, labels, note):
    data = read_dataset(FIXTURES / name, Layout())
    assert {label for example in data.examples for label in example.labels} == labels
    assert any(example.labels[1:] for example in data.examples) == (name == "doccano.csv")
    assert note in data.notes[0]


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("-1.00", ["-1"]),
        ("1,0", ["1"]),
        ("1.20e+01", ["12"]),
        ("a#b#c", ["a", "b", "c"]),
        ("C##Python#F#", ["C#", "Python", "F#"]),
        ('["a#b"]', ["a#b"]),
        *((label, [label]) for label in ("1.5", "1,000", "01", "v1.0", "C#", "#tag", "issue #5", "C#/.NET")),
    ],
)
def test_the_labels_in_a_cell(cell, labels):
    assert list(example_from({"text": "Good", "label": cell}).labels) == labels


def test_the_commonest_spelling_is_kept():
    written = ["CAFÉ", "cafe\u0301", "café", "café", "cafe", "café#CAFÉ"]
    rows, _ = read("a.csv", as_csv([("text", "label"), *(("Good", label) for label in written)]))
    assert [row.labels for row in rows] == [("café",)] * 4 + [("cafe",), ("café",)]


@pytest.mark.parametrize(
    ("labels", "model", "given", "wanted"),
    [
        (["Spam", "spam", "ham"], ["HAM", "SPAM"], None, [1, 1, 0]),
        (["Spam", "spam", "spam"], ["Spam", "spam"], None, [0, 1, 1]),
        (["Spam", "spam", "spam"], ["no", "yes"], {"Spam": "yes"}, [1, 1, 1]),
        (["Spam", "spam", "spam"], ["no", "yes"], {"Spam": "yes", "spam": "no"}, [1, 0, 0]),
        (["1.0", "0.0"], ["no", "yes"], {"0": "no", "1.0": "YES"}, [1, 0]),
        (["1.0", "0.0"], ["0.0", "1.0"], None, [1, 0]),
        (["1.0", "0.0"], ["LABEL_0", "LABEL_1"], None, [1, 0]),
        (["a#b", "a"], ["a", "b"], None, [0, 1, 0]),
        (["a#b", "a"], ["a", "a#b"], None, [1, 0]),
        (["1", "2"], ["LABEL_0", "LABEL_1"], {"1": "LABEL_0", "2": "LABEL_1"}, [0, 1]),
    ],
)
def test_labels_are_matched_in_any_spelling_that_the_model_allows(labels, model, given, wanted):
    assert outputs(labels, model, given)[0] == wanted


NUMBERED = ["LABEL_0", "LABEL_1", "LABEL_2"]


@pytest.mark.parametrize(
    ("labels", "model", "given", "hint"),
    [
        ("312", NUMBERED, None, "1=LABEL_0,2=LABEL_1,3=LABEL_2,"),
        ("312", NUMBERED, {"3": "LABEL_2"}, "1=LABEL_0,2=LABEL_1,3=LABEL_2,"),
        ("12", "01", None, "1=0,2=1,"),
        ("12", ["bad", "good"], None, "1=bad,2=good,"),
        ("01", ["very bad", "good"], None, "'0=very bad,1=good',"),
    ],
)
def test_the_hint_for_numbered_labels_is_the_whole_mapping(labels, model, given, hint):
    with pytest.raises(InputError, match=f"--labels {hint} or"):
        outputs(labels, model, given)


def test_labels_that_may_count_from_zero_or_one_are_asked_about():
    with pytest.raises(InputError, match="--labels 1=LABEL_1; if from 1, pass --labels 1=LABEL_0,2=LABEL_1,"):
        outputs("12", NUMBERED)
    assert outputs("12", NUMBERED, {"1": "LABEL_1"}) == ([1, 2], "")
    assert outputs("02", NUMBERED) == ([0, 2], "")


def test_two_spellings_that_were_merged_cannot_be_mapped_apart():
    head, given = Head(("no", "yes"), "softmax"), {"Spam": "yes", "spam": "no"}
    with pytest.raises(InputError, match="two labels"):
        match_labels([Example("Good", labels="spam")], head, given, Tally())


def test_a_target_may_have_another_case_if_one_label_fits(tiny):
    assert whyword.explain(tiny, "A dull film.", method="random", target="NEGATIVE").target == "negative"
    head = Head(("Spam", "spam"), "softmax")
    assert (head.index("Spam"), head.index("spam")) == (0, 1)
    with pytest.raises(InputError, match="Unknown label 'SPAM'"):
        head.index("SPAM")
