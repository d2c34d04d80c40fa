"""What release 0.1.0 stored opens whole, its study is reused, and its results repeat."""

import json
import shutil
from pathlib import Path

import pytest
import zoo
from stored import without_kind

import whyword

RELEASE = zoo.FIXTURES / "release-0.1.0"
EXPLANATIONS = [json.loads(line) for line in (RELEASE / "explanations.jsonl").read_text().splitlines()]
COMPARISON = json.loads((RELEASE / "comparison.json").read_text())


@pytest.fixture
def in_a_copy(tmp_path, monkeypatch):
    """Makes a copy of the release's files, with the model beside them, the working directory."""
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    shutil.copytree(zoo.TINY_BERT, tmp_path / "tiny-bert")
    monkeypatch.chdir(tmp_path)


def assert_same(now, released, tolerance):
    """Compares nested records. Later versions may add keys."""
    if isinstance(released, dict):
        for key in released.keys() - {"seconds"}:
            assert_same(now[key], released[key], tolerance)
    elif isinstance(released, list):
        for pair in zip(now, released, strict=True):
            assert_same(*pair, tolerance)
    else:
        assert now == (pytest.approx(released, abs=tolerance) if isinstance(released, float) else released)


def test_explanations_and_a_comparison_open_whole(tmp_path):
    explanations = list(map(whyword.Explanation.from_dict, EXPLANATIONS))
    comparison = whyword.Comparison.from_dict(COMPARISON)
    for name, records in [("explanations.jsonl", explanations), ("comparison.json", comparison)]:
        whyword.save(records, tmp_path / name)
        assert without_kind((tmp_path / name).read_bytes()) == (RELEASE / name).read_bytes()
    assert "occlusion" in str(comparison)


def test_the_same_methods_are_drawn_without_a_direction():
    unsigned = {
        record["method"].partition(":")[0]
        for record in EXPLANATIONS
        if "no direction" in str(whyword.Explanation.from_dict(record))
    }
    attention = {"attention", "attention_norm", "rollout", "attention_flow", "generic_attention", "chefer"}
    assert unsigned == {"random", "gradient", "smoothgrad", *attention}


@pytest.mark.parametrize("record", EXPLANATIONS[:-1], ids=lambda record: record["method"].partition(":")[0])
def test_a_stored_method_and_seed_give_the_stored_scores_and_cost(tiny, record):
    windows = {"unit": "sentence", "long": "window"} if len(record["text"]) > 500 else {}
    given = {key: record[key] for key in ("text", "text_pair", "method", "target", "seed")}
    explanation = whyword.explain(tiny, **given, **windows)
    zoo.assert_close(zoo.scores(explanation), [unit["score"] for unit in record["units"]], 1e-3)
    keys = "method", "target", "probabilities", "cost"
    assert_same(explanation.to_dict(), {key: record[key] for key in keys}, 1e-5)


def test_the_same_comparison_gives_the_stored_record(tiny):
    metrics = dict.fromkeys(row["metric"] for row in COMPARISON["rows"])
    methods = ["occlusion", "gradient_x_input"]
    now = whyword.compare(tiny, RELEASE / "reviews.csv", methods=methods, metrics=metrics).to_dict()
    released = json.loads(json.dumps(COMPARISON))
    for record in (released, *released["verdict"].values()):
        for prose in ("model", "summary", "warnings"):
            record.pop(prose, None)
    assert_same(now, released, 1e-3)


@pytest.mark.usefixtures("in_a_copy")
def test_stored_keywords_are_ground_truth(run):
    flags = "--data", "reviews.csv", "--keywords", "keywords.json", "--metric", "keyword_recall:k=100"
    status, out, _ = run("compare", "--model", "tiny-bert", "--method", "random", *flags, "--format", "json")
    assert (status, json.loads(out)["rows"][0]["mean"]) == (0, 1)


@pytest.mark.usefixtures("in_a_copy")
def test_a_finished_training_is_recognised_and_not_repeated(run):
    flags = "--data", "reviews.csv", "--model", "tiny-bert", "--epochs", 1, "--format", "json"
    status, out, _ = run("train", *flags, "--out", "training")
    assert (status, json.loads(out)) == (0, json.loads((RELEASE / "training" / "training.json").read_text()))
    assert not Path("training/epoch-1").exists()


@pytest.mark.usefixtures("in_a_copy")
@pytest.mark.parametrize("lost", [None, "score", "explain"])
def test_a_study_reuses_its_shards_and_computes_lost_ones_under_the_same_names(run, lost):
    names = {path.relative_to("study") for path in Path("study/shards").glob("*/*")}
    for path in Path("study/shards").glob(f"{lost}/*"):
        shard = json.loads(path.read_text())
        if (
            len(shard.get("values") or shard.get("records") or ()) > 3
        ):  # the trained model has no weights here
            path.unlink()
    status, _, err = run("study", "run", "study.toml", "--out", "study")
    assert (status, "after 0 jobs" in err) == (0, lost is None)
    assert {path.relative_to("study") for path in Path("study/shards").glob("*/*")} == names
    now, released = (json.loads((folder / "study/study.json").read_text()) for folder in (Path(), RELEASE))
    for table in released["tables"]:
        for verdict in table["verdict"].values():
            del verdict["summary"], verdict["metrics"]
    del released["warnings"]
    assert_same(now, released, 1e-4 if lost else 1e-12)


def test_stored_documents_and_conversations_open_whole(tmp_path):
    documents, conversation = records = whyword.read(
        path := zoo.FIXTURES / "format-1" / "conversations.jsonl"
    )
    whyword.save(records, tmp_path / path.name)
    assert (tmp_path / path.name).read_bytes() == path.read_bytes()
    assert [each.role for each in documents.segments] == ["document", "document", "question"]
    verdicts = [(each.argument, each.verdict, each.sources) for each in conversation.sentences]
    assert verdicts == [("order", "sourced", (1,)), ("refund", "unsourced", ())]
