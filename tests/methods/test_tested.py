"""The default method: its effects against the stock model on edited texts, its signs and its conflicts."""

import numpy as np
import pytest
import task_zoo
import torch
import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from zoo import assert_close, scores

import whyword
from whyword.methods import tested
from whyword.render.explanation.view import View

SENTENCE = "the plot is thin but it is not a bad film at all and the acting is good"
SETUPS = task_zoo.setups()


def listed(explanation):
    lists = [pieces for sides in View(explanation).listings.values() for pieces in sides.values()]
    return [explanation.units[unit] for pieces in lists for piece in pieces for unit in piece.units]


def edited(explanation, *units):
    """Returns the texts without the units, each of which goes with the space before it."""
    texts = list(explanation.texts)
    for unit in sorted(units, key=lambda unit: -unit.start):
        text = texts[unit.segment]
        texts[unit.segment] = text[: unit.start].removesuffix(" ") + text[unit.end :]
    return [text.lstrip() for text in texts]


def log_odds(logits, target):
    rest = np.delete(np.arange(len(logits)), target)
    return (logits[target] - logits[rest].logsumexp(0) if len(rest) else logits[0]).item()


@pytest.mark.parametrize(
    "name", ["prompted", "zero-shot", "question answering", "tagging", "similarity", "module", "generation"]
)
def test_an_effect_is_that_of_the_edited_text_in_the_stock_model(name):
    setup = SETUPS[name]
    ours = setup.explain(
        "it is thin but the plot is not bad", method=None if name != "generation" else "tested"
    )
    target = list(ours.probabilities).index(ours.target)
    whole, deleted = (
        log_odds(setup.logits(*ours.texts), target),
        [u for u in ours.units if u.effect is not None],
    )
    assert ours.method == "tested:deletions=auto,output=log_odds"
    assert ours.deletions.output == pytest.approx(whole)
    assert listed(ours)
    assert set(listed(ours)) <= set(deleted)
    for unit in deleted:
        assert unit.effect == pytest.approx(
            whole - log_odds(setup.logits(*edited(ours, unit)), target), abs=1e-6
        )
    assert ("thin" in [unit.text for unit in deleted]) == (name not in ("question answering", "tagging"))


@pytest.mark.parametrize("repeats", [1, 3, 5, 18])
def test_listed_units_have_the_effects_of_occlusion_and_their_signs(tiny, repeats):
    text = " ".join([SENTENCE] * repeats)
    ours = whyword.explain(tiny, text, long="window")
    truth = scores(whyword.explain(tiny, text, long="window", method="occlusion:baseline=delete"))
    effects = np.array([unit.effect for unit in ours.units], dtype=float)
    is_tested = ~np.isnan(effects)
    assert 10 <= is_tested.sum() <= 20
    assert_close(effects[is_tested], truth[is_tested], 1e-3)
    assert all(u.score * u.effect > 0 for u in listed(ours) if abs(u.effect) >= np.abs(truth).max() / 5)
    assert (ours.cost.forward + ours.cost.backward <= 24) == (repeats < 5)


def test_deletions_says_how_many_units_are_tested_and_gates_tests_none(tiny):
    every = whyword.explain(tiny, SENTENCE, method="tested:deletions=99,output=probability", target=0)
    shorter = whyword.explain(tiny, SENTENCE.removeprefix("the "), method="gates", target=0)
    assert None not in [unit.effect for unit in every.units]
    change = every.probabilities["negative"] - shorter.probabilities["negative"]
    assert every.units[0].effect == pytest.approx(change, abs=1e-6)
    assert all(
        unit.keys() == {"text", "segment", "start", "end", "score"} for unit in shorter.to_dict()["units"]
    )


def test_a_generated_answer_keeps_gates_as_its_default():
    assert SETUPS["generation"].explain().method == "gates:passes=3,output=log_odds,context=cached"


def test_the_mix_on_paper():
    proposed, effects = np.array([4, -2, 2, 1, 3.0]), np.array([0, 8, 6, 0, np.nan])
    # The tested proposals have the norm 5 and the effects 10, so all double. Their cosine is below 0.
    assert tested.corrected_scores(proposed, effects, 0.25, 0).tolist() == [6, 2, 4.5, 1.5, 4.5]
    # A negligible effect does not put a leading proposal on the other side.
    small = tested.corrected_scores(np.array([4, 3.0]), np.array([-0.03, 0.04]), 0.5, 0.1)
    assert small.tolist() == [0, pytest.approx(3.5)]


@settings(max_examples=200)
@given(st.lists(st.tuples(*[st.integers(-99, 99)] * 2, st.booleans()), min_size=1), st.floats(0.1, 0.9))
def test_no_score_opposes_a_clear_effect_and_no_weak_score_opposes_any(units, weight):
    proposed, effects, is_tested = (np.array(column) for column in zip(*units, strict=True))
    found = tested.corrected_scores(proposed / 10, np.where(is_tested, effects / 10, np.nan), weight, 0)
    opposed = is_tested & (found * effects < 0)
    assert np.isfinite(found).all()
    assert not (opposed & (np.abs(effects) >= min(5, np.abs(effects * is_tested).max() / 5))).any()
    assert (np.abs(found[opposed]) >= np.abs(found * is_tested).max() / 5 * weight).all()
    assert (found * proposed >= 0)[~is_tested].all()


def with_proposals(monkeypatch, proposals, rule, text):
    """Explains a model whose log-odds are `rule` of the words that it reads, with these proposed scores."""

    def proposing(*_):
        yield from ()
        return np.array([proposals.get(word, 0.01) for word in text.split()], dtype=float)

    def network(batch):
        rows = (set(tokens.convert_ids_to_tokens(row)) for row in batch.ids.tolist())
        return torch.tensor([[0, rule(words)] for words in rows], dtype=torch.float64)

    classifier, tokens = whyword.load(zoo.TINY_BERT), zoo.tokenizer("wordpiece")
    whyword.explain(classifier, text)  # so that the check for gates still sees the real model
    monkeypatch.setattr(tested.gates, "shutting_the_top_units", proposing)
    monkeypatch.setattr(classifier.engine, "network", network)
    return whyword.explain(classifier, text, target="positive")


def test_words_that_stand_in_for_each_other_are_deleted_together(monkeypatch):
    def rule(words):
        return 3 * bool(words & {"good", "great", "funny"}) + ("film" in words)

    ours = with_proposals(monkeypatch, {"good": 2, "great": 3, "funny": 2}, rule, "a good great funny film")
    assert ours.extra["deletions"]["conflicts"] == [
        {"units": [1, 2, 3], "sign": 1, "partners": [], "effect": 3}
    ]
    assert View(ours).notes == [
        '"good", "great" and "funny" stand in for each other: they count for positive together, but hardly '
        "one by one. Without them all: 0.9820 → 0.7311."
    ]


@pytest.mark.parametrize("is_bad_alone", [True, False])
def test_the_other_word_is_named_only_if_deleting_both_shows_it(monkeypatch, is_bad_alone):
    def rule(words):
        return ("bad" in words) * (2 if "not" in words or not is_bad_alone else -3)

    ours = with_proposals(monkeypatch, {"not": 1, "bad": -3}, rule, "it is not bad")
    (note,) = View(ours).notes
    assert ours.units[3].score > 0
    assert note.endswith(
        'Once "not" is gone, deleting it gives 0.0474 → 0.5000.'
        if is_bad_alone
        else 'The gates count "bad" against positive, but deleting it alone does not bear that out.'
    )
