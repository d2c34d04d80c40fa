"""With the training data, an audit links errors to training rows and exports the suspect ones."""

import csv
import json
from pathlib import Path

import pandas as pd
import pytest
from audit_world import reviews
from zoo import TINY_BERT

import whyword

AUDIT = "audit", "--data", "reviews.csv", "--train-data", "train.csv", "--format", "json"
FUNCTION = "--model", "audit_world:sound", "--class", "bad", "--class", "good"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(reviews(16, planted=0, noise=0.3)).to_csv("reviews.csv", index=False)
    training = pd.DataFrame(reviews(40, planted=0, seed=1))
    training.assign(id="t" + training["id"]).to_csv("train.csv", index=False)


def test_an_errors_teachers_are_the_rows_that_lower_its_true_label(run, tiny):
    names = dict(zip(["bad", "good"], tiny.labels, strict=True))
    labels = ",".join(map("=".join, names.items()))
    status, out, _ = run(*AUDIT, "--model", TINY_BERT, "--labels", labels, "--suspects", "suspects.csv")
    record = json.loads(out)
    error = record["details"][record["errors"][0]]
    (found,) = whyword.influence(tiny, [error["text"]], "train.csv", error["labels"][0], None, labels=names)
    scores = {row.id: row.score for row in found.rows}
    teachers = [scores[row["id"]] for row in error["taught_by"]]
    assert (status, len(teachers), max(teachers) < 0) == (0, 5, True)
    assert sum(teachers) / 5 < sum(scores.values()) / len(scores)
    with Path("suspects.csv").open(encoding="utf-8-sig") as file:
        exported = [(row["id"], row["text"], row["new_label"]) for row in csv.DictReader(file)]
    assert exported == [(each["id"], each["text"], "") for each in record["training"]["suspects"]]
    assert (len(exported), record["training"]["rows"], len(record["row_digests"])) == (4, 40, 16)
    assert f"taught most by training row {error['taught_by'][0]['id']}" in str(
        whyword.Audit.from_dict(record)
    )


def test_a_model_without_gradients_is_audited_without_tracing(run):
    record = json.loads(run(*AUDIT, *FUNCTION)[1])
    assert ("training" in record, "not traced to training rows" in " ".join(record["left_out"])) == (
        False,
        True,
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ([*AUDIT, "--suspects", "suspects.csv"], "gradients"),
        ([*AUDIT[:3], "--suspects", "suspects.csv"], "needs --train-data"),
        ([*AUDIT, "--suspects", "train.csv", "--overwrite"], "output is the input"),
    ],
)
def test_suspects_that_cannot_be_written_are_refused(run, command, message):
    status, out, err = run(*command, *FUNCTION)
    assert (status, out, message in err) == (2, "", True)
