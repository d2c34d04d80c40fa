"""Long texts, read in windows."""

import numpy as np
import pytest
import torch
import zoo
from hypothesis import given
from hypothesis import strategies as st
from laws import SPECS
from zoo import assert_close, scores

import whyword
from whyword.text.windows import split_into_windows

WORDS = np.random.default_rng(0).choice(["it", "is", "not", "bad", "good", "plot", "the"], 50).tolist()
LONG = " ".join(WORDS)


@given(st.integers(1, 300), st.integers(0, 100), st.integers(5, 80))
def test_windows_fit_cover_everything_and_keep_the_template(first, second, limit):
    segments = [None, *[0] * first, None, *[1] * second, None]
    windows = split_into_windows(segments, limit + 3)
    assert len({len(window) for window in windows}) == 1
    assert len(windows[0]) <= limit + 3
    assert set(np.concatenate(windows)) == set(range(len(segments)))
    assert all({0, first + 1, len(segments) - 1} <= set(window) for window in windows)
    if 2 * second <= limit and second <= first:
        assert all(set(range(first + 2, len(segments))) <= set(window) for window in windows)


class ByHand:
    """BERT with room for 22 words. Fifty words make three windows of 18 that share two."""

    def __init__(self, **settings):
        self.model, self.tokens = zoo.build("bert", max_position_embeddings=24, **settings)
        self.classifier = whyword.load(self.model.double(), self.tokens)
        self.ids = self.tokens(LONG, return_tensors="pt")["input_ids"][0]
        self.embeddings = self.model.get_input_embeddings()(self.ids).detach()

    def logits(self, embeddings, deleted=None):
        windows = [[0, *(i for i in range(start, start + 18) if i != deleted), 51] for start in (1, 17, 33)]
        return sum(self.model(inputs_embeds=embeddings[window][None]).logits[0] for window in windows) / 3

    def masked(self, positions):
        ids = self.ids.clone()
        ids[positions] = self.tokens.mask_token_id
        return self.model.get_input_embeddings()(ids).detach()

    def explain(self, method):
        return whyword.explain(self.classifier, LONG, method=method, target=1, long="window")


@pytest.fixture(scope="module")
def by_hand():
    return ByHand()


OUTPUTS = {
    "logit": lambda logits: logits[1],
    "probability": lambda logits: logits.softmax(0)[1],
    "log_odds": lambda logits: logits[1] - logits[[0, 2]].logsumexp(0),
}


@pytest.mark.parametrize("output", OUTPUTS)
def test_the_prediction_and_its_gradient_are_those_of_the_mean_logits(by_hand, output):
    embeddings = by_hand.embeddings.clone().requires_grad_()
    logits = by_hand.logits(embeddings)
    (gradient,) = torch.autograd.grad(OUTPUTS[output](logits), embeddings)
    explanation = by_hand.explain(f"gradient_x_input:output={output}")
    assert list(explanation.probabilities.values()) == pytest.approx(logits.softmax(0).tolist())
    assert_close(scores(explanation), (gradient * by_hand.embeddings).sum(-1)[1:-1].numpy(), 1e-8)
    assert (explanation.cost.backward, explanation.warnings) == (3, ())


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(
    "method", ["integrated_gradients:steps=24", "deeplift:specials=keep", "shapley:samples=40"]
)
@torch.no_grad()
def test_scores_add_up_to_the_change_in_the_mean(by_hand, method, output):
    ends = [OUTPUTS[output](by_hand.logits(e)) for e in (by_hand.embeddings, by_hand.masked(slice(1, -1)))]
    explanation = by_hand.explain(f"{method},output={output}")
    assert scores(explanation).sum() == pytest.approx(float(ends[0] - ends[1]), rel=1e-4)
    assert explanation.completeness_gap < 1e-4


@pytest.mark.parametrize("baseline", ["mask", "delete"])
@torch.no_grad()
def test_a_perturbation_runs_only_the_windows_that_it_touches(by_hand, baseline, monkeypatch):
    rows, engine = [], by_hand.classifier.engine
    monkeypatch.setattr(engine, "network", lambda b, real=engine.network: rows.append(len(b.ids)) or real(b))
    explanation = by_hand.explain(f"occlusion:baseline={baseline},output=logit")
    less = [by_hand.logits(by_hand.masked(i), i if baseline == "delete" else None)[1] for i in range(1, 51)]
    assert_close(
        scores(explanation), (by_hand.logits(by_hand.embeddings)[1] - torch.stack(less)).numpy(), 1e-8
    )
    assert sum(rows) == explanation.cost.forward == 3 + 3 * 18


@pytest.mark.parametrize(
    "method", ["rollout", "chefer", "attention_x_gradient:output=logit", "attnlrp:output=logit"]
)
def test_scores_inside_windows_are_averaged(by_hand, method):
    expected = np.zeros(50)
    for start in (0, 16, 32):
        part = whyword.explain(
            by_hand.classifier, " ".join(WORDS[start : start + 18]), method=method, target=1
        )
        expected[start : start + 18] += scores(part) / 3
    assert_close(scores(by_hand.explain(method)), expected, 1e-8)


@pytest.mark.parametrize("spec", [spec for spec in SPECS if "auto" not in spec and "neutral" not in spec])
@pytest.mark.parametrize("architecture", ["roberta", "gpt2"])
def test_every_method_scores_every_word_of_a_long_pair(architecture, spec):
    options = {"method": spec, "long": "window", "text_pair": "it is bad"}
    explanation = whyword.explain(zoo.classifier(architecture), " ".join(WORDS * 2), **options)
    assert len(explanation.units) == 103
    assert np.isfinite(scores(explanation)).all()


def test_a_text_that_fits_is_not_changed(tiny):
    assert whyword.explain(tiny, zoo.TEXT, long="window").units == whyword.explain(tiny, zoo.TEXT).units


@torch.no_grad()
def test_metrics_perturb_the_same_function(by_hand):
    options = {"methods": ["gradient_x_input"], "metrics": ["comprehensiveness"], "long": "window"}
    comparison = whyword.compare(by_hand.classifier, [LONG], **options)
    detail = comparison.details[0]
    order, target = 1 + np.argsort(-np.array(detail["scores"]["gradient_x_input"])), int(detail["target"][-1])
    curve = [
        float(by_hand.logits(by_hand.masked(order[:k])).softmax(0)[target]) for k in (0, 1, 3, 5, 10, 25)
    ]
    assert comparison.curves["mask"]["methods"]["gradient_x_input"] == pytest.approx(curve)


@pytest.mark.parametrize(
    ("text", "method", "message"),
    [
        ("a" * 1_000_001, "gradient", "limit is 1,000,000"),
        ("it " * 10_001, "occlusion", "at most 10,000 units"),
        ("it " * 1000, "shapley:samples=1000000", "too many to hold"),
    ],
    ids=["characters", "players", "samples"],
)
def test_limits_are_stated(tiny, text, method, message):
    with pytest.raises(whyword.InputError, match=message):
        whyword.explain(tiny, text, method=method, long="window")
