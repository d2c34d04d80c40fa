"""Batching, the token budget, and the fast encoder's checks."""

import itertools

import pytest
import torch
import zoo
from zoo import PAIR, TEXT, assert_close, scores

import whyword
from whyword.model import fast


def watched(budget=None, memory=None, error=None):
    """A classifier that lists the shapes of its batches, and runs out of memory above `memory` tokens."""
    classifier = whyword.load(zoo.TINY_BERT, token_budget=budget, device="cpu")
    network, shapes = classifier.engine.network, []

    def spy(batch):
        if memory and batch.ids.numel() > memory:
            raise error or torch.OutOfMemoryError()
        shapes.append(tuple(batch.ids.shape))
        return network(batch)

    classifier.engine.network = spy
    return classifier, shapes


@pytest.mark.parametrize(
    "spec",
    ["smoothgrad:samples=300", "integrated_gradients:steps=300", "shapley:samples=300,baseline=delete"],
)
def test_no_batch_exceeds_the_budget_and_the_budget_changes_no_score(tiny, spec):
    classifier, shapes = watched(budget=100)
    explanation = whyword.explain(classifier, TEXT, method=spec)
    assert 50 < max(rows * length for rows, length in shapes) <= 100
    assert sum(rows for rows, _ in shapes) - explanation.cost.forward in (
        0,
        1,
    )  # the prediction is not counted
    assert_close(scores(explanation), scores(whyword.explain(tiny, TEXT, method=spec)), 1e-5)


def test_texts_share_batches_with_little_padding():
    classifier, shapes = watched()
    texts = ["good " * length for length in (3, 60, 4, 61)] * 5
    results = list(whyword.explain_many(classifier, texts, method="gradient"))
    assert [(result.id, result.text) for result in results] == [
        (str(i), text) for i, text in enumerate(texts)
    ]
    assert len(shapes) <= 4
    assert sum(rows * length for rows, length in shapes) <= 2 * 5 * (5 + 62 + 6 + 63) / 0.85


def test_explain_many_is_lazy(tiny):
    source = itertools.count()
    results = whyword.explain_many(tiny, (f"film {number}" for number in source), method="gradient")
    assert [result.text for result in itertools.islice(results, 2)] == ["film 0", "film 1"]
    assert next(source) <= 256


def test_costly_texts_finish_one_after_another():
    classifier, shapes = watched(budget=100)
    next(whyword.explain_many(classifier, [TEXT] * 20, method="smoothgrad:samples=100"))
    assert sum(rows for rows, _ in shapes) == 20 + 100


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError(), MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")],
)
def test_out_of_memory_halves_the_budget_and_goes_on(tiny, error, caplog):
    classifier, _ = watched(memory=90, error=error)
    explanation, expected = whyword.explain(classifier, TEXT), whyword.explain(tiny, TEXT)
    assert_close(scores(explanation), scores(expected), 1e-5)
    assert explanation.cost.backward == 50
    assert 45 <= classifier.engine.token_budget < 180
    assert "Out of memory" in caplog.text


def test_a_text_that_fits_in_no_batch_fails_alone():
    classifier, _ = watched(memory=30)
    results = list(whyword.explain_many(classifier, ["fine", "long " * 40, "good"], method="gradient"))
    assert [result.error is None for result in results] == [True, False, True]
    assert "does not fit in memory" in results[1].error


def test_other_runtime_errors_are_not_taken_for_lack_of_memory():
    classifier, _ = watched(memory=1, error=RuntimeError("shapes differ"))
    with pytest.raises(RuntimeError, match="shapes differ"):
        whyword.explain(classifier, TEXT)


@pytest.mark.parametrize("architecture", zoo.ARCHITECTURES)
def test_the_bert_family_gets_the_fast_encoder(architecture):
    expected = "fast" if architecture in zoo.BERT_FAMILY else "stock"
    assert whyword.load(*zoo.build(architecture)).backend == expected


@pytest.mark.parametrize("architecture", zoo.BERT_FAMILY)
def test_the_fused_projection_of_large_batches_equals_stock(architecture):
    ours, theirs = (
        whyword.explain(zoo.classifier(architecture, on), TEXT, text_pair=PAIR) for on in (True, False)
    )
    assert_close(scores(ours), scores(theirs), 1e-9)


def test_the_fast_encoder_steps_aside_for_a_causal_bert(caplog):
    assert whyword.load(*zoo.build("bert", is_decoder=True)).backend == "stock"
    assert "does not match" in caplog.text


def test_the_fast_encoder_steps_aside_if_only_its_gradient_is_wrong(monkeypatch):
    attend = fast._attend
    monkeypatch.setattr(fast, "_attend", lambda *arguments: attend(*arguments).detach())
    assert whyword.load(*zoo.build("bert")).backend == "stock"


def retrain(model):
    model.bert.encoder.layer[0].attention.self.key.weight.data.mul_(-2)
    model.get_input_embeddings().weight.data.add_(0.1 * torch.arange(16))


def hook(model):
    model.bert.encoder.layer[0].register_forward_hook(lambda module, inputs, output: -output)


def replace_module(model):
    attention = model.bert.encoder.layer[0].attention.self
    attention.value = torch.nn.Sequential(attention.value, torch.nn.Tanh())


@pytest.mark.parametrize("change", [retrain, hook, replace_module])
def test_a_live_model_that_changes_after_load_is_explained_as_it_is_now(change):
    model, tokens = zoo.build("bert")
    classifier, spec = whyword.load(model, tokens), "integrated_gradients:steps=32,baseline=mean"
    before = whyword.explain(classifier, TEXT, method=spec)
    change(model)
    after = whyword.explain(classifier, TEXT, method=spec)
    assert after.probabilities != pytest.approx(before.probabilities)
    assert_close(
        scores(after),
        scores(whyword.explain(whyword.load(model, tokens, fast=False), TEXT, method=spec)),
        1e-4,
    )


@pytest.mark.parametrize("spec", ["smoothgrad_x_input", "integrated_gradients", "shapley:baseline=delete"])
@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_an_accelerator_equals_the_cpu(tiny, device, spec):
    if not getattr(torch, device).is_available():
        pytest.skip(f"needs a {device} device")
    classifier = whyword.load(zoo.TINY_BERT)
    assert classifier.device.type == device
    ours, expected = (whyword.explain(c, TEXT, method=spec) for c in (classifier, tiny))
    assert_close(scores(ours), scores(expected), 1e-3)
