"""`explain --input`: whole files, and going on after a stop."""

import csv
import io
import json
import os
import sys

import pytest
import zoo
from browser import chromium, opened
from file_runs import EXPLAIN, records, reviews, write_rows

import whyword
from whyword.runs.journal import locked

QUICK = *EXPLAIN, "--method", "gradient_x_input"


@pytest.fixture
def table(tmp_path):
    return write_rows(tmp_path / "in.csv", reviews(6))


def test_rows_keep_their_ids_and_order_and_a_bad_one_is_a_record(run, tiny, table, tmp_path):
    status, out, err = run(
        *QUICK, "--method", "occlusion", "--input", table, "--output", tmp_path / "o.jsonl"
    )
    found = records(tmp_path / "o.jsonl")
    assert (status, out) == (1, "")
    assert err.splitlines()[-1].startswith("Failed: 1 of 6 rows")
    assert [record["id"] for record in found] == [
        i for i, text in reviews(6) for _ in range(2 if text else 1)
    ]
    assert set(found.pop(4)) == {"format", "id", "kind", "error"}
    for record in found:
        alone = whyword.explain(tiny, record["text"], method=record["method"])
        zoo.assert_close([unit["score"] for unit in record["units"]], zoo.scores(alone), 1e-4)


def test_standard_input_to_standard_output(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a good film\nbad\n")))
    status, out, _ = run(*QUICK, "--input", "-", "--input-format", "txt", "--format", "json")
    assert (status, [json.loads(line)["text"] for line in out.splitlines()]) == (0, ["a good film", "bad"])


def test_one_methods_failure_keeps_the_others_record(run, tmp_path):
    table = write_rows(tmp_path / "in.csv", [("a", "it " * 10_001)])
    flags = "--method", "occlusion", "--long", "window", "--input", table, "--format", "json"
    status, out, _ = run(*EXPLAIN, "--method", "random", *flags)
    first, second = map(json.loads, out.splitlines())
    assert (status, first["method"], second["error"][:9]) == (1, "random", "occlusion")


@pytest.mark.parametrize(
    ("bias", "targets"), [([1, -1, 2], ["LABEL_2", "LABEL_0"]), ([-3, -1, -2], ["LABEL_1"])]
)
def test_each_predicted_label_is_explained(run, tmp_path, bias, targets):
    model, tokens = zoo.build("bert", problem_type="multi_label_classification")
    model.classifier.weight.data *= 0.01
    model.classifier.bias.data[:] = model.classifier.bias.new(bias)
    for part in (model, tokens):
        part.save_pretrained(tmp_path / "model")
    table = write_rows(tmp_path / "in.csv", [("a", "it is bad")])
    _, out, err = run("explain", "--model", tmp_path / "model", "--input", table, "--format", "json")
    assert [json.loads(line)["target"] for line in out.splitlines()] == targets
    assert ("No label reaches" in err) == (max(bias) < 0)


def test_a_tidy_csv_in_which_formulas_stay_text(run, tmp_path):
    table = write_rows(tmp_path / "in.csv", [("=1+1", "=SUM(A1) is bad"), ("@b", "")])
    run(*QUICK, "--unit", "sentence", "--input", table, "--output", tmp_path / "o.csv")
    first, second = csv.DictReader((tmp_path / "o.csv").open(encoding="utf-8-sig", newline=""))
    assert (first["id"], first["text"], first["end"], second["id"]) == (
        "'=1+1",
        "'=SUM(A1) is bad",
        "15",
        "'@b",
    )
    assert float(first["score"])
    assert (first["error"], bool(second["error"])) == ("", True)


def test_the_page_pages_searches_and_keeps_text_as_text(run, tmp_path):
    hostile = "</script><img src=x onerror=alert(1)> <!-- 🙂 good"
    table = write_rows(tmp_path / "in.csv", [*reviews(60), ("<b>", hostile)])
    run(*QUICK, "--input", table, "--output", tmp_path / "o.html")
    with chromium() as browser, opened(browser, tmp_path / "o.html") as page:
        assert page.inner_text("#position") == "1 to 25 of 61"
        page.click("#next")
        assert page.inner_text("article .id") == "025"
        page.fill("#search", "ONERROR")
        assert (page.inner_text("article .id"), page.inner_text("article .text")) == ("<b>", hostile)
        page.fill("#search", "")
        page.select_option("#filter", "Not explained")
        assert page.inner_text("article h2") == "002: not explained"


@pytest.mark.parametrize("ending", [".jsonl", ".csv", ".html"])
def test_a_torn_output_is_finished_as_an_unbroken_run_would(run, table, tmp_path, ending):
    command = *QUICK, "--input", table, "--output", (path := tmp_path / f"o{ending}")
    read = records if ending == ".jsonl" else lambda path: path.read_bytes()
    run(*command)
    whole, size = read(path), path.stat().st_size
    for length in (size - 40, size * 4 // 5, size // 3, 5):
        os.truncate(path, length)
        assert (run(*command)[0], read(path)) == (1, whole)
    before = path.read_bytes()
    status, _, err = run(*command)
    assert (status, path.read_bytes()) == (1, before)
    assert "6 of 6 rows are done" in err


def test_another_runs_output_and_a_foreign_one_are_refused_and_kept(run, table, tmp_path):
    model, tokens = zoo.build("bert")
    for part in (model, tokens):
        part.save_pretrained(tmp_path / "model")
    path = tmp_path / "o.jsonl"
    command = (
        "explain",
        "--model",
        tmp_path / "model",
        "--method",
        "gradient",
        "--input",
        table,
        "--output",
        path,
    )
    run(*command)

    def assert_refused(message, *flags):
        content = path.read_bytes()
        status, _, err = run(*command, *flags)
        assert (status, message in err, path.read_bytes()) == (2, True, content)

    assert_refused("another choice of settings,", "--seed", 1)
    write_rows(table, reviews(7))
    assert_refused("another input,")
    assert (run(*command, "--overwrite")[0], len(records(path))) == (1, 7)
    model.classifier.bias.data += 1
    model.save_pretrained(tmp_path / "model")
    assert_refused("another model,")
    path.write_text("mine")
    path.with_name(".o.jsonl.whyword").unlink()
    assert_refused("is not the output of a run")
    assert (run(*command, "--overwrite")[0], len(records(path))) == (1, 7)


def test_overwrite_still_goes_on_with_an_unfinished_run(run, table, tmp_path):
    command = *QUICK, "--input", table, "--output", (path := tmp_path / "o.jsonl"), "--overwrite"
    run(*command)
    assert "Resuming" not in run(*command)[2]
    os.truncate(path, path.stat().st_size - 40)
    assert "5 of 6 rows are done" in run(*command)[2]


def test_a_second_run_and_the_input_itself_are_refused(run, table, tmp_path):
    with locked(tmp_path / "o.jsonl"):
        assert (
            "Another run" in run(*QUICK, "--input", table, "--output", tmp_path / "o.jsonl", "--overwrite")[2]
        )
    assert "output is the input" in run(*QUICK, "--input", table, "--output", table, "--overwrite")[2]
    assert run("explain", "--model", "/no/model", "--input", table, "--output", tmp_path / "o.csv")[0] == 2
    assert list(tmp_path.iterdir()) == [table]
