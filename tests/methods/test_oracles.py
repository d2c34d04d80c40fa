"""Scores against independent implementations."""

import json
from itertools import combinations
from math import factorial

import numpy as np
import pytest
import torch
import zoo
from captum import attr
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import cosine_distances
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from zoo import PAIR, TEXT, assert_close, scores

import whyword
from whyword.methods import perturbation
from whyword.methods.coalitions import lime_sample
from whyword.methods.integrated import greedy_path

REFERENCE = [
    pytest.param(case, spec, id=f"{spec}-{index}")
    for index, case in enumerate(json.loads((zoo.FIXTURES / "reference" / "values.json").read_text()))
    for spec in case["scores"]
]


@pytest.fixture(scope="module", params=["fast", "stock"])
def classifier(request):
    return whyword.load(zoo.TINY_BERT, fast=request.param == "fast", device="cpu")


@pytest.mark.parametrize(("case", "spec"), REFERENCE)
def test_reference_values(classifier, case, spec):
    explanation = whyword.explain(classifier, case["text"], method=spec, target=case["target"], unit="token")
    assert [unit.text.lower() for unit in explanation.units] == case["tokens"]
    assert_close(scores(explanation), case["scores"][spec], 1e-3 if spec == "chefer" else 1e-5)


class Stock:
    """A stock model as Captum wants it."""

    def __init__(self, name):
        self.model = AutoModelForSequenceClassification.from_pretrained(name)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.ids = self.tokenizer("Thin, but superbly acted.", return_tensors="pt")["input_ids"]
        self.embed = self.model.get_input_embeddings()
        self.embeddings = self.embed(self.ids).detach().requires_grad_()

    def filled(self, token_id):
        ids = self.ids.clone()
        ids[0, 1:-1] = token_id
        return ids

    def logits(self, embeddings):
        return self.model(inputs_embeds=embeddings).logits

    def log_odds(self, ids):
        logits = self.model(ids).logits
        return logits[:, 1] - logits[:, 0]


def ours(classifier, method):
    return scores(
        whyword.explain(classifier, "Thin, but superbly acted.", method=method, target=1, unit="token")
    )


def inner(attribution):
    return attribution.detach()[0, 1:-1].numpy()


@pytest.mark.hub
class TestCaptumOnDistilbert:
    @pytest.fixture(scope="class")
    @staticmethod
    def stock():
        return Stock(zoo.DISTILBERT)

    def test_saliency(self, distilbert, stock):
        expected = attr.Saliency(stock.logits).attribute(stock.embeddings, target=1).sum(-1)
        assert_close(ours(distilbert, "gradient:reduce=l1,output=logit"), inner(expected), 1e-4)

    def test_gradient_x_input(self, distilbert, stock):
        expected = attr.InputXGradient(stock.logits).attribute(stock.embeddings, target=1).sum(-1)
        assert_close(ours(distilbert, "gradient_x_input:output=logit"), inner(expected), 1e-3)

    def test_integrated_gradients(self, distilbert, stock):
        layer = attr.LayerIntegratedGradients(stock.log_odds, stock.embed)
        expected = layer.attribute(stock.ids, stock.filled(stock.tokenizer.mask_token_id), n_steps=24)
        assert_close(ours(distilbert, "integrated_gradients:steps=24"), inner(expected.sum(-1)), 1e-3)

    def test_occlusion(self, distilbert, stock):
        expected = attr.FeatureAblation(stock.log_odds).attribute(stock.ids, stock.tokenizer.mask_token_id)
        assert_close(ours(distilbert, "occlusion"), inner(expected), 1e-4)

    def test_smoothgrad_on_the_noise_that_captum_drew(self, distilbert, stock, monkeypatch):
        drawn = []
        sigma = 0.05 * float((stock.embeddings.max() - stock.embeddings.min()).detach())
        torch.manual_seed(0)
        tunnel = attr.NoiseTunnel(attr.Saliency(lambda noisy: drawn.append(noisy) or stock.logits(noisy)))
        gradient = tunnel.attribute(stock.embeddings, nt_samples=6, stdevs=sigma, target=1, abs=False)
        noise = ((drawn[0] - stock.embeddings) / sigma).detach().numpy()

        class Replay:
            def __init__(self, key):
                self.standard_normal = lambda *_: noise[key[1]]

        real = np.random.default_rng
        monkeypatch.setattr(
            np.random, "default_rng", lambda key: (Replay if isinstance(key, list) else real)(key)
        )
        expected = (gradient * stock.embeddings).sum(-1)
        assert_close(ours(distilbert, "smoothgrad_x_input:samples=6,output=logit"), inner(expected), 1e-3)
        assert_close(
            ours(distilbert, "smoothgrad:samples=6,output=logit"), inner(gradient.norm(dim=-1)), 1e-3
        )

    def test_kernel_shap_on_the_coalitions_that_captum_drew(self, distilbert, stock, monkeypatch):
        drawn = []

        def game(words):
            drawn.append((words != stock.tokenizer.mask_token_id)[0].numpy())
            return stock.log_odds(torch.cat([stock.ids[:, :1], words, stock.ids[:, -1:]], dim=1))

        torch.manual_seed(0)
        expected = attr.KernelShap(game).attribute(
            stock.ids[:, 1:-1], stock.tokenizer.mask_token_id, n_samples=40
        )
        monkeypatch.setattr(
            perturbation, "kernel_sample", lambda n, rows, rng: (np.array(drawn[2:]), np.ones(rows))
        )
        assert_close(ours(distilbert, "kernel_shap:samples=40"), expected[0].numpy(), 1e-3)


@pytest.mark.parametrize("specials", ["keep", "replace"])
@pytest.mark.parametrize("baseline", ["zero", "pad", "mask", "unk", "mean"])
def test_integrated_gradients_baselines_match_captum(tiny, baseline, specials):
    stock = Stock(zoo.TINY_BERT)
    table = stock.embed.weight.detach()
    fillers = {"zero": 0 * table[0], "mean": table.mean(dim=0)}
    filler = (
        fillers[baseline] if baseline in fillers else table[getattr(stock.tokenizer, f"{baseline}_token_id")]
    )
    start = stock.embeddings.detach().clone()
    start[0, slice(1, -1) if specials == "keep" else slice(None)] = filler
    expected = attr.IntegratedGradients(stock.logits).attribute(stock.embeddings, start, target=1, n_steps=20)
    spec = f"integrated_gradients:steps=20,baseline={baseline},specials={specials},output=logit"
    assert_close(ours(tiny, spec), inner(expected.sum(-1)), 1e-4)


def shapley_by_definition(value, n):
    values = {s: value(s) for size in range(n + 1) for s in map(frozenset, combinations(range(n), size))}
    return [
        sum(
            factorial(len(s)) * factorial(n - len(s) - 1) / factorial(n) * (values[s | {i}] - values[s])
            for s in values
            if i not in s
        )
        for i in range(n)
    ]


@pytest.mark.parametrize("method", ["shapley", "kernel_shap"])
@pytest.mark.parametrize("baseline", ["mask", "delete"])
@pytest.mark.parametrize("architecture", ["bert", "distilbert", "albert"])
def test_shapley_equals_enumeration_over_retyped_texts(architecture, baseline, method):
    model, tokens = zoo.build(architecture)
    words = ["unwatchably", "good", "isn't", "bad", "it"]

    def value(present):
        absent = "[MASK] " if baseline == "mask" else ""
        typed = [w if i in present else absent * len(tokens.tokenize(w)) for i, w in enumerate(words)]
        logits = zoo.stock_logits(model, tokens, " ".join(typed[:3]), " ".join(typed[3:]))
        return float(logits[2] - logits[:2].logsumexp(0))

    explanation = whyword.explain(
        whyword.load(model, tokens),
        " ".join(words[:3]),
        text_pair=" ".join(words[3:]),
        method=f"{method}:samples=32,baseline={baseline}",
        target=2,
    )
    assert_close(scores(explanation), shapley_by_definition(value, 5), 1e-4)
    assert explanation.cost.forward == 32


@pytest.mark.parametrize("architecture", zoo.ARCHITECTURES)
def test_the_gradient_is_the_slope_of_moving_a_token_in_the_stock_model(architecture):
    model, tokens = zoo.build(architecture)
    model.double()
    own = [i for i, segment in enumerate(tokens(TEXT, PAIR).sequence_ids()) if segment is not None]

    direction = torch.linspace(-1, 1, model.get_input_embeddings().embedding_dim).double()

    def logit(position, step):
        def move(module, inputs, output):
            output[0, position] += step * direction

        with model.get_input_embeddings().register_forward_hook(move):
            return float(zoo.stock_logits(model, tokens, TEXT, PAIR)[1])

    def slope(probe, rng):
        return (yield from probe.gradient("logit")) @ direction

    # A wide step, because some architectures round to float32 inside.
    expected = [(logit(position, 5e-4) - logit(position, -5e-4)) / 1e-3 for position in own]
    options = {"text_pair": PAIR, "method": slope, "target": 1, "unit": "token"}
    assert_close(scores(whyword.explain(whyword.load(model, tokens), TEXT, **options)), expected, 2e-3)


def test_lime_equals_scikit_learns_ridge_on_retyped_texts(monkeypatch):
    model, tokens = zoo.build("bert")
    words = np.array(["it", "is", "not", "bad", "at", "all"])
    coalitions, weights = lime_sample(6, 40, np.random.default_rng(0))
    monkeypatch.setattr(perturbation, "lime_sample", lambda *_: (coalitions, weights))
    values = [zoo.stock_logits(model, tokens, " ".join(words[kept]))[0] for kept in coalitions]
    nearness = np.exp(-(cosine_distances(coalitions, coalitions[:1])[:, 0] ** 2) / (2 * 0.25**2))
    expected = Ridge(alpha=1).fit(coalitions, values, sample_weight=nearness).coef_
    options = {"method": "lime:baseline=delete,output=logit", "target": 0}
    assert_close(
        scores(whyword.explain(whyword.load(model, tokens), " ".join(words), **options)), expected, 1e-4
    )


def test_the_discretized_path_is_the_greedy_one():
    table = torch.from_numpy(np.random.default_rng(0).normal(size=(40, 5)))
    steps, neighbours, goal = 4, 10, table[0]
    path = greedy_path(table, table[[7, 8]], table[[0, 0]], steps, neighbours)
    for token, word in enumerate([7, 8]):
        points, visited = [table[word]], [word]
        for _ in range(steps):
            here, options = points[-1], {}
            for other in (table - table[visited[-1]]).norm(dim=1).argsort()[:neighbours].tolist():
                moved = [
                    w if min(h, g) <= w <= max(h, g) else h + (g - h) / steps
                    for w, h, g in zip(table[other], here, goal, strict=True)
                ]
                if other not in visited:
                    options[other] = torch.stack(moved)
            visited.append(min(options, key=lambda other: (options[other] - table[other]).norm()))
            points.append(options[visited[-1]])
        np.testing.assert_allclose(path[:, token], torch.stack([*points, goal]).flip(0))
    assert (path.diff(dim=0) * (path[-1] - path[0]) >= 0).all()


def test_the_discretized_path_counts_the_word_itself_and_the_baseline_as_neighbours():
    """The manual names both as differences from the code of Sanyal and Ren."""
    table = torch.tensor([[0.0], [8.0], [20.0]])
    assert greedy_path(table, table[[1]], table[[0]], 2, 1).flatten().tolist() == [0, 2, 4, 8]
    assert greedy_path(table, table[[1]], table[[0]], 2, 3).flatten().tolist() == [0, 0, 0, 8]


def test_discretized_gradients_equal_captums_along_each_stretch(tiny):
    stock = Stock(zoo.TINY_BERT)
    start = stock.embed(stock.filled(stock.tokenizer.mask_token_id)).detach()
    path = greedy_path(stock.embed.weight.detach(), stock.embeddings.detach()[0], start[0], 3, 20)
    stretches = attr.IntegratedGradients(stock.logits).attribute(path[1:], path[:-1], target=1, n_steps=4)
    spec = "discretized_integrated_gradients:steps=3,points=4,neighbours=20,output=logit"
    assert_close(ours(tiny, spec), inner(stretches.sum((0, 2))[None]), 1e-4)


def test_deepshap_is_the_mean_of_deeplift_over_its_references():
    model, tokens = zoo.build("bert")
    table, word = model.get_input_embeddings().weight.data, tokens.convert_tokens_to_ids("bad")
    special = table[[tokens.cls_token_id, tokens.sep_token_id, word]].clone()
    table[::2], table[1::2] = table[0].clone(), table[1].clone()  # so a random token is one of two
    table[[tokens.cls_token_id, tokens.sep_token_id, word]] = special
    classifier = whyword.load(model, tokens)

    def score(spec):
        return scores(whyword.explain(classifier, "bad", method=spec, target=0))[0]

    ends = [score(f"deeplift:baseline={name}") for name in ("pad", "unk")]
    assert score("deepshap:samples=400") == pytest.approx(np.mean(ends), abs=0.1 * np.ptp(ends))
