"""A stopped `compare` goes on to the record of an unbroken run. Stops are simulated in this process."""

import json
import re
import shutil
import sys
from itertools import count
from pathlib import Path

import pytest
import zoo

import whyword
from whyword.attribution.settings import Settings
from whyword.data.example import Dataset, Example
from whyword.evaluation.comparison_run import ComparisonRun
from whyword.evaluation.evaluator import Evaluator
from whyword.evaluation.plan import Plan
from whyword.runs import checkpoint

SAMPLE = zoo.FIXTURES / "compare-work-1"
COMPARE = "compare", "--model", zoo.TINY_BERT, "--device", "cpu", "--data", "texts.txt", "--format", "json"
QUICK = *COMPARE, "--method", "occlusion", "--metric", "comprehensiveness"
TO_FILE = "--output", "out/r.json"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, tiny):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checkpoint.Checkpoint, "load", lambda _: tiny)
    shutil.copy(SAMPLE / "texts.txt", tmp_path)
    Path("out").mkdir()


@pytest.fixture
def stopped(run, monkeypatch):
    """Runs a command, and presses Ctrl-C once it has finished some groups."""

    def stopped(*command, groups=1):
        evaluate, calls = Evaluator.evaluate, count()

        def interrupted(evaluator, group):
            if next(calls) == groups:
                raise KeyboardInterrupt
            return evaluate(evaluator, group)

        with monkeypatch.context() as patch:
            patch.setattr(Evaluator, "evaluate", interrupted)
            status, out, err = run(*command)
        assert (status, out) == (130, "")
        return err

    return stopped


def timeless(text):
    record = json.loads(text)
    for cost in record["cost"].values():
        del cost["seconds"]
    return record


def files():
    return {path: path.read_bytes() for path in Path("out").iterdir()}


def save_explanations(run):
    flags = "--input", "texts.txt", "--method", "gradient", "--output", "saved.jsonl"
    assert run("explain", "--model", zoo.TINY_BERT, *flags)[0] == 0


@pytest.mark.parametrize(
    "flags",
    [
        "--method shapley:samples=10 --method smoothgrad:samples=2 --metric sufficiency",
        "--method gradient --metric seed_stability --metric weight_randomization --metric target_sensitivity",
        "--explanations saved.jsonl --limit 7 --seed 3",
        "--method gradient --shortcut single",
        "--method gradient --protocol thesis --metric deletion:steps=3",
    ],
)
def test_a_run_that_is_stopped_gives_the_unbroken_record(run, stopped, flags):
    if "saved.jsonl" in flags:
        save_explanations(run)
    command = *COMPARE, *flags.split()
    assert re.fullmatch(r"Stopped: 2 of \d examples .* to resume.\n", stopped(*command, *TO_FILE))
    status, out, err = run(*command, *TO_FILE)
    assert (status, err.startswith("Resuming: 2 of ")) == (0, True)
    assert files() == {Path("out/r.json"): out.encode()}
    assert timeless(out) == timeless(run(*command)[1])


def test_failures_warnings_and_unseen_words_are_resumed(run, stopped, monkeypatch):
    classifier = whyword.load(*zoo.build("llama", max_position_embeddings=140))
    monkeypatch.setattr(checkpoint.Checkpoint, "load", lambda _: classifier)
    Path("texts.txt").write_text("it " * 150 + "\nit is bad\nit is good\n")
    for method, expected_status in [("attention_flow", 1), ("gradient", 0)]:
        command = *COMPARE, "--method", method, "--metric", "sufficiency"
        stopped(*command, *TO_FILE, "--overwrite")
        status, out, err = run(*command, *TO_FILE, "--overwrite")
        assert (status, "Resuming: 2 of 3" in err) == (expected_status, True)
        assert timeless(out)["warnings"]
        assert timeless(out) == timeless(run(*command)[1])


def test_without_an_output_nothing_is_written(stopped):
    before = set(Path().rglob("*"))
    assert "resume" not in stopped(*QUICK)
    assert set(Path().rglob("*")) == before


def test_the_output_is_saved_before_anything_is_printed(run, monkeypatch):
    saved = []
    monkeypatch.setattr(sys.stdout, "write", lambda _: saved.append(list(files())))
    run(*QUICK, *TO_FILE)
    assert saved[0] == [Path("out/r.json")]


def test_another_runs_work_is_named_and_left_alone(run, stopped, monkeypatch):
    save_explanations(run)
    stopped(*QUICK, *TO_FILE)
    before = files()
    Path("other.txt").write_text("a fine film\n")
    other_data = ["other.txt" if part == "texts.txt" else part for part in QUICK]
    for command, difference in [
        (other_data, "set of examples"),
        ((*QUICK, "--method", "gradient"), "list of methods"),
        ((*QUICK, "--metric", "deletion"), "list of metrics"),
        ((*QUICK, "--explanations", "saved.jsonl"), "set of saved explanations"),
        ((*QUICK, "--limit", "3", "--seed", "1"), "--limit and --seed"),
        ((*QUICK, "--protocol", "thesis"), "--protocol"),
        ((*QUICK, "--shortcut", "single"), "--shortcut"),
        ((*QUICK, "--unit", "token"), "--unit"),
    ]:
        status, _, err = run(*command, *TO_FILE)
        assert (status, f"another {difference}," in err, "--overwrite" in err) == (2, True, True)
    monkeypatch.setattr(checkpoint.Checkpoint, "load", lambda _: zoo.classifier("bert"))
    assert "another model," in run(*QUICK, *TO_FILE)[2]
    assert files() == before
    status, _, err = run(*QUICK, *TO_FILE, "--overwrite")
    assert (status, "starts again" in err, "Resuming" in err) == (0, True, False)


def test_a_run_that_scores_nothing_leaves_nothing(run, monkeypatch):
    def refuse(*_):
        raise whyword.InputError("It cannot be measured.")

    monkeypatch.setattr(Evaluator, "_measure", lambda *_: (yield refuse()))
    for flags in [("--min-words", "99"), ()]:
        status, _, err = run(*QUICK, *TO_FILE, *flags)
        assert (status, "No example is left" in err, files()) == (2, True, {})


def test_a_newer_version_computes_again_what_it_defines_otherwise(run, stopped, monkeypatch):
    stopped(*QUICK, *TO_FILE)
    begin = ComparisonRun.__init__

    def begin_anew(self, *given):
        begin(self, *given)
        self.evaluator.specs["occlusion"] = "occlusion:baseline=other"

    monkeypatch.setattr(ComparisonRun, "__init__", begin_anew)
    status, _, err = run(*QUICK, *TO_FILE)
    assert (status, "Resuming" in err) == (0, False)


def test_groups_shrink_with_the_work_and_are_the_same_after_a_stop(tiny):
    def sizes(method, text, done=0):
        plan = Plan([method], None, "default", Settings.of("random", None, "word", "truncate", 0), 70, 0, {})
        comparison = ComparisonRun(tiny, Dataset([Example(text)] * 70, ""), plan, None)
        comparison.results = dict.fromkeys(comparison.instances[:done])
        return [len(group) for group in comparison.groups_left()]

    assert sizes("gradient", "a good film") == [2, 4, 8, 16, 32, 8]
    assert sizes("gradient", "a good film", done=6) == [8, 16, 32, 8]
    assert set(sizes("shapley:samples=2000", "a good film " * 15)) == {1}
