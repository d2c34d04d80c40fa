import json
from pathlib import Path

import pytest
import taught
from distributed import Scheduler, SpecCluster, Worker
from saved_tables import as_csv
from zoo import FIXTURES, TINY_BERT

import whyword

ROWS = [("id", "text", "label"), *((row.id, row.text, *row.labels) for row in taught.reviews(24))]
HOSTILE = "<img src=x>\x1b[31m A DULL film ."
TEXT = "A dull story , and a bad ending ."


@pytest.fixture
def influence(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train.csv").write_text(as_csv([*ROWS, ("<b>", HOSTILE, "negative")]))
    return lambda *flags: run("influence", "--train-data", "train.csv", "--model", TINY_BERT, *flags)


def test_the_command_gives_both_ends_of_the_librarys_ranking(influence, tiny):
    status, printed, _ = influence(TEXT, "--top", 2, "--format", "json", "--output", "found.json")
    (every,) = whyword.influence(tiny, TEXT, "train.csv", top=None)
    found, scores = whyword.Influence.from_dict(json.loads(printed)), [row.score for row in every.rows]
    assert (status, [found]) == (0, whyword.read("found.json"))
    assert (len(scores), scores) == (25, sorted(scores, reverse=True))
    assert found.rows == every.rows[:2] + every.rows[-2:]
    assert [row.label for row in found.rows] == [found.target] * 2 + ["positive"] * 2
    (other,) = whyword.influence(tiny, TEXT, "train.csv", target="positive", top=None)
    assert [-row.score for row in reversed(other.rows)] == pytest.approx(scores)


def test_a_row_shows_the_deciding_words_that_it_shares_and_stays_text(influence, tiny):
    _, printed, _ = influence(TEXT, "--top", 20, "--output", "found.html")
    (found,) = whyword.influence(tiny, TEXT, "train.csv", top=None)
    dull = next(unit for unit in whyword.explain(tiny, TEXT).units if unit.text == "dull")
    shared = next(row.shared for row in found.rows if row.id == "<b>")
    assert ("DULL", dull.score) in [(word.text, word.score) for word in shared]
    page = Path("found.html").read_text()
    assert ">DULL</mark>" in page
    assert "DULL" in printed.partition("id <b>  shares: ")[2].partition("\n")[0]
    assert not any("\x1b" in each or "<img" in each for each in (page, found._repr_html_()))
    assert "\x1b" not in printed


@pytest.mark.parametrize("name", ["found.jsonl", "found.json"])
def test_a_file_of_texts_goes_on_past_one_that_fails_and_is_shown_again(influence, run, name):
    Path("texts.jsonl").write_text(
        "".join(json.dumps({"text": t}) + "\n" for t in (TEXT, "\u200b", "good " * 200))
    )
    status, printed, told = influence("--input", "texts.jsonl", "--top", 1, "--output", name)
    assert (status, [len(each.rows) for each in whyword.read(name)]) == (1, [2, 0, 2])
    assert "Warning: Text '2'" in told
    assert run("show", name)[1].startswith(printed.partition("Text 2")[0])
    assert run("show", name, "--output", "found.html")[0] == 0


def test_a_cluster_builds_the_index_that_this_process_does(influence, monkeypatch, tmp_path):
    def scores(*flags):
        monkeypatch.setenv("WHYWORD_CACHE", str(tmp_path / str(len(flags))))
        return [row["score"] for row in json.loads(influence(TEXT, "--format", "json", *flags)[1])["rows"]]

    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {"cls": Worker, "options": {**private, "nthreads": 1, "memory_limit": 0}}
    with SpecCluster({0: worker}, {"cls": Scheduler, "options": {**private, "port": 0}}) as cluster:
        assert scores("--scheduler", cluster.scheduler_address) == pytest.approx(scores(), rel=1e-3)
        assert cluster.workers[0].state.executed_count == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "either a text"),
        (("",), "empty"),
        ((TEXT, "--target", "postive"), "Did you mean 'positive'"),
        ((TEXT, "--label-column", "id"), "In the training data: The model has no label"),
        ((TEXT, "--output", "found.png"), "Unknown file ending"),
    ],
)
def test_bad_input_is_refused_before_any_index_is_built(influence, flags, message):
    status, _, told = influence(*flags)
    assert (status, told.count("\n")) == (2, 1)
    assert message in told


def test_the_stored_sample_opens_and_loses_nothing():
    path = FIXTURES / "format-1" / "influence.jsonl"
    assert [each.to_dict() for each in whyword.read(path)] == list(
        map(json.loads, path.read_text().splitlines())
    )
