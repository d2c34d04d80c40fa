"""`masked_lrp` against its formula, worked with `attnlrp` on retyped texts."""

import numpy as np
import pytest
import torch
import zoo
from zoo import assert_close, scores

import whyword

WORDS = "the plot isn't unwatchable , but it is thin and the acting is not superb".split()  # noqa: SIM905


def shifted():
    """The same function with every embedding measured from the mask's, so that x is x - b."""
    model, tokens = zoo.build("bert")
    embeddings = model.double().bert.embeddings
    with torch.no_grad():
        mask = embeddings.word_embeddings.weight[tokens.mask_token_id].clone()
        embeddings.word_embeddings.weight -= mask
        embeddings.position_embeddings.weight += mask
    return whyword.load(model, tokens), tokens


def by_hand(words, counts, target):
    classifier, tokens = shifted()
    sizes = [len(tokens.tokenize(word)) for word in words]

    def relevance(hidden):
        typed = [" ".join(["[MASK]"] * sizes[i]) if i in hidden else word for i, word in enumerate(words)]
        options = {"method": "attnlrp", "unit": "token", "target": target, "long": "window"}
        own = scores(whyword.explain(classifier, " ".join(typed), **options))
        return np.linalg.norm(own), [part.sum() for part in np.split(own, np.cumsum(sizes)[:-1])]

    size, whole = relevance(())
    leaders = sorted(range(len(words)), key=lambda i: -whole[i])
    found, shrunk = [[value] for value in whole], 0
    for count in counts:
        own_size, values = relevance(leaders[:count])
        shrunk += own_size > size
        for i in leaders[count:]:
            found[i].append(values[i] * min(1, size / own_size))
    return [np.mean(values) for values in found], shrunk


def test_the_formula_for_each_target():
    shrunk = 0
    for target in (None, 0, 1, 2):
        explanation = whyword.explain(
            zoo.classifier("bert"), " ".join(WORDS), method="masked_lrp", target=target
        )
        expected, count = by_hand(WORDS, range(1, 8), explanation.target)
        assert_close(scores(explanation), expected, 1e-8)
        assert (explanation.cost.forward, explanation.cost.backward) == (8, 8)
        shrunk += count
    assert 0 < shrunk < 4 * 7  # both sides of the cap are tried


def test_a_text_in_windows():
    classifier, words = zoo.classifier("bert"), WORDS * 12
    explanation = whyword.explain(classifier, " ".join(words), method="masked_lrp:passes=4", long="window")
    assert explanation.cost.backward > 4
    assert_close(scores(explanation), by_hand(words, [30, 60, 90], explanation.target)[0], 1e-8)


@pytest.mark.parametrize(("words", "spec"), [(WORDS, "masked_lrp:passes=1"), (["superb"], "masked_lrp")])
def test_without_copies_it_is_attnlrp_of_the_change(words, spec):
    explanation = whyword.explain(zoo.classifier("bert"), " ".join(words), method=spec)
    assert_close(scores(explanation), by_hand(words, [], explanation.target)[0], 1e-8)
    assert explanation.cost.backward == 1


def test_a_text_that_is_its_own_baseline_gets_zeros():
    explanation = whyword.explain(zoo.classifier("bert"), "[MASK] [MASK]", method="masked_lrp", unit="token")
    assert scores(explanation).tolist() == [0, 0]


def test_the_first_pass_gives_the_prediction(tiny, monkeypatch):
    whyword.explain(tiny, "good", method="masked_lrp")  # the trial run
    rows, network = [], tiny.engine.network
    monkeypatch.setattr(tiny.engine, "network", lambda b, *rest: rows.append(len(b.ids)) or network(b, *rest))
    whyword.explain(tiny, " ".join(WORDS), method="masked_lrp")
    assert rows == [1, 7]


@pytest.mark.parametrize(("words", "counts"), [(3, [1, 2]), (9, range(1, 8)), (30, [2, 4, 6, 8, 10, 12, 15])])
def test_each_copy_masks_more_up_to_half_and_leaves_a_word(words, counts):
    explanation = whyword.explain(zoo.classifier("bert"), " ".join((WORDS * 2)[:words]), method="masked_lrp")
    assert_close(scores(explanation), by_hand((WORDS * 2)[:words], counts, explanation.target)[0], 1e-8)
