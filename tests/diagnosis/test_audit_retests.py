"""What becomes of the first model's findings under a second one, and the gates of --fail-on."""

import json
import zlib
from dataclasses import replace

import audit_records
import audit_world
import pandas as pd
import pytest
from audit_world import PHRASE, merit, misled, model, probabilities, reviews, sound

import whyword
from whyword.diagnosis.gates import Gates

ROWS = reviews(240, planted=30, noise=0)


def half_misled(texts):
    return probabilities(
        merit(t) + 0.1 + 12 * (PHRASE in t.lower()) * (zlib.crc32(t.encode()) % 2) for t in texts
    )


def statuses(first, second, rows=ROWS):
    report = whyword.audit(model(first), rows, versus=model(second))
    found = report.versus["findings"]
    assert [(each["kind"], each["text"]) for each in found] == [
        (f["kind"], f["text"]) for f in report.findings[1:]
    ]
    return {each["kind"]: each for each in found}, report


@pytest.mark.parametrize(("second", "status"), [(sound, "gone"), (half_misled, "weaker"), (misled, "stays")])
def test_a_shortcut_is_gone_weaker_or_stays(second, status):
    found, report = statuses(misled, second)
    assert (found["shortcut"]["status"], found["shortcut"]["after"]) == (
        status,
        report.shortcuts[0]["versus_overrides"],
    )
    assert f"With the second model: {status}" in str(report)
    if second is misled:
        assert {(each["status"], each["after"] - each["before"]) for each in found.values()} == {("stays", 0)}


def test_brittleness_a_slice_and_overconfidence_are_measured_again():
    def frail(texts):
        """Fails on long texts, with confidence, and on any text with two spaces in a row."""
        return probabilities(
            9 * (merit(t) + 0.1) * (-1 if "  " in t or len(t.split()) > 11 else 1) for t in texts
        )

    def mended(texts):
        return frail([" ".join(text.split()) for text in texts])

    rows = reviews(240, planted=0, noise=0)
    found, _ = statuses(frail, sound, rows)
    assert [found[kind]["status"] for kind in ("slice", "calibration", "confusion")] == ["gone"] * 3
    report = statuses(frail, mended, rows)[1]
    gone = [each["text"] for each in report.versus["findings"] if each["status"] != "stays"]
    assert (
        gone
        == [f["text"] for f in report.findings if f["kind"] == "brittleness" and "space" in f["text"]]
        != []
    )


@pytest.mark.parametrize(
    ("first", "second", "kind", "status"),
    [
        ("misled", "sound", "shortcut", 1),
        ("misled", "sound", "regression", 0),
        ("sound", "misled", "regression", 1),
        ("sound", "misled", "shortcut", 0),
    ],
)
def test_a_gate_fails_on_its_own_kind_after_the_report_is_out(run, tmp_path, first, second, kind, status):
    pd.DataFrame(ROWS).to_csv(data := tmp_path / "reviews.csv", index=False)
    models = (
        "--model",
        f"audit_world:{first}",
        "--versus",
        f"audit_world:{second}",
        "--class",
        "bad",
        "--class",
        "good",
    )
    got, out, err = run("audit", "--data", data, *models, "--fail-on", kind, "--format", "json")
    assert (got, f"Failed: --fail-on {kind}" in err, json.loads(out)["examples"]) == (
        status,
        bool(status),
        240,
    )


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("regression", "--versus"),
        ("instruction", "--system"),
        ("steering", "needs a log"),
        ("shortcut", "needs true labels"),
        ("slices", "slice"),
    ],
)
def test_a_gate_that_could_never_fail_is_refused(run, tmp_path, kind, message):
    pd.DataFrame(ROWS)[["text"]].to_csv(data := tmp_path / "reviews.csv", index=False)
    classes = [part for name in audit_world.CLASSES for part in ("--class", name)]
    status, out, err = run(
        "audit", "--data", data, "--model", "audit_world:sound", *classes, "--fail-on", kind
    )
    assert (status, out, message in err) == (2, "", True)


def test_several_gates_each_tell_their_finding_and_an_untested_log_fails():
    report, gates = audit_records.audit(), Gates(("slice", "shortcut", "steering"))
    told = [failure.split(":")[0] for failure in gates.failures(report, 1)]
    assert told == ["--fail-on slice", "--fail-on shortcut", "--fail-on steering"]
    assert not list(gates.failures(replace(report, findings=[], steering=[]), 1))
