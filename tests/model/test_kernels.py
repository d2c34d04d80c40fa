"""oneDNN and bfloat16 products give the results of torch's own float32 kernels, on every kind of pass."""

from collections import Counter
from copy import deepcopy

import pytest
import task_zoo
import torch
import zoo
from laws import SPECS
from simulated_device import DEVICE, simulated
from zoo import PAIR, TEXT, TINY_BERT, assert_close, scores

import whyword
from whyword.backends import network
from whyword.model.network import gating, kernels

needs_onednn = pytest.mark.skipif(not kernels._HAS_ONEDNN, reason="needs an x86 processor")
# The scores of these follow from a few close comparisons, which rounding can turn.
_CHOOSING = "attention_flow", "discretized", "contextcite", "random", "integrated_gradients:steps=4,baseline"
SMOOTH = [spec for spec in SPECS if not spec.startswith(_CHOOSING)]


@pytest.fixture
def products(monkeypatch):
    """Lets tiny layers use oneDNN, and counts the products by their type and whether they were packed."""
    counts, product = Counter(), kernels.product

    def counted(inputs, weight, *rest, **keywords):
        counts[inputs.dtype, weight.is_mkldnn] += 1
        return product(inputs, weight, *rest, **keywords)

    monkeypatch.setattr(kernels, "LEAST_WEIGHTS", 1)
    monkeypatch.setattr(kernels, "USES_WORTH_PACKING", 3)
    monkeypatch.setattr(kernels, "product", counted)
    return counts


@pytest.fixture(scope="module")
def in_bfloat16():
    return whyword.load(TINY_BERT, dtype="bfloat16", device="cpu")


@needs_onednn
@pytest.mark.parametrize(("architecture", "transposes"), [("bert", False), ("gpt2", True)])
def test_every_method_gives_its_float64_scores_on_onednn(architecture, transposes, products, monkeypatch):
    monkeypatch.setattr(kernels, "_TRANSPOSES_QUICKLY", transposes)
    ours, exact = whyword.load(*zoo.build(architecture)), zoo.classifier(architecture, False)
    for spec in (each for each in SMOOTH if each != "chefer"):
        before = products.total()
        found = whyword.explain(ours, TEXT, method=spec)
        assert products.total() > before, spec
        assert_close(scores(found), scores(whyword.explain(exact, TEXT, method=spec)), 2e-3)


@needs_onednn
@pytest.mark.parametrize("architecture", zoo.BERT_FAMILY)
@pytest.mark.parametrize("spec", ["gates", "occlusion"])
def test_the_fast_encoder_keeps_its_scores_on_onednn(architecture, spec, products):
    texts = [(TEXT, PAIR), (TEXT + " it is", PAIR)]
    both = whyword.load(*zoo.build(architecture)), zoo.classifier(architecture, False)
    for ours, exact in zip(*(whyword.explain_many(each, texts, method=spec) for each in both), strict=True):
        assert_close(scores(ours), scores(exact), 1e-3)
    assert products


@needs_onednn
def test_chefers_rules_keep_their_scores_on_onednn(tiny, products, monkeypatch):
    ours = whyword.explain(whyword.load(TINY_BERT, device="cpu"), TEXT, method="chefer")
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    assert_close(scores(ours), scores(whyword.explain(tiny, TEXT, method="chefer")), 1e-3)


@needs_onednn
@pytest.mark.parametrize("name", task_zoo.setups())
def test_every_task_keeps_its_scores_on_onednn(name, products):
    setup = task_zoo.setups()[name]
    model, tokens = setup.build()
    model = model.float() if isinstance(model, torch.nn.Module) else model
    ours, plain = (whyword.load(model, tokens, **setup.options, fast=fast) for fast in (True, False))
    asked = setup.example | {"method": "gates:passes=2" if "gradients" in ours.offers else "occlusion"}
    expected = whyword.explain(plain, task_zoo.TEXT, **asked)
    assert not products
    assert_close(scores(whyword.explain(ours, task_zoo.TEXT, **asked)), scores(expected), 2e-3)
    assert bool(products) == isinstance(model, torch.nn.Module)


@needs_onednn
def test_weights_are_packed_after_some_passes_and_the_scores_stay(products):
    classifier = whyword.load(TINY_BERT, device="cpu")
    first = whyword.explain(classifier, TEXT, method="gradient_x_input")
    assert not products[torch.float32, True]
    *_, last = (whyword.explain(classifier, TEXT, method="gradient_x_input") for _ in range(4))
    assert products[torch.float32, True]
    for each in (last, whyword.explain(deepcopy(classifier), TEXT, method="gradient_x_input")):
        assert_close(scores(each), scores(first), 1e-5)


@needs_onednn
def test_a_live_model_is_followed_when_its_weights_change_without_a_trace(products):
    model, tokens = zoo.build("bert")
    classifier = whyword.load(model, tokens)
    for _ in range(4):
        whyword.predict(classifier, [TEXT])
    for parameter in model.parameters():
        parameter.data.mul_(0.5)
    (found,) = whyword.predict(classifier, [TEXT])
    assert products
    assert_close(list(found.values()), zoo.stock_logits(model, tokens, TEXT).softmax(0), 1e-5)


@needs_onednn
def test_a_layers_output_may_be_changed_in_place_and_autocast_is_left_alone(products):
    layer, inputs = torch.nn.Linear(8, 6).requires_grad_(False), torch.rand(2, 3, 8, requires_grad=True)
    expected = torch.autograd.grad(layer(inputs).relu_().sum(), inputs)
    with kernels.Kernels():
        torch.testing.assert_close(torch.autograd.grad(layer(inputs).relu_().sum(), inputs), expected)
        with torch.autocast("cpu", torch.bfloat16):
            assert layer(inputs).dtype == torch.bfloat16
    assert products.total() == 2


@pytest.mark.parametrize("spec", SMOOTH)
def test_bfloat16_serves_every_method_and_moves_its_scores_little(spec, tiny, in_bfloat16):
    ours, exact = (whyword.explain(each, TEXT, method=spec) for each in (in_bfloat16, tiny))
    assert_close(scores(ours), scores(exact), 0.02)


def test_in_bfloat16_only_the_layers_products_are_rounded(tiny, in_bfloat16, products):
    ours, exact = (whyword.predict(each, [(TEXT, PAIR)])[0] for each in (in_bfloat16, tiny))
    assert {dtype for dtype, _ in products} == {torch.bfloat16, torch.float32}  # the head's are float32
    assert ours != exact
    assert ours == pytest.approx(exact, abs=0.01)
    assert (in_bfloat16.backend, in_bfloat16.task.model.dtype) == ("fast", torch.float32)
    assert in_bfloat16.digest() != tiny.digest()


def test_bfloat16_reaches_the_transposed_layers_of_gpt2(tmp_path, products):
    for part in task_zoo.build("gpt2", "ForCausalLM"):
        part.save_pretrained(tmp_path)
    ours, exact = (
        whyword.explain(
            whyword.load(tmp_path, dtype=dtype, device="cpu"), TEXT, answer="it is", method="attnlrp"
        )
        for dtype in ("bfloat16", "float32")
    )
    assert torch.bfloat16 in {dtype for dtype, _ in products}
    assert_close(scores(ours), scores(exact), 0.02)


def test_bfloat16_works_on_another_device(in_bfloat16):
    with simulated():
        there = whyword.explain(whyword.load(TINY_BERT, dtype="bfloat16", device=DEVICE), TEXT)
    assert_close(scores(there), scores(whyword.explain(in_bfloat16, TEXT)), 0.02)


@pytest.mark.parametrize("is_quick", [False, True])
def test_the_user_is_told_where_bfloat16_is_slower(is_quick, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_f": True, "avx512_bf16": is_quick})
    found = whyword.load(TINY_BERT, dtype="bfloat16", device="cpu").warnings
    assert found == ([] if is_quick else [network._SLOW_IN_BFLOAT16])


@pytest.mark.parametrize("tokens", [1, 2, 31, 32, 33, 70, 1100])
def test_the_last_open_state_follows_its_recurrence(tokens):
    generator = torch.Generator().manual_seed(0)
    hidden = torch.randn(2, tokens, 3, generator=generator, dtype=torch.float64)
    gates = (3 * torch.rand(2, tokens, generator=generator, dtype=torch.float64) - 1.5).clamp(0, 1)
    states = [hidden[:, 0] + 0 * gates.requires_grad_()[:, :1]]
    for position, gate in enumerate(gates.unbind(1)[1:], 1):
        states.append(torch.lerp(states[-1], hidden[:, position], gate[:, None]))
    both = gating.from_last_open(hidden, gates), torch.stack(states, dim=1)
    torch.testing.assert_close(*both)
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), gates) for each in both))
