"""`whyword show` draws every kind of saved record, without the model."""

import json
import subprocess
import sys

import pytest
from zoo import FIXTURES, TINY_BERT

import whyword

RELEASE, SAMPLES = FIXTURES / "release-0.1.0", FIXTURES / "format-1"
MAGIC = {".html": b"<!doctype html", ".png": b"\x89png", ".svg": b"<?xml"}
DRAWABLE = {
    RELEASE / "explanations.jsonl": [".html", ".svg"],
    RELEASE / "comparison.json": [".html"],
    RELEASE / "keywords.json": [".png"],
    RELEASE / "training": [".svg"],
    RELEASE / "training" / "training.json": [".png"],
    RELEASE / "study": [".html"],
    SAMPLES / "study" / "study.json": [".html"],
    SAMPLES / "pairs.jsonl": [".html"],
    SAMPLES / "audit.json": [".html"],
    SAMPLES / "flips.json": [".html"],
}
MODEL = "--model", TINY_BERT


@pytest.mark.parametrize("path", DRAWABLE, ids=lambda path: str(path.relative_to(FIXTURES)))
def test_each_stored_sample_is_printed_and_drawn(run, tmp_path, path):
    status, printed, _ = run("show", path)
    assert status == 0
    assert len(printed.splitlines()) > 1
    for ending in DRAWABLE[path]:
        assert run("show", path, "--output", tmp_path / f"a{ending}")[:2] == (0, "")
        assert (tmp_path / f"a{ending}").read_bytes().lower().startswith(MAGIC[ending])


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        (["explain", "A dull film.", "--method", "gradient", "--method", "occlusion", *MODEL], ".jsonl"),
        (["flip", "Never a dull film.", *MODEL], ".json"),
    ],
)
def test_a_record_is_shown_as_its_command_showed_it(run, tmp_path, command, ending):
    _, printed, _ = run(*command, "--output", tmp_path / f"a{ending}")
    assert run("show", tmp_path / f"a{ending}")[:2] == (0, printed)
    run("show", tmp_path / f"a{ending}", "--output", tmp_path / "shown.html")
    whyword.save(whyword.read(tmp_path / f"a{ending}"), tmp_path / "saved.html")
    assert (tmp_path / "shown.html").read_bytes() == (tmp_path / "saved.html").read_bytes()


def test_many_rows_get_the_page_with_a_search_and_their_summary_is_shown_too(run, tmp_path):
    (tmp_path / "in.txt").write_text("A dull film.\nA dull plot.\nA superb film.\nA superb cast.\n")
    rows, summary = tmp_path / "rows.jsonl", tmp_path / "summary.json"
    run("explain", "--input", tmp_path / "in.txt", *MODEL, "--output", rows)
    assert run("show", rows)[1].count("Prediction") == 4
    run("show", rows, "--output", tmp_path / "rows.html")
    assert 'type="search"' in (tmp_path / "rows.html").read_text()
    summary.write_text(run("summarize", rows, "--format", "json")[1])
    assert run("show", summary)[:2] == run("summarize", rows)[:2]


def test_a_study_is_shown_as_its_report(run):
    assert run("show", RELEASE / "study") == run("study", "report", RELEASE / "study")


def test_neither_torch_nor_transformers_is_imported():
    program = (
        "import sys\nfrom pathlib import Path\nfrom whyword.cli.show import show\n"
        "for path in sys.argv[1:]: show(Path(path))\n"
        "sys.exit(any(name in sys.modules for name in ('torch', 'transformers')))"
    )
    shown = subprocess.run([sys.executable, "-c", program, *DRAWABLE], capture_output=True, check=False)
    assert shown.returncode == 0, shown.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("[]", "holds no record"),
        ("text,label\n", "holds no JSON records"),
        ('{"format": 1, "colour": "red"}', "It is no record"),
        ('{"format": 1, "finished": false}', "has not finished"),
        ('{"format": 1, "epochs": 3, "base": "a"}', "is missing"),
        ('{"format": 1, "tables": 1, "rows": 2}', "the key 'finished' is missing"),
        (json.dumps(json.loads((RELEASE / "keywords.json").read_text()) | {"format": 2}), "format"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_record_is_refused_in_one_line(run, tmp_path, content, message):
    (tmp_path / "a.json").write_text(content)
    status, printed, error = run("show", tmp_path / "a.json")
    assert (status, printed, len(error.splitlines())) == (2, "", 1)
    assert message in error


def test_a_picture_that_the_record_lacks_is_refused_with_those_that_it_has(run, tmp_path):
    status, _, error = run("show", SAMPLES / "audit.json", "--output", tmp_path / "a.png")
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "cannot be drawn as .png. Use .html." in error
    assert "has no study.json or training.json" in run("show", tmp_path)[2]
