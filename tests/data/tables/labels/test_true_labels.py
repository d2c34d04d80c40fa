"""Labels as people publish them: withheld, joined in one cell, or with a column each."""

import json

import pyarrow.parquet
import pytest
import zoo
from saved_tables import as_csv, read

import whyword
from whyword.attribution.tally import Tally
from whyword.data.example import Example
from whyword.data.given import dataset_of
from whyword.data.tables import open_table, read_dataset
from whyword.data.tables.labels.kept import label_column, with_labels
from whyword.data.tables.layout import Layout
from whyword.errors import InputError
from whyword.evaluation.labels import match_labels, restore_spellings, with_label_columns
from whyword.model.head import Head
from whyword.training.datasets import folds_by_text, for_training
from whyword.training.recipe import Recipe, TrainingJob

FIXTURES = zoo.FIXTURES / "tables"
TINY = FIXTURES.parent / "reference" / "tiny-bert"
COLUMNS = FIXTURES / "label-columns.csv"
MODERATOR = Head(("rude", "spam", "threat"), "sigmoid")
MARKED = [(), ("rude",), ("spam",), ("rude", "threat"), (), ("rude", "spam"), ("threat",), ()]


def labels_of(examples):
    return [example.labels for example in examples]


def kept_labels(path, named=None, of_model=(), **layout):
    """Returns the labels that `explain` writes into its records."""
    with open_table(path, Layout(**layout), annotations=False) as table:
        kept, _ = label_column(table, named)
        return labels_of(with_labels(row, kept, of_model) for row in table)


def job_for(data, dev=None, **layout):
    own, held = for_training(str(data), dev and str(dev), Layout(**layout), None)
    return TrainingJob("model", Recipe(), 0, own.examples, held.examples)


def test_a_class_label_of_minus_one_is_no_label():
    path = FIXTURES / "unlabelled.parquet"
    labels = labels_of(read_dataset(path, Layout()).examples)
    assert (labels.count(()), set(labels)) == (2, {(), ("0",), ("1",)})
    assert kept_labels(path) == labels == labels_of(dataset_of(pyarrow.parquet.read_table(path)).examples)
    job = job_for(path)
    assert (job.labels, len(job.train) + len(job.dev), job.multi_label) == (["0", "1"], 6, False)


def test_a_plain_table_keeps_minus_one():
    assert labels_of(dataset_of(pyarrow.table({"text": ["a", "b"], "label": [-1, 1]})).examples) == [
        ("-1",),
        ("1",),
    ]


def test_only_an_accepted_label_is_true():
    path, wanted = FIXTURES / "prodigy.jsonl", [("positive",), ("negative",)] * 2 + [()] * 4
    data = read_dataset(path, Layout())
    listed = dataset_of(map(json.loads, path.read_text().splitlines()))
    assert labels_of(data.examples) == labels_of(listed.examples) == kept_labels(path) == wanted
    assert "'answer' is reject, ignore or empty: 4." in data.notes[-1]
    assert kept_labels(path, "answer")[4] == ("reject",)


def test_an_answer_that_is_no_decision_withholds_nothing():
    rows, _ = read("a.csv", "text,label,answer\nGood,a,reject\nBad,b,Paris\n")
    assert labels_of(rows) == [("a",), ("b",)]


def test_a_rejected_row_has_no_rationale_and_is_not_trained_on(tmp_path):
    rows = [
        {"text": f"Film {n}", "label": ["a", "b"], "spans": [[0, 4]], "answer": answer}
        for n, answer in enumerate(["accept", "accept", "reject", None])
    ]
    (path := tmp_path / "a.json").write_text(json.dumps(rows))
    assert [len(example.rationale) for example in read_dataset(path, Layout()).examples] == [1, 1, 0, 0]
    assert [example.text for example in job_for(path, path).train] == ["Film 0", "Film 1"]


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["0", "1", "1,0"], [("0",), ("1",), ("1", "0")]),
        (["3,7", "14, 2,5"], [("3", "7"), ("14", "2", "5")]),
        (["joy", "fear", "joy, fear", "joy,awe"], [("joy",), ("fear",), ("joy", "fear"), ("joy", "awe")]),
        (["a", "b", "a|b"], [("a",), ("b",), ("a", "b")]),
        (["1;2", "3"], [("1", "2"), ("3",)]),
        (["1,0", "2,0"], [("1",), ("2",)]),
        (["0,0", "1,0", "n/a"], [("0",), ("1",), ("n/a",)]),
        (["4", "4,5", "5"], [("4",), ("4,5",), ("5",)]),
        (["0,25", "0,05"], [("0,25",), ("0,05",)]),
        (["Food", "Food, drink"], [("Food",), ("Food, drink",)]),
        (["a", "b", '["a,b"]'], [("a",), ("b",), ("a,b",)]),
    ],
)
def test_the_whole_column_decides_what_separates_labels(cells, wanted):
    rows, _ = read("a.csv", as_csv([("text", "label"), *(("Good", cell) for cell in cells)]))
    assert labels_of(rows) == wanted
    assert labels_of(dataset_of([{"text": "Good", "label": cell} for cell in cells]).examples) == wanted


def test_joined_numbers_are_several_labels_in_every_command(tmp_path):
    path, layout = FIXTURES / "emotions.tsv", {"text_column": "1", "label_column": "2"}
    (dev := tmp_path / "dev.tsv").write_text("So glad, and thank you.\t1,0\tx\n")
    job = job_for(path, dev, **layout)
    assert (job.labels, job.multi_label, labels_of(job.dev)) == (["0", "1", "2"], True, [("1", "0")])
    assert kept_labels(path, "2", text_column="1") == labels_of(job.train)


def test_a_model_s_label_with_a_comma_stays_whole():
    rows, _ = read("a.csv", 'text,label\nGood,a\nGood,b\nGood,"a,b"\n')
    assert restore_spellings(rows, Head(("a", "b", "a,b"), "softmax"), {}, Tally())[2].labels == ("a,b",)


def test_spellings_are_merged_across_the_files_of_a_training():
    job = job_for(FIXTURES / "spelling-data.csv", FIXTURES / "spelling-dev.csv")
    assert (job.labels, job.dev[0].labels) == (["Bad", "Good"], ("Good",))


@pytest.mark.parametrize("named", [None, "rude", "rude,spam,threat", "3, 4, 5"])
def test_columns_that_are_named_as_the_model_s_labels_are_those_labels(named):
    examples = with_label_columns(read_dataset(COLUMNS, Layout(label_column=named)).examples, MODERATOR)
    assert labels_of(examples) == kept_labels(COLUMNS, named, MODERATOR.labels) == MARKED
    assert all(example.is_labelled and not example.columns for example in examples)


def test_label_columns_may_have_another_spelling_and_unknown_rows():
    cells = [(True, "0E+00"), ("FALSE", "１"), (-1, -1), (None, None)]
    examples = [Example("a", columns={"Hate Speech": a, "spam": b, "age": 3}) for a, b in cells]
    examples = with_label_columns(examples, Head(("hate_speech", "spam"), "sigmoid"))
    assert [(e.labels, e.is_labelled, e.columns) for e in examples] == [
        (labels, bool(labels), {"age": 3}) for labels in (("hate_speech",), ("spam",), (), ())
    ]


@pytest.mark.parametrize(
    "example",
    [
        Example("a", columns={"rude": 0.9, "spam": 0.1, "threat": 0}),
        Example("a", columns={"rude": 1, "spam": 0}),
        Example("a", labels="spam", columns={"rude": 1, "spam": 0, "threat": 0}),
    ],
)
def test_probabilities_a_missing_column_and_other_labels_leave_the_examples_alone(example):
    examples = [example]
    assert with_label_columns(examples, MODERATOR) is examples


@pytest.mark.parametrize(
    ("labels", "advice"),
    [
        (("rude", "spam", "threat", "vulgar"), "A,B,C"),
        (("LABEL_0", "LABEL_1", "LABEL_2"), "A,B,C"),
        (("toxic", "junk", "menace"), "A,B,C"),
        (("rude", "polite"), "--labels 0=polite,1=rude,"),
    ],
)
def test_one_label_s_column_is_never_mapped_by_position(labels, advice):
    examples = read_dataset(COLUMNS, Layout(label_column="rude")).examples
    with pytest.raises(InputError, match=advice):
        match_labels(examples, Head(labels, "sigmoid"), {}, Tally())


def test_a_label_column_with_another_value_makes_a_bad_row():
    (row,), _ = read("a.csv", "text,a,b\nGood,1,0.7\n", label_column="a,b")
    assert row.error == "Line 2: The label column 'b' holds '0.7'. Write 0 or 1."


def test_compare_takes_a_row_of_zeros_for_a_row_without_a_label():
    model = whyword.load(lambda texts: [[0.9, 0.8 * ("fool" in t)] for t in texts], classes=["spam", "rude"])
    comparison = whyword.compare(
        model, COLUMNS, methods=["random"], protocol="thesis", metrics=["sufficiency"]
    )
    assert comparison.examples == 5  # three rude rows and two of spam, though every row is taken for spam


def test_train_takes_several_label_columns(tmp_path, run):
    command = "train", "--model", TINY, "--epochs", 1, "--out", tmp_path / "out", "--data", COLUMNS
    status, _, err = run(*command)
    assert (status, "--label-column A,B,C" in err) == (2, True)
    record = json.loads(run(*command, "--format", "json", "--label-column", "rude,spam,threat")[1])
    assert (record["labels"], record["multi_label"], record["examples"]) == (list(MODERATOR.labels), True, 7)


def test_copies_of_a_text_share_a_fold():
    examples = [Example(f"Film {number % 6}") for number in range(18)]
    folds = folds_by_text(examples, 3, 0)
    assert sorted(position for fold in folds for position in fold) == list(range(18))
    assert [len({examples[position].text for position in fold}) for fold in folds] == [2, 2, 2]


def test_a_dev_text_that_is_trained_on_is_not_scored(tmp_path):
    (dev := tmp_path / "dev.csv").write_text("text,label\nA warm and funny film.,Good\nA new film.,Bad\n")
    assert [example.text for example in job_for(FIXTURES / "spelling-data.csv", dev).dev] == ["A new film."]
