"""The methods and metrics that remove units take memory in proportion to the length of the text."""

import tracemalloc

import numpy as np
import pytest
import torch
import zoo

import whyword
from whyword.methods.coalitions import kernel_sample, leverage_sample, lime_sample, regress, ridge
from whyword.model.network.engine import Engine
from whyword.model.requests import Answer
from whyword.probe import black_box
from whyword.probe.coalition_table import CoalitionTable, leaving_one_out

WORDS = 1500
RUNS = {
    "occlusion": lambda model, text: whyword.explain(model, text, method="occlusion", long="window"),
    "lime": lambda model, text: whyword.explain(model, text, method="lime", long="window"),
    "kernel_shap": lambda model, text: whyword.explain(model, text, method="kernel_shap", long="window"),
    "pairs": lambda model, text: whyword.explain(model, text, method="random", interactions=1, long="window"),
    "metrics": lambda model, text: whyword.compare(
        model, [text], methods=["random"], metrics=["loo_correlation", "decision_flip"], long="window"
    ),
}


@pytest.fixture(params=["function", "windows"])
def model(request, monkeypatch):
    """A model whose answers cost next to nothing, because tracing every allocation is slow."""
    if request.param == "function":
        monkeypatch.setattr(black_box, "without", lambda text, places, kept: "")
        return whyword.load(lambda texts: [[0.4, 0.6]] * len(texts), classes=["bad", "good"])
    classifier = whyword.load(*zoo.build("bert", max_position_embeddings=256))

    def answer(engine, requests, progress=None):
        return [Answer(torch.zeros(len(each.lengths), engine.outputs).double()) for each in requests]

    monkeypatch.setattr(Engine, "answer", answer)
    return classifier


def peak(run):
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", RUNS)
def test_three_times_the_text_takes_about_three_times_the_memory(model, name):
    RUNS[name](model, "it " * 10)  # imports what the run needs
    short, long = (
        peak(lambda words=words: RUNS[name](model, "it " * words)) for words in (WORDS // 3, WORDS)
    )
    assert long < 3.5 * short


def test_a_table_gives_the_cells_of_its_array_and_finds_its_repeats():
    cells = np.random.default_rng(0).random((300, 6)) < 0.5
    distinct, positions = CoalitionTable.of(cells).with_players(np.array([4, 1, 2])).distinct()
    assert distinct.rows == 8
    np.testing.assert_array_equal(distinct.cells(positions), cells[:, [4, 1, 2]])
    np.testing.assert_array_equal(list(leaving_one_out(200, and_whole=True)), ~np.eye(201, 200, dtype=bool))


@pytest.mark.parametrize("sample", [kernel_sample, leverage_sample, lime_sample])
def test_a_fit_to_fewer_rows_than_players_is_that_of_the_rows_twice_at_half_their_weight(sample):
    rng = np.random.default_rng(0)
    coalitions, weights = sample(60, 40, rng)
    few = coalitions, weights, rng.normal(size=len(weights))
    twice = few[0].repeat(2, axis=0), few[1].repeat(2) / 2, few[2].repeat(2)
    np.testing.assert_allclose(ridge(*few), ridge(*twice), atol=1e-10)
    np.testing.assert_allclose(regress(*few, 1.0)[0], regress(*twice, 1.0)[0], atol=1e-8)
