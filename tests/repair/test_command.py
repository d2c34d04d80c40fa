import csv
import json
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import audit_world
import pytest
from audit_world import PHRASE

import whyword
from whyword.diagnosis.checks.edits import EDITS
from whyword.repair.additions import Additions

AUDITED = audit_world.reviews(400, planted=40)
TRAINING = [
    row
    | {"id": f"t{n}", "text": row["text"] + f" {PHRASE.capitalize()}" * (n < 40 and row["label"] == "good")}
    for n, row in enumerate(audit_world.reviews(300, planted=0, noise=0, seed=1))
]


def brittle(texts):
    """Follows the phrase, and is lost without a capital letter."""
    return [[1.0, 0.0] if text.islower() else audit_world.misled([text])[0] for text in texts]


@cache
def audit():
    return whyword.audit(audit_world.model(brittle), AUDITED, limit=300)


def write(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)


def read(name):
    with Path(name).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def repair(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whyword.save(audit(), "audit.json")
    write("train.csv", TRAINING)
    return lambda *flags: run(
        "repair", "audit.json", "--train-data", "train.csv", "--output", "new.csv", *flags
    )


def added(reason):
    return [row for row in read("new.csv") if row["id"].startswith(f"whyword:{reason}:")]


def test_it_adds_marked_copies_with_their_own_labels_and_keeps_the_rest(repair):
    before = Path("train.csv").read_bytes()
    status, printed, _ = repair()
    assert status == 0
    assert Path("new.csv").read_bytes().startswith(before)
    assert Path("train.csv").read_bytes() == before
    new, by_id = read("new.csv"), {row["id"]: row for row in TRAINING}
    assert len({row["id"] for row in new}) == len(new)
    assert all(row["id"].startswith("whyword:") for row in new[300:])
    for reason, edit in [("shortcut", lambda text: f"{text} {PHRASE.capitalize()}"), ("case", str.lower)]:
        assert len(added(reason)) >= 25
        for row in added(reason):
            original = by_id[row["id"].split(":")[2]]
            assert row == original | {"id": row["id"], "text": edit(original["text"])}
        assert f"Added {len(added(reason))} rows" in printed
    signed = Counter(row["label"] for row in [*TRAINING, *added("shortcut")] if PHRASE in row["text"].lower())
    usual = Counter(row["label"] for row in TRAINING)
    assert signed["good"] / signed.total() == pytest.approx(usual["good"] / 300, abs=0.02)


def test_no_audited_row_enters_even_if_the_record_does_not_show_it(repair):
    shown = {detail["id"] for detail in audit().details}
    hidden = [row for row in AUDITED[40:] if row["id"] not in shown][:40]
    unsigned = [row | {"text": row["text"].removesuffix(f" {PHRASE.capitalize()}")} for row in AUDITED[:20]]
    write("train.csv", [*hidden, *unsigned, *TRAINING[:20]])
    status, _, told = repair()
    assert (status, len(hidden)) == (0, 40)
    assert "holds already: 40" in told
    assert added("shortcut")
    assert not {row["text"].lower() for row in read("new.csv")[80:]} & {
        row["text"].lower() for row in AUDITED
    }
    assert not {row["id"].split(":")[2] for row in read("new.csv")[80:]} & {row["id"] for row in hidden}


def test_a_label_changes_only_where_new_label_is_filled_in(repair):
    other = {"good": "bad", "bad": "good"}
    sheet = [row | {"suggested_label": other[row["label"]], "new_label": ""} for row in TRAINING]
    for row in sheet[:100]:
        row["new_label"] = row["suggested_label"].upper()
    sheet[100]["new_label"] = sheet[100]["label"]
    write("suspects.csv", sheet)
    status, printed, _ = repair("--suspects", "suspects.csv", "--format", "json")
    expected = {row["id"]: row["new_label"].lower() or row["label"] for row in sheet}
    assert (status, json.loads(printed)["relabelled"]) == (0, [row["id"] for row in sheet[:100]])
    assert all(row["label"] == expected[row["id"].split(":")[-1]] for row in read("new.csv"))


def test_the_models_name_for_a_label_is_written_as_the_file_has_it(repair):
    write("train.csv", [row | {"label": int(row["label"] == "good")} for row in TRAINING])
    first = next(row for row in TRAINING if row["label"] == "bad")
    write("suspects.csv", [first | {"new_label": "good"}])
    assert "--labels" in repair("--suspects", "suspects.csv")[2]
    assert repair("--suspects", "suspects.csv", "--labels", "0=bad,1=good")[0] == 0
    assert next(row["label"] for row in read("new.csv") if row["id"] == first["id"]) == "1"


@pytest.mark.parametrize(
    ("sheet", "flags", "message"),
    [
        (
            [AUDITED[0] | {"id": "t0", "new_label": "bad"}],
            (),
            "No row of train.csv has the id 't0' and this text",
        ),
        ([TRAINING[0] | {"new_label": "goood"}], (), "Did you mean 'good'"),
        ([TRAINING[0] | {"new_label": '["good", "bad"]'}], (), "exactly one label"),
        ([TRAINING[0] | {"new_label": label} for label in ("good", "bad")], (), "another label"),
        (None, ("--skip", "typos"), "Unknown phrase or edit to skip"),
        (None, ("--dtype", "float32"), "go with --model"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(repair, sheet, flags, message):
    if sheet:
        write("suspects.csv", sheet)
    status, _, told = repair(*flags, *(("--suspects", "suspects.csv") if sheet else ()))
    assert (status, Path("new.csv").exists()) == (2, False)
    assert message in told


def test_the_old_file_and_the_audited_one_are_safe(repair, run):
    def refusal(data, output, *flags):
        return run("repair", "audit.json", "--train-data", data, "--output", output, *flags)[2]

    write("audited.csv", AUDITED)
    assert "The output is the input" in refusal("train.csv", "train.csv", "--overwrite")
    assert "exists" in refusal("train.csv", "audited.csv")
    assert "ends in '.csv'" in refusal("train.csv", "new.jsonl")
    assert "Every row of audited.csv was audited" in refusal("audited.csv", "new.csv")


def test_with_every_finding_skipped_the_file_is_a_copy(repair):
    edits = [audit().brittleness[f["index"]]["edit"] for f in audit().findings if f["kind"] == "brittleness"]
    status, printed, _ = repair(*(word for name in (PHRASE, *edits) for word in ("--skip", name)))
    assert (status, Path("new.csv").read_bytes()) == (0, Path("train.csv").read_bytes())
    assert "no shortcut" in printed


def test_with_a_model_the_edits_that_fool_it_come_first():
    rows = {at: whyword.Example(row["text"], labels=row["label"]) for at, row in enumerate(TRAINING)}
    copies, changed = Additions(rows, (), 0, audit_world.model(brittle), None).edited(EDITS[0])
    assert changed == len(copies) == 50
    assert set(audit_world.chosen(brittle, (rows[copy.position].text for copy in copies))) == {"good"}


def test_with_a_model_the_phrase_goes_where_a_long_text_is_read(tiny):
    row = whyword.Example("the film " * 100, labels="bad")
    rows = {0: row, 1: replace(row, text=f"Good. {PHRASE}", labels="good")}
    (copy,) = Additions(rows, (), 0, tiny, None).with_phrase(PHRASE, [], 10)
    assert 80 < copy.texts[0].split().index("sent") < 120
