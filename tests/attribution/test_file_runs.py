"""`explain --input`: whole files, and going on after a stop."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time

import pytest
import zoo
from browser import chromium, opened
from hypothesis import given
from hypothesis import strategies as st

import whyword
from whyword.runs.journal import Frame, Piece, locked

EXPLAIN = "explain", "--model", zoo.TINY_BERT, "--device", "cpu"
QUICK = *EXPLAIN, "--method", "gradient_x_input"


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *rows])
    return path


def reviews(count):
    return [(f"{i:03}", "" if i == 2 else f"film {i} is {'not ' * (i % 7)}good") for i in range(count)]


def records(path):
    """Without the seconds, which no two runs share."""
    found = [json.loads(line) for line in path.read_text().splitlines()]
    for record in found:
        record.get("cost", {}).pop("seconds", None)
    return found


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
    assert set(found.pop(4)) == {"format", "id", "error"}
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


@given(st.integers(0, 70), st.integers(0, 70), st.sampled_from([b"", b"head\n"]))
def test_a_stop_at_any_byte_of_either_file_is_recovered(tmp_path_factory, data, journal, head):
    path = tmp_path_factory.mktemp("run") / "o"
    pieces = [Piece(b"{%d\nrow}\n" % i, failed=i == 1) for i in range(4)]

    def finish():
        with locked(path) as output:
            output.start({"run": "x"}, Frame(head, b"{"), len(pieces), overwrite=False)
            output.add(pieces[output.counts.rows :])
            return output.counts.rows, output.counts.failed

    finish()
    log = path.with_name(".o.whyword")
    os.truncate(log, min(log.stat().st_size, log.read_bytes().index(b"\n") + 1 + journal))
    entered = log.read_bytes().count(b"\n") - 1  # a row is never ahead of its entry
    os.truncate(path, min(data, len(head) + entered * len(pieces[0].content)))
    assert finish() == (4, 1)
    assert path.read_bytes() == head + b"".join(piece.content for piece in pieces)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("seed", "another choice of settings"),
        ("input", "another input"),
        ("weights", "another model"),
        ("edited", "was changed"),
        ("appended", "was changed"),
        ("replaced", "was changed"),
        ("foreign", "is not the output of a run"),
    ],
)
def test_what_is_not_this_runs_is_refused_and_kept(run, table, tmp_path, change, message):
    model, tokens = zoo.build("bert")
    for part in (model, tokens):
        part.save_pretrained(tmp_path / "model")
    path = tmp_path / "o.jsonl"
    command = [
        "explain",
        "--model",
        tmp_path / "model",
        "--method",
        "gradient",
        "--input",
        table,
        "--output",
        path,
    ]
    run(*command)
    content = path.read_bytes()
    if change == "weights":
        model.classifier.bias.data += 1
        model.save_pretrained(tmp_path / "model")
    if change == "foreign":
        path.with_name(".o.jsonl.whyword").unlink()
    command += ["--seed", 1] * (change == "seed")
    write_rows(table, reviews(6 + (change == "input")))
    edits = {
        "edited": content.replace(b"film", b"FILM"),
        "appended": content + b"mine\n",
        "replaced": b"mine",
    }
    path.write_bytes(content := edits.get(change, content))
    status, _, err = run(*command)
    assert (status, path.read_bytes()) == (2, content)
    assert message in err
    assert (run(*command, "--overwrite")[0], records(path)[-1]["text"][:4]) == (1, "film")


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


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")
def test_a_real_run_that_is_stopped_again_and_again_ends_as_an_unbroken_one(tmp_path):
    import resource

    table, path = write_rows(tmp_path / "in.csv", reviews(250)), tmp_path / "o.jsonl"

    def started(output, **options):
        command = [sys.executable, "-m", "whyword", *EXPLAIN, "--input", table, "--output", output]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment, **options)

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    def interruptible():  # a shell makes its background jobs ignore Ctrl-C
        signal.signal(signal.SIGINT, signal.default_int_handler)

    unbroken, process = started(tmp_path / "unbroken.jsonl"), started(path, preexec_fn=full_disk)
    assert "same command to resume" in process.communicate()[1]
    assert (process.returncode, path.stat().st_size) == (2, 10_000)
    for stop, size in [(signal.SIGKILL, 20_000), (signal.SIGINT, 45_000), (signal.SIGKILL, 80_000)]:
        process = started(path, preexec_fn=interruptible)
        while path.stat().st_size < size and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(stop)
        err = process.communicate()[1]
        assert process.returncode == (130 if stop == signal.SIGINT else -9), err
        assert "Traceback" not in err
    for last in (started(path), unbroken):
        assert "Failed: 1 of 250" in last.communicate()[1]
    assert records(path) == records(tmp_path / "unbroken.jsonl")
