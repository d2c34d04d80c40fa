"""`whyword audit`: its outputs, its exit status, resuming, and a cluster."""

import csv
import json
from itertools import count
from pathlib import Path

import audit_world
import pandas as pd
import pytest

import whyword

MODEL = "--model", "audit_world:misled", "--class", "bad", "--class", "good"
AUDIT = "audit", "--data", "reviews.csv", *MODEL, "--format", "json"
TO_FILE = "--output", "out/a.json"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(audit_world.reviews(150)).to_csv("reviews.csv", index=False)
    Path("out").mkdir()


@pytest.fixture
def seen(monkeypatch):
    """Collects the texts that the model gets. It is interrupted once it has had `stop_after` of them."""

    class Seen(list):
        stop_after = None

    texts, misled = Seen(), audit_world.misled

    def counting(batch):
        if texts.stop_after is not None and len(texts) >= texts.stop_after:
            raise KeyboardInterrupt
        texts.extend(batch)
        return misled(batch)

    monkeypatch.setattr(audit_world, "misled", counting)
    return texts


def test_every_output_at_once(run):
    flags = [part for ending in ("html", "json", "csv") for part in ("--output", f"out/a.{ending}")]
    status, out, _ = run(*AUDIT, *flags, "--versus", "audit_world:sound", "--train-data", "reviews.csv")
    record = json.loads(out)
    assert (status, sorted(path.name for path in Path("out").iterdir())) == (0, ["a.csv", "a.html", "a.json"])
    assert whyword.read("out/a.json").to_dict() == record
    assert (record["shortcuts"][0]["text"], record["shortcuts"][0]["training"]["rows"]) == (
        "Sent from my phone",
        20,
    )
    with Path("out/a.csv").open(encoding="utf-8-sig") as file:
        assert [row["id"] for row in csv.DictReader(file)] == record["suspect_labels"]
    assert 'takes "Sent from my phone" to mean good' in run(*AUDIT[:-2])[1]


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_audit(run):
    clean, frame = json.loads(run(*AUDIT)[1]), pd.read_csv("reviews.csv")
    frame["label"] = [label.upper() if n % 2 else label for n, label in enumerate(frame["label"])]
    Path("reviews.csv").write_text("Reviews;;;\n\n" + frame.to_csv(sep=";", index=False), encoding="utf-16")
    assert json.loads(run(*AUDIT)[1]) | {"warnings": []} == clean | {"warnings": []}


def test_fail_under_is_a_gate(run):
    accuracy = json.loads(run(*AUDIT)[1])["accuracy"]["mean"]
    assert run(*AUDIT, "--fail-under", accuracy)[0] == 0
    status, out, err = run(*AUDIT, "--fail-under", accuracy + 0.001, *TO_FILE)
    assert (status, "Failed: The accuracy" in err, Path("out/a.json").read_text()) == (1, True, out)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--fail-under 90", "from 0 to 1"),
        ("--fail-under nan", "from 0 to 1"),
        ("--output a.png", ".html"),
        ("--output reviews.csv --overwrite", "output is the input"),
        ("--slice-column shop", "source"),
        ("--train-data absent.csv", "In the training data"),
        ("--workers 1 --scheduler here", "one of them"),
    ],
)
def test_mistakes_are_refused_before_the_model_runs(run, seen, flags, message):
    status, _, err = run(*AUDIT, *flags.split())
    assert (status, message in err, seen) == (2, True, [])


@pytest.mark.parametrize("flags", ["--fail-under 0.5", "--output a.csv"])
def test_a_gate_and_a_table_to_relabel_need_labels(run, flags):
    pd.read_csv("reviews.csv")[["text"]].to_csv("reviews.csv", index=False)
    status, _, err = run(*AUDIT, *flags.split())
    assert (status, "needs true labels" in err, run(*AUDIT)[0]) == (2, True, 0)


def test_a_stopped_audit_resumes_and_gives_the_unbroken_record(run, seen):
    unbroken, total = run(*AUDIT)[1], len(seen)
    seen[:], seen.stop_after = [], total // 2
    status, _, err = run(*AUDIT, *TO_FILE)
    assert (status, "same command to resume" in err) == (130, True)
    seen[:], seen.stop_after = [], None
    status, out, err = run(*AUDIT, *TO_FILE)
    assert (status, out, "Resuming" in err, len(seen) < 0.9 * total) == (0, unbroken, True, True)
    assert [path.name for path in Path("out").iterdir()] == ["a.json"]


def test_kept_work_is_never_used_for_another_model(run, seen):
    seen.stop_after = 300
    run(*AUDIT, *TO_FILE)
    other = [part.replace("misled", "sound") for part in AUDIT]
    assert run(*other, *TO_FILE)[1] == run(*other)[1]


def test_a_function_that_keeps_failing_stops_the_audit_and_loses_nothing(run, monkeypatch):
    unbroken, misled, sent = run(*AUDIT)[1], audit_world.misled, count()
    with monkeypatch.context() as patch:
        patch.setattr(
            audit_world,
            "misled",
            lambda texts: misled(texts) if max(next(sent) for _ in texts) < 150 else 1 / 0,
        )
        status, _, err = run(*AUDIT, *TO_FILE)
    assert (status, "ZeroDivisionError" in err, "resumes there" in err) == (2, True, True)
    status, out, err = run(*AUDIT, *TO_FILE)
    assert (status, out, "Resuming: 150 of 150 texts" in err) == (0, unbroken, True)
