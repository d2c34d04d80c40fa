import json

import pytest
import zoo

from whyword.metrics import METRICS

COMPARE = "compare", "--model", zoo.TINY_BERT, "--device", "cpu", "--method", "occlusion"


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("id;text;label;rationale\n007;a superb film;1;superb\n008;a dull , bad film;0;bad\n")
    return path


def test_a_table_of_ones_own(run, table, tmp_path):
    status, out, err = run(*COMPARE, "--data", table)
    assert (status, out) == (2, "")
    assert all(part in err for part in ("'0', '1'", "'negative', 'positive'", "--labels"))

    flags = "--labels", "0=negative,1=positive", "--format", "json", "--output", tmp_path / "report.html"
    status, out, _ = run(*COMPARE, "--data", table, *flags)
    record = json.loads(out)
    assert (status, record["format"], record["examples"]) == (0, 1, 2)
    assert [(d["id"], d["truth"]) for d in record["details"]] == [
        ("007", [0, 1, 0]),
        ("008", [0, 0, 0, 1, 0]),
    ]
    assert "Cannot tell" in (tmp_path / "report.html").read_text()


def test_a_bad_row_is_counted_and_the_status_is_1(run, tmp_path):
    (path := tmp_path / "rows.jsonl").write_text('{"text": "a good film"}\n{"text": \n{"text": "bad"}\n')
    status, out, err = run(*COMPARE, "--data", path, "--format", "json")
    assert (status, json.loads(out)["skipped"], json.loads(out)["examples"]) == (1, {"unreadable_row": 1}, 2)
    assert "Failed: 1 " in err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_explanations(run, tmp_path, encoding):
    _, line, _ = run("explain", "a good film", *COMPARE[1:], "--format", "json")
    (path := tmp_path / "saved.jsonl").write_text(f"\n{line}\n", encoding, newline="\r\n")
    status, out, _ = run(*COMPARE, "--explanations", path, "--format", "json")
    saved, live, _ = json.loads(out)["details"][0]["metrics"].values()
    assert (status, saved) == (0, pytest.approx(live))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--output", "report.pdf"], ".html, .json"),
        (["--labels", "good"], "DATA=MODEL"),
        (["--metric", "deletion:step=3"], "Did you mean 'steps'"),
        (["--data", "missing.csv"], "missing.csv"),
        (["--explanations", __file__], "Line 1"),
        (["--format", "xml"], "text, json"),
    ],
)
def test_mistakes_are_refused_before_the_model_loads(run, flags, message):
    status, out, err = run("compare", "--model", "/no/such/model", *flags)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_data_is_never_overwritten(run, tmp_path):
    (path := tmp_path / "rows.json").write_text('[{"text": "a good film"}]')
    assert "output is the input" in run(*COMPARE, "--data", path, "--output", path, "--overwrite")[2]


def test_metrics_lists_every_metric(run):
    status, out, _ = run("metrics")
    assert status == 0
    assert [line.split()[0] for line in out.splitlines() if "is better)" in line] == list(METRICS)
