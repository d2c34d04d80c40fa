import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest
import zoo
from zoo import assert_close, scores

import whyword
from whyword import specs
from whyword.methods import METHODS
from whyword.model.network.engine import Engine

MODEL = "--model", zoo.TINY_BERT, "--device", "cpu"


@pytest.mark.parametrize("arguments", [["--help"], ["explain", "--help"], ["--version"]])
def test_help_does_not_import_torch(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "whyword", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "numpy"}


@pytest.mark.hub
def test_the_main_job(run):
    text = "The plot is thin, but the acting is superb."
    status, out, _ = run("explain", text)
    lines = out.splitlines()
    assert status == 0
    assert lines[0].startswith("Prediction  POSITIVE 0.99")
    assert text in lines
    first_for, first_against = (lines[n + 1] for n, line in enumerate(lines) if re.match("For|Against", line))
    assert re.search(r"superb +without it: 0.9997 → 0.005", first_for)
    assert first_against.split()[1] == "thin"


# Two methods of many passes share some, which changes the rounding.
@pytest.mark.parametrize(("second", "tolerance"), [("gradient", 0), ("occlusion", 1e-5)])
def test_json_is_one_line_for_each_method_and_equals_the_library(run, tiny, tmp_path, second, tolerance):
    flags = "--pair", "So dull.", "--target", "positive", "--unit", "token", "--seed", 4, "--format", "json"
    methods = "--method", "smoothgrad:samples=4", "--method", second
    status, out, err = run(
        "explain", "A fine film.", *MODEL, *flags, *methods, "--output", tmp_path / "a.jsonl"
    )
    assert (status, err) == (0, f"Saved: {tmp_path / 'a.jsonl'}\n")
    assert (tmp_path / "a.jsonl").read_text() == out
    for line, method in zip(out.splitlines(), methods[1::2], strict=True):
        options = {"text_pair": "So dull.", "target": 1, "unit": "token", "seed": 4}
        expected = whyword.explain(tiny, "A fine film.", method=method, **options)
        read = whyword.Explanation.from_dict(json.loads(line))
        assert [replace(u, score=0) for u in read.units] == [replace(u, score=0) for u in expected.units]
        assert abs(scores(read) - scores(expected)).max() <= tolerance * abs(scores(expected)).max()


@pytest.mark.parametrize("from_a_file", [False, True])
def test_methods_share_passes_and_report_the_cost_of_each_alone(
    run, tiny, tmp_path, monkeypatch, from_a_file
):
    text = "The plot is thin, but the acting is superb and the end is fine."
    (tmp_path / "in.txt").write_text(text)
    methods = ["smoothgrad:samples=20", "smoothgrad_x_input:samples=50", "gradient"]
    methods += ["kernel_shap:samples=40", "kernel_shap:samples=80"]
    alone = [whyword.explain(tiny, text, method=method) for method in methods]
    rows, answer = [], Engine.answer

    def counted(engine, requests, progress):
        rows.extend(len(request.lengths) for request in requests)
        return answer(engine, requests, progress)

    monkeypatch.setattr(Engine, "answer", counted)
    source = ("--input", tmp_path / "in.txt") if from_a_file else (text,)
    _, out, _ = run("explain", *source, *MODEL, "--format", "json", *(f"--method={m}" for m in methods))
    assert sum(rows) == 50 + 1 + alone[-1].cost.forward
    for line, expected in zip(out.splitlines(), alone, strict=True):
        shared = whyword.Explanation.from_dict(json.loads(line))
        assert_close(scores(shared), scores(expected), 1e-4)
        assert (shared.cost.forward, shared.cost.backward) == (expected.cost.forward, expected.cost.backward)


def test_warnings_go_to_standard_error_once(run):
    status, out, err = run(
        "explain", "good " * 200, *MODEL, "--method", "gradient", "--method", "shapley:samples=9"
    )
    assert status == 0
    assert "[not seen: good" in out
    assert "Warning" not in out
    assert [line.split(":")[0] for line in err.splitlines()] == ["Warning", "Warning (shapley)"]
    assert "truncated" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([""], "The text is empty"),
        (["\udcff"], "not valid Unicode"),
        (["ok", "--model", "./no/such/folder"], "does not exist"),
        pytest.param(["ok", "--model", "not a name"], "Cannot find the model 'not a name'", id="name"),
        (["ok", "--target", "positiv"], "Did you mean 'positive'?"),
        (["ok", "--method", "shaply"], "Did you mean 'shapley'?"),
        (["ok", "--method", "shapley:sample=9"], "Did you mean 'samples'?"),
        (["ok", "--method", "shapley:samples"], "key=value"),
        (["ok", "--method", "shapley:samples=9,samples=8"], "twice"),
        (["ok", "--method", "shapley:samples=1.5"], "auto or a whole number from 2"),
        (["ok", "--method", "smoothgrad:samples=0"], "whole number from 1"),
        (["ok", "--method", "smoothgrad:noise=nan"], "a number from 0"),
        (["ok", "--method", "integrated_gradients:baseline=delete"], "Unknown baseline 'delete'"),
        (["ok", "--method", "random:seed=1"], "takes no options"),
        (["ok", "--method", "\x1b[31m"], "\\x1b[31m"),
        (["ok", "--unit", "words"], "Did you mean 'word'?"),
        (["ok", "--format", "yaml"], "Choose from: text, json"),
        (["ok " * 200, "--long", "error"], "reads at most 128"),
        (["ok", "--output", "page.htm"], "Did you mean '.html'?"),
        (["ok", "--output", "no/such/page.html"], "missing or read-only"),
    ],
)
def test_a_mistake_exits_2_with_one_line(run, arguments, message):
    status, out, err = run("explain", *(MODEL[2:] if "--model" in arguments else MODEL), *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_an_unknown_flag_exits_2(run):
    status, _, err = run("explain", "ok", "--metod", "shapley")
    assert status == 2
    assert "--method" in err


def test_methods_lists_each_with_its_options_and_cost(run):
    status, out, _ = run("methods")
    entries = {entry.split()[0]: entry for entry in out.split("\n\n")}
    assert status == 0
    for name, cls in METHODS.items():
        assert "Cost: " in entries[name]
        assert all(
            f"{option.name}={option.default}" in entries[name] for option in specs.options(cls).values()
        )
