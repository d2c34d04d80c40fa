"""Batching, the token budget, and the fast encoder's checks."""

import itertools

import pytest
import torch
import zoo
from torch.overrides import TorchFunctionMode
from torch.utils.flop_counter import FlopCounterMode
from zoo import PAIR, TEXT, assert_close, scores

import whyword
from whyword.model.network import fast, fast_layers
from whyword.model.network.devices import bytes_for_a_token, default_budget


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
    explanation, expected = (
        whyword.explain(c, TEXT, method="smoothgrad_x_input") for c in (classifier, tiny)
    )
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
    budget = classifier.engine.token_budget
    with pytest.raises(whyword.InputError, match=r"model fails .*RuntimeError: shapes differ") as caught:
        whyword.explain(classifier, TEXT)
    assert (type(caught.value.__cause__), classifier.engine.token_budget) == (RuntimeError, budget)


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


def operations(classifier, texts, spec):
    with FlopCounterMode(display=False) as counter:
        list(whyword.explain_many(classifier, texts, method=spec))
    return counter.get_flop_counts()["Global"][torch.ops.aten.addmm]


def test_dense_layers_skip_the_padding(tiny):
    texts = ["good " * 40, "good " * 34]
    alone = sum(operations(tiny, [text], "gradient") for text in texts)
    classifier, shapes = watched()
    assert operations(classifier, texts, "gradient") == alone
    assert shapes == [(2, 42)]


def test_the_first_layer_projects_each_kept_or_masked_token_once(tiny, monkeypatch):
    words, width = 20, tiny.vocabulary().table.shape[1]
    shared = operations(tiny, ["good " * words], "occlusion")
    monkeypatch.setattr(fast_layers, "_project_distinct", fast_layers._project)
    saved_tokens = (words + 1) * (words + 2) - (2 * words + 2)
    assert operations(tiny, ["good " * words], "occlusion") - shared == saved_tokens * 3 * 2 * width**2


def test_tokens_that_only_begin_alike_are_projected_apart():
    layer = fast.Fast.of(zoo.build("bert")[0]).layers[0]
    hidden = torch.randn(1, 3, 16, generator=torch.Generator().manual_seed(0))
    hidden[:, 1:, :12] = hidden[:, :1, :12]
    for ours, expected in zip(
        fast_layers._project_distinct(layer, hidden), fast_layers._project(layer, hidden), strict=True
    ):
        assert torch.equal(ours, expected)


def test_the_fast_encoder_steps_aside_for_a_causal_bert(caplog):
    assert whyword.load(*zoo.build("bert", is_decoder=True)).backend == "stock"
    assert "does not match" in caplog.text


def test_the_fast_encoder_steps_aside_if_only_its_gradient_is_wrong(monkeypatch):
    attend = fast_layers._attend
    monkeypatch.setattr(fast_layers, "_attend", lambda *arguments: attend(*arguments).detach())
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


def test_the_budget_on_cuda_follows_the_free_memory(monkeypatch):
    model, _ = zoo.build("bert")
    each = bytes_for_a_token(model)
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 300 * each)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda device: 100 * each)
    for free, expected in [(0, 256), (1800, 1000), (7800, 4000), (10**7, 65_536)]:
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device, free=free: (free * each, 10**15))
        assert default_budget(model, torch.device("cuda")) == expected


def test_the_estimate_for_a_token_covers_a_backward_pass_that_keeps_attention_weights():
    model, tokens = zoo.build("bert", hidden_size=64, intermediate_size=256, max_position_embeddings=512)
    tokens.model_max_length = 512
    classifier, kept = whyword.load(model, tokens), {}

    def note(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        whyword.explain(classifier, "good " * 500, method="generic_attention", long="error")
    assert 0.3 < sum(storage.nbytes() for storage in kept.values()) / 502 / bytes_for_a_token(model) < 1


@pytest.mark.parametrize(
    "spec", ["smoothgrad:samples={}", "integrated_gradients:steps={}", "kernel_shap:samples={}"]
)
def test_no_row_makes_the_host_wait_for_the_device(spec):
    class Waits(TorchFunctionMode):
        count = 0

        def __torch_function__(self, function, types, args=(), kwargs=None):
            self.count += function.__name__ in (
                "cpu",
                "to",
                "item",
                "tolist",
                "nonzero",
                "__bool__",
                "__float__",
            )
            return function(*args, **kwargs or {})

    classifier, counts = whyword.load(zoo.TINY_BERT, token_budget=10**6, device="cpu"), []
    for rows in (30, 300):
        with Waits() as waits:
            whyword.explain(classifier, TEXT, method=spec.format(rows))
        counts.append(waits.count)
    assert 0 < counts[0] == counts[1]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a cuda device")
def test_a_full_batch_of_the_default_budget_fits_on_cuda(caplog):
    classifier = whyword.load(zoo.TINY_BERT, device="cuda")
    budget = classifier.engine.token_budget
    whyword.explain(classifier, "good " * 60, method=f"smoothgrad:samples={budget // 62}")
    assert classifier.engine.token_budget == budget
    assert "Out of memory" not in caplog.text


@pytest.mark.parametrize(
    "spec", ["gates", "smoothgrad_x_input", "integrated_gradients", "shapley:baseline=delete"]
)
@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_an_accelerator_equals_the_cpu(tiny, device, spec):
    if not getattr(torch, device).is_available():
        pytest.skip(f"needs a {device} device")
    classifier = whyword.load(zoo.TINY_BERT)
    assert classifier.device.type == device
    ours, expected = (whyword.explain(c, TEXT, method=spec) for c in (classifier, tiny))
    assert_close(scores(ours), scores(expected), 1e-3)
