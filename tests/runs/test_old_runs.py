"""A run that an earlier version left unfinished is refused, and its files stay as they are."""

import shutil
from pathlib import Path

import audit_world
import pandas as pd
import pytest
import zoo

MODEL = "--model", zoo.TINY_BERT, "--method", "occlusion"
FUNCTION = "--model", "audit_world:misled", "--class", "bad", "--class", "good"
RUNS = "release-0.1.0/runs"


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("folder", "command", "output"),
    [
        (RUNS, ("explain", *MODEL, "--input", "czech.csv"), "czech.jsonl"),
        (RUNS, ("explain", *MODEL, "--input", "calls.csv"), "calls.jsonl"),
        (RUNS, ("explain", *MODEL, "--input", "french.tsv"), "french.csv"),
        (RUNS, ("explain", *MODEL, "--input", "lines.txt"), "lines.html"),
        ("compare-work-1", ("compare", *MODEL, "--metric", "sufficiency", "--data", "texts.txt"), "r.json"),
        ("audit-work-1", ("audit", *FUNCTION, "--data", "reviews.csv"), "a.json"),
    ],
)
def test_an_old_run_is_refused_until_it_is_overwritten(run, tmp_path, monkeypatch, folder, command, output):
    shutil.copytree(zoo.FIXTURES / folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(audit_world.reviews(5)).to_csv("reviews.csv", index=False)
    before = files()
    status, _, err = run(*command, "--output", output)
    assert (status, files()) == (2, before)
    assert all(part in err for part in ("another version of whyword,", "--overwrite to start again"))
    status, _, err = run(*command, "--output", output, "--overwrite")
    assert (status, "Resuming" in err, files()[output] != before.get(output)) == (0, False, True)
